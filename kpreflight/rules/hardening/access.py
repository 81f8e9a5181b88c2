"""Rights that are wider than any task."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV, each
from kpreflight.rules.hardening import RBAC_BINDINGS
from kpreflight.rules.registry import rule


@rule("hardening/wildcard-rbac", WARNING, "rbac.PolicyRule")
def wildcard(grant: Node) -> Iterator[Finding]:
    for field in ("apiGroups", "resources", "verbs"):
        for item in grant[field]:
            if item.raw == "*":
                message = f"this grants all {field}, also those that are added later"
                yield Finding(item, message, help="list what is needed")


@rule("hardening/wildcard-rbac", WARNING, CSV)
def wildcard_in_an_operator(csv: Node) -> Iterator[Finding]:
    for section in ("permissions", "clusterPermissions"):
        for grant in each(csv, ("spec", "install", "spec", section, "*", "rules", "*")):
            yield from wildcard(grant)


@rule("hardening/cluster-admin", WARNING, RBAC_BINDINGS)
def cluster_admin(binding: Node) -> Iterator[Finding]:
    role = binding["roleRef"]
    if (role.get("kind"), role.get("name")) == ("ClusterRole", "cluster-admin"):
        reach = "cluster" if binding.resource.kind == "ClusterRoleBinding" else "namespace"
        message = f"this grants every right in the {reach}"
        yield Finding(role["name"], message, help="bind a role that lists what is needed")
