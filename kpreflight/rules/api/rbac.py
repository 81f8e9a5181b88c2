"""Roles and their bindings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import Constraint, enum, where
from kpreflight.rules.api.formats import PATH_SEGMENT, SUBDOMAIN
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    fields,
    forbidden,
    given,
    required,
    when,
)

_GROUP = "rbac.authorization.k8s.io"


def _policy_rule(policy: Node) -> Iterable[Finding]:
    if not policy.get("nonResourceURLs"):
        return _RESOURCE_RULE.findings(policy)
    if policy.resource.kind == "Role":
        return [conflict(policy["nonResourceURLs"], "is only for a ClusterRole")]
    return _URL_RULE.findings(policy)


def _is_resource_rule(raw: dict[str, Any]) -> object:
    return "nonResourceURLs" not in raw and _RESOURCE_RULE.holds(raw)


def _is_cluster_wide(node: Node) -> bool:
    return node.resource.kind == "ClusterRoleBinding"


_RESOURCE_RULE = required("apiGroups resources")
_URL_RULE = given("nonResourceURLs", forbidden("apiGroups resources resourceNames"))

constrain("rbac.PolicyRule", required("verbs"), Constraint(_is_resource_rule, _policy_rule))
constrain("rbac.AggregationRule", required("clusterRoleSelectors"))
constrain("rbac.RoleBinding", required("roleRef"))
constrain(
    "rbac.ClusterRoleBinding",
    required("roleRef"),
    roleRef=fields(kind=where(lambda kind: kind.raw == "Role", enum("ClusterRole"))),
)
constrain(
    "rbac.RoleRef",
    required("kind name"),
    apiGroup=enum(_GROUP),
    kind=enum("Role ClusterRole"),
    name=PATH_SEGMENT,
)
constrain(
    "rbac.Subject",
    required("kind name"),
    when(
        "kind",
        "ServiceAccount",
        fields(
            forbidden("apiGroup"), where(_is_cluster_wide, required("namespace")), name=SUBDOMAIN
        ),
    ),
    when("kind", "User Group", fields(apiGroup=enum(_GROUP))),
    kind=enum("ServiceAccount User Group"),
)
