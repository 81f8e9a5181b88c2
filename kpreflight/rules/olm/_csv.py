"""Parts of a ClusterServiceVersion, and of the bundle round it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import wraps

from kpreflight.findings import ERROR, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index
from kpreflight.rules.olm import ANNOTATIONS
from kpreflight.rules.registry import rule

ANNOTATION_PREFIX = "operators.operatorframework.io.bundle."

Check = Callable[[Node], Iterator[Finding]]


def deployments(csv: Node) -> Node:
    return csv.at("spec", "install", "spec", "deployments")


def owned_crds(csv: Node) -> Node:
    return csv.at("spec", "customresourcedefinitions", "owned")


def is_stub(csv: Node) -> bool:
    """The base from which operator-sdk generates the real one."""
    return not deployments(csv).raw and not csv.at("spec", "install", "strategy").raw


def csv_rule(id: str) -> Callable[[Check], Check]:
    """A rule for every ClusterServiceVersion but a stub."""

    def register(check: Check) -> Check:
        @wraps(check)
        def unless_stub(csv: Node) -> Iterator[Finding]:
            return iter(()) if is_stub(csv) else check(csv)

        return rule(id, ERROR, CSV)(unless_stub)

    return register


def supported_modes(csv: Node) -> set[str]:
    modes = csv.at("spec", "installModes")
    return {str(mode["type"].text) for mode in modes if mode["supported"].value is True}


def bundles_by_package(world: Index) -> dict[str, list[Resource]]:
    """For `derived`: the ClusterServiceVersion of each bundle."""
    found: dict[str, list[Resource]] = defaultdict(list)
    for file in world.of_kind(ANNOTATIONS):
        package = file.at("annotations", f"{ANNOTATION_PREFIX}package.v1").raw
        found[str(package)] += [each for each in file.unit.resources if each.gk == CSV]
    return found
