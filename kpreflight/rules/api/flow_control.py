"""API priority and fairness."""

from __future__ import annotations

from collections.abc import Iterator
from math import log2

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.admission import WILDCARD_ALONE
from kpreflight.rules.api.constraints import (
    CONFLICT,
    Constraint,
    between,
    code,
    each,
    enum,
    first,
    refused,
    value,
    where,
)
from kpreflight.rules.api.formats import ABSOLUTE_PATH, DNS_LABEL, NOT_NEGATIVE, SUBDOMAIN
from kpreflight.rules.api.tables import (
    any_of,
    conflict,
    constrain,
    fields,
    forbidden,
    required,
    unless,
    variants,
    when,
)


def _wildcard_list(item: Constraint) -> Constraint:
    return first(WILDCARD_ALONE, each(where(lambda node: node.raw != "*", item)))


def _url_path(path: str) -> str | None:
    if " " in path or "//" in path or "*" in path.removesuffix("/*"):
        return "must have no space or '//', and '*' only as its last segment"
    return None


def _hand_size(queuing: Node) -> Iterator[Finding]:
    hand, queues = queuing.get("handSize") or 8, queuing.get("queues") or 64
    if hand > queues > 0:
        yield conflict(queuing["handSize"], f"({hand}) must not be more than `queues` ({queues})")
    elif queues > 0 and log2(queues) * hand > 60:
        yield conflict(queuing["handSize"], f"({hand}) is too large for {queues} queues")


def _exempt(level: Node) -> Iterator[Finding]:
    kind = level.at("spec", "type")
    if kind.value == "Exempt" and level.at("metadata", "name").value != "exempt":
        yield refused(kind, "is only for the level named 'exempt'", CONFLICT)


_VERBS = _wildcard_list(enum("get list create update delete deletecollection patch watch proxy"))

constrain("flowcontrol.FlowSchema", required("spec"))
constrain(
    "flowcontrol.FlowSchemaSpec",
    required("priorityLevelConfiguration"),
    matchingPrecedence=where(
        lambda node: node.raw and node.resource.name != "exempt", between(2, 10_000)
    ),
    priorityLevelConfiguration=fields(required("name"), name=SUBDOMAIN),
    distinguisherMethod=fields(required("type"), type=enum("ByUser ByNamespace")),
)
constrain(
    "flowcontrol.PolicyRulesWithSubjects",
    required("subjects"),
    any_of("resourceRules nonResourceRules"),
)
constrain(
    "flowcontrol.Subject",
    required("kind"),
    variants("kind", User="user", Group="group", ServiceAccount="serviceAccount"),
    kind=enum("User Group ServiceAccount"),
    user=required("name"),
    group=required("name"),
    serviceAccount=fields(
        required("name namespace"),
        name=where(lambda name: name.raw != "*", SUBDOMAIN),
        namespace=DNS_LABEL,
    ),
)
constrain(
    "flowcontrol.ResourcePolicyRule",
    required("verbs apiGroups resources"),
    unless("clusterScope", True, required("namespaces")),
    verbs=_VERBS,
    apiGroups=WILDCARD_ALONE,
    resources=WILDCARD_ALONE,
    namespaces=_wildcard_list(DNS_LABEL),
)
constrain(
    "flowcontrol.NonResourcePolicyRule",
    required("verbs nonResourceURLs"),
    verbs=_VERBS,
    nonResourceURLs=_wildcard_list(first(ABSOLUTE_PATH, value(_url_path))),
)
constrain("flowcontrol.PriorityLevelConfiguration", required("spec"), code(_exempt))
constrain(
    "flowcontrol.PriorityLevelConfigurationSpec",
    required("type"),
    variants("type", Limited="limited"),
    when("type", "Limited", forbidden("exempt")),
    type=enum("Limited Exempt"),
)
constrain(
    "flowcontrol.LimitedPriorityLevelConfiguration",
    required("limitResponse"),
    nominalConcurrencyShares=NOT_NEGATIVE,
    lendablePercent=between(0, 100),
    borrowingLimitPercent=NOT_NEGATIVE,
)
constrain(
    "flowcontrol.LimitResponse",
    required("type"),
    variants("type", Queue="queuing"),
    type=enum("Queue Reject"),
)
constrain(
    "flowcontrol.QueuingConfiguration",
    code(_hand_size),
    queues=between(0, 10**7),
    handSize=NOT_NEGATIVE,
    queueLengthLimit=NOT_NEGATIVE,
)
