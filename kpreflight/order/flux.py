"""A Flux Kustomization: stages, each dry-run in full before any of it is applied."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.kube.resource import Resource
from kpreflight.order.install import Install, Moment, Spot, Step
from kpreflight.order.kinds import API_SERVICE, FLUX_RANKS, rank_of, spec_of
from kpreflight.units.layout import APPLICATION, APPLICATION_SET

_DEFINITIONS = ("CustomResourceDefinition", "Namespace", "ClusterRole")
# Their status has no condition that Flux reads.
_NEVER_AWAITED = (
    *(APPLICATION, APPLICATION_SET, API_SERVICE, ROLLOUT, "batch/CronJob"),
    "autoscaling/HorizontalPodAutoscaler",
)


class Flux(Install):
    tool = "Flux"
    retries = "unlimited"

    def lay_out(self, resources: list[Resource]) -> None:
        spec = spec_of(self.deployer)
        self.is_manual = spec.get("suspend") is True
        waits = spec.get("wait") is True
        checked = {(check["kind"].text, check["name"].text) for check in spec["healthChecks"]}
        self._checked_workloads = {
            check["namespace"].text
            for check in spec["healthChecks"]
            if check["kind"].text in ("Deployment", "DaemonSet", "StatefulSet")
        }
        definitions, classes, rest = map(self.add_step, ("definitions", "classes", "objects"))
        for resource in sorted(resources, key=lambda r: rank_of(r.kind, FLUX_RANKS)):
            rank = rank_of(resource.kind, FLUX_RANKS), ""
            if resource.kind in _DEFINITIONS:
                self.place(resource, definitions, rank, True)
            elif resource.kind.endswith("Class"):
                self.place(resource, classes, rank)
            else:
                is_awaited = waits or (resource.kind, resource.name) in checked
                self.place(resource, rest, rank, is_awaited and resource.gk not in _NEVER_AWAITED)
        self.unseen = Spot(rest, (len(FLUX_RANKS), ""), waits or bool(checked))

    def checks_workloads_of(self, release: Install) -> bool:
        """`healthChecks` may name the Deployments of a HelmRelease in place of the release."""
        namespace = release.units[0].namespace
        return not self._checked_workloads.isdisjoint((None, namespace))

    def stuck_by_refusal(self, step: Step) -> Moment | None:
        return step.begin


class Dependency(NamedTuple):
    """An item of `dependsOn`. Its target is of the same kind as its holder."""

    node: Node
    name: str
    namespace: str | None


def dependencies(deployer: Resource) -> Iterator[Dependency]:
    for item in spec_of(deployer)["dependsOn"]:
        if name := item["name"].text:
            yield Dependency(item["name"], name, item["namespace"].text or deployer.namespace)
