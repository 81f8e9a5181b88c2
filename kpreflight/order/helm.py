"""`helm install`, by hand or through a Flux HelmRelease. The kind order is Helm 4's."""

from __future__ import annotations

from kpreflight.kube.kinds import CRD
from kpreflight.kube.resource import Resource
from kpreflight.order.install import Install, Moment, Rank, Spot, Step
from kpreflight.order.kinds import HELM_RANKS, JOB, LONG_RUNNING, POD, rank_of, spec_of
from kpreflight.order.marks import (
    HELM_HOOK,
    HOOK_WEIGHT,
    as_integer,
    has_unknown_marks,
    listed_in,
    mark,
)

HOOKS = (
    *(f"{w}-{e}" for e in ("install", "upgrade", "delete", "rollback") for w in ("pre", "post")),
    *("test", "test-success"),
)


class Helm(Install):
    tool = "Helm"

    def lay_out(self, resources: list[Resource]) -> None:
        options = spec_of(self.deployer)["install"]
        tries = options.at("remediation", "retries").integer or 0
        if tries < 0 or options.at("strategy", "name").text == "RetryOnFailure":
            self.retries = "unlimited"
        elif tries:
            self.retries = "bounded"

        early = {r for r in resources if r.stream.is_early_crd(r)}
        first = self.add_step("crds/")
        for resource in resources:
            if resource in early:
                self.place(resource, first, _rank(resource), resource.gk == CRD)
        resources = [r for r in resources if r not in early and not has_unknown_marks(r)]

        self._add_hooks("pre-install", resources)
        # By hand, nothing is awaited without `--wait`.
        waits = self.deployer is not None and not options.get("disableWait")
        awaited = {*LONG_RUNNING, POD} if waits else set()
        if waits and not options.get("disableWaitForJobs"):
            awaited.add(JOB)
        step = self.add_step("templates")
        self.unseen = Spot(step, (HELM_RANKS["*"] - 1, ""), waits)
        for resource in sorted(resources, key=_rank):
            if mark(resource, HELM_HOOK) is None:
                self.place(resource, step, _rank(resource), resource.gk in awaited)
        self._add_hooks("post-install", resources)

    def _add_hooks(self, event: str, resources: list[Resource]) -> None:
        """Each is a step of its own. At one weight the name decides, not the kind."""
        hooks = [r for r in resources if r not in self.spots and event in hooks_of(r)]
        for hook in sorted(hooks, key=lambda r: (weight_of(r), r.name, _rank(r))):
            step = self.add_step(f"{event} hook, weight {weight_of(hook)}")
            self.place(hook, step, _rank(hook), hook.gk in (JOB, POD))

    def kind_lookup(self, resource: Resource) -> tuple[Step, Moment | None]:
        step = self.spots[resource].step
        # All templates are resolved before the first hook runs.
        lookup = self.steps[1] if step is self.unseen.step else step
        return lookup, lookup.begin

    def creates_namespace(self, name: str) -> bool:
        if self.deployer is None:
            return name == self.units[0].namespace  # The release record is stored there.
        wants = spec_of(self.deployer)["install"].get("createNamespace")
        return bool(wants) and name == self.units[0].namespace


def hooks_of(resource: Resource) -> list[str]:
    return [name.lower() for name in listed_in(resource, HELM_HOOK)]


def weight_of(resource: Resource) -> int:
    return as_integer(mark(resource, HOOK_WEIGHT)) or 0


def _rank(resource: Resource) -> Rank:
    return rank_of(resource.kind, HELM_RANKS), resource.kind
