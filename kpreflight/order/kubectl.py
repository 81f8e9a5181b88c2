"""`kubectl apply`: in the order given, with no sorting and no waiting."""

from __future__ import annotations

import os
import re
from functools import cached_property

from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.order.bootstrap import documents_second_apply
from kpreflight.order.install import Install, Moment, Spot, Step

_SHOWCASE = (
    r"(?i)(^|[/_.-])(tests?|testing|testdata|e2e|fixtures?|conformance|hack|examples?|samples?"
    r"|docs?|tutorials?)($|[/_.-])"
)


class Kubectl(Install):
    tool = "kubectl"

    def lay_out(self, resources: list[Resource]) -> None:
        step = self.add_step("apply")
        for index, resource in enumerate(resources):
            self.place(resource, step, (index, ""))
        self.unseen = Spot(step, (len(resources), ""), False)

    def stuck_by_refusal(self, step: Step) -> Moment | None:
        return None  # It carries on.

    def is_one_command(self, one: Resource, other: Resource) -> bool:
        """Whether there is evidence that the two are applied together."""
        unit = self.units[0]
        is_together = unit.kind != "plain" or one.stream is other.stream or self._is_applied_whole
        return is_together and not is_dumped(one) and not self._is_applied_in_steps

    @cached_property
    def _is_applied_in_steps(self) -> bool:
        unit = self.units[0]
        return unit.kind == "olm" or is_showcase(unit) or documents_second_apply(unit.root)

    @cached_property
    def _is_applied_whole(self) -> bool:
        """An application, or numbered files; not a shelf of alternatives to pick from."""
        resources = self.steps[0].resources
        identities = [(r.gk, r.namespace, r.name) for r in resources if r.name]
        if len(set(identities)) < len(identities):
            return False
        files = {os.path.basename(r.stream.path) for r in resources}
        return any(r.gk in POD_HOLDERS for r in resources) or all(f[0].isdigit() for f in files)


def is_dumped(resource: Resource) -> bool:
    """Whether it was read back from a cluster, where all that it needs exists."""
    return bool(resource.at("metadata", "uid"))


def is_showcase(unit: Unit) -> bool:
    """Whether it is a test or an example, which a harness or a reader applies piece by piece."""
    if unit.deployer or not unit.resources:
        return False
    below_root = unit.root.removeprefix(unit.resources[0].settings.root)
    return below_root != unit.root and bool(re.search(_SHOWCASE, below_root.replace(os.sep, "/")))
