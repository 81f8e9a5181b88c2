"""Affinity, tolerations and topology spread."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    Constraint,
    between,
    each,
    enum,
    first,
    minor_of,
    refused,
    since,
    strict,
    where,
)
from kpreflight.rules.api.formats import DNS_LABEL, LABEL_KEY, LABEL_VALUE, POSITIVE
from kpreflight.rules.api.tables import (
    constrain,
    fields,
    forbidden,
    given,
    missing,
    required,
    unless,
    when,
)


def _label_keys(term: Node) -> Iterator[Finding]:
    """A Pod's own labels of these keys are merged into the selector, which may have each once."""
    selector = term["labelSelector"]
    for key in term["mismatchLabelKeys"]:
        if key.value in term.get("matchLabelKeys", ()):
            yield refused(key, "must not be in `matchLabelKeys` too", CONFLICT)
    used = [*selector["matchLabels"].mapping, *(e.get("key") for e in selector["matchExpressions"])]
    is_merged = "topologySpreadConstraints" not in term.path or minor_of(term) >= 34
    is_pod = term.resource.kind == "Pod"
    labels = term.resource.at("metadata", "labels").mapping if is_pod and is_merged else {}
    most_uses = 1 if is_merged else 0
    for key in term["matchLabelKeys"]:
        if key.value in labels:
            used.append(key.value)
        if used.count(key.value) > most_uses:
            yield refused(key, "must not be in `labelSelector` too", CONFLICT)


def _label_keys_from(minor: int) -> Constraint:
    needs_selector = required("labelSelector")
    return since(
        minor,
        first(
            given("matchLabelKeys", needs_selector),
            given("mismatchLabelKeys", needs_selector),
            Constraint(lambda raw: "matchLabelKeys" not in raw, _label_keys),
        ),
    )


def _toleration_key(toleration: Node) -> Iterator[Finding]:
    if not toleration.get("key") and toleration.get("operator") != "Exists":
        yield missing(toleration["key"], "is required unless `operator` is 'Exists'")


_WEIGHT = between(1, 100)
_INCLUSION = strict(enum("Honor Ignore"))
TAINT_EFFECT = enum("NoSchedule PreferNoSchedule NoExecute")
_OPERATOR = enum("Equal Exists")

constrain(
    "core.Toleration",
    Constraint(lambda raw: raw.get("key"), _toleration_key),
    when("operator", "Exists", forbidden("value")),
    when("operator", "Equal", fields(value=LABEL_VALUE), default="Equal"),
    unless("effect", "NoExecute", forbidden("tolerationSeconds")),
    key=LABEL_KEY,
    # A feature gate adds the comparisons.
    operator=where(lambda n: minor_of(n) < 35 or n.raw not in ("Gt", "Lt"), _OPERATOR),
    effect=TAINT_EFFECT,
)
constrain("core.PreferredSchedulingTerm", required("weight"), weight=_WEIGHT)
constrain("core.WeightedPodAffinityTerm", required("weight podAffinityTerm"), weight=_WEIGHT)
constrain(
    "core.PodAffinityTerm",
    required("topologyKey"),
    _label_keys_from(31),
    topologyKey=LABEL_KEY,
    namespaces=each(DNS_LABEL),
    matchLabelKeys=each(LABEL_KEY),
    mismatchLabelKeys=each(LABEL_KEY),
)
constrain(
    "core.TopologySpreadConstraint",
    required("maxSkew topologyKey whenUnsatisfiable"),
    since(27, when("whenUnsatisfiable", "ScheduleAnyway", forbidden("minDomains"))),
    _label_keys_from(27),
    maxSkew=POSITIVE,
    minDomains=POSITIVE,
    whenUnsatisfiable=enum("DoNotSchedule ScheduleAnyway"),
    nodeAffinityPolicy=_INCLUSION,
    nodeTaintsPolicy=_INCLUSION,
    matchLabelKeys=each(LABEL_KEY),
)
