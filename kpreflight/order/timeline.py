"""All installs of a run, joined into one partial order."""

from __future__ import annotations

from collections import defaultdict
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import World, may_share_namespace
from kpreflight.order.argocd import ArgoCD, awaits_applications, rolling_steps
from kpreflight.order.flux import Dependency, Flux, dependencies
from kpreflight.order.helm import Helm
from kpreflight.order.install import Install, Moment, Spot
from kpreflight.order.kubectl import Kubectl
from kpreflight.order.marks import ARGO_HOOK, WAVE, mark, marks
from kpreflight.units.layout import APPLICATION, FLUX_KUSTOMIZATION, HELM_RELEASE

_TOOLS: dict[str, type[Install]] = {
    APPLICATION: ArgoCD,
    FLUX_KUSTOMIZATION: Flux,
    HELM_RELEASE: Helm,
}


class Order(IntEnum):
    """How one object stands to another that needs it, from worst to best."""

    LATER = 0
    UNORDERED = 1
    EARLIER = 2  # Applied earlier, and perhaps still starting.
    READY = 3


def _tool_of(unit: Unit) -> type[Install]:
    """The unit's deployer; without one, the tool that its contents are written for."""
    if unit.deployer:
        return _TOOLS.get(unit.deployer.gk, ArgoCD)
    if any(marks(r) and (mark(r, WAVE) or mark(r, ARGO_HOOK)) for r in unit.resources):
        return ArgoCD
    if unit.kind == "helm":
        return Helm
    has_flux_objects = any(r.gk in (FLUX_KUSTOMIZATION, HELM_RELEASE) for r in unit.resources)
    return Flux if has_flux_objects else Kubectl


class Timeline:
    """A first install on an empty cluster. For `World.derived`."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._by_unit: dict[Unit, Install] = {}
        self._reached: dict[tuple[Moment, bool], set[Moment]] = {}
        # What each install waits for before it starts. The item of `dependsOn`, if there is one.
        self.prerequisites: dict[Install, dict[Install, Dependency | None]] = defaultdict(dict)
        self.awaited: set[Install] = set()  # Those whose parent waits until they are ready.

        sources: dict[Resource, list[Unit]] = defaultdict(list)
        for unit in world.units:
            if unit.deployer:
                sources[unit.deployer].append(unit)
        self.deployed = [_tool_of(units[0])(units, deployer) for deployer, units in sources.items()]
        self._named: dict[tuple[str, str, str], list[Install]] = defaultdict(list)
        for deployer, install in zip(sources, self.deployed, strict=True):
            self._by_unit.update(dict.fromkeys(install.units, install))
            self._named[install.units[0].cluster, deployer.gk, deployer.name].append(install)
        for deployer, install in zip(sources, self.deployed, strict=True):
            self._join_parent(install, install.units[0].generator or deployer)
            self._join_dependencies(install, deployer)
        self._join_rolling_steps()

    def install_of(self, unit: Unit) -> Install:
        if unit not in self._by_unit:
            self._by_unit[unit] = _tool_of(unit)([unit], None)
        return self._by_unit[unit]

    def spot(self, resource: Resource) -> Spot | None:
        """None for what a first install does not apply, or at a time that is not known."""
        return self.install_of(resource.unit).spots.get(resource)

    @cached_property
    def awaits_applications(self) -> bool | None:
        return awaits_applications(self.world)

    def _join_parent(self, child: Install, anchor: Resource) -> None:
        parent, spot = self.install_of(anchor.unit), self.spot(anchor)
        if spot is None or child in parent.lineage():
            return  # It manages itself, so someone applied it by hand.
        child.parent, child.anchor = parent, anchor
        spot.step.begin.precede(child.start)
        if anchor.gk == APPLICATION and isinstance(parent, ArgoCD):
            is_awaited = self.awaits_applications is not False
        elif anchor.gk == HELM_RELEASE and isinstance(parent, Flux):
            is_awaited = spot.is_awaited or parent.checks_workloads_of(child)
        else:
            is_awaited = spot.is_awaited
        if is_awaited:
            self.awaited.add(child)
            child.end.precede(spot.step.end)

    def _targets(self, install: Install, gk: str, dependency: Dependency) -> list[Install]:
        return [
            target
            for target in self._named.get((install.units[0].cluster, gk, dependency.name), ())
            if target.deployer
            and may_share_namespace(target.deployer.namespace, dependency.namespace)
        ]

    def _join_dependencies(self, install: Install, deployer: Resource) -> None:
        for dependency in dependencies(deployer):
            targets = self._targets(install, deployer.gk, dependency)
            if len(targets) == 1:
                self.prerequisites[install][targets[0]] = dependency
                targets[0].end.precede(install.start)

    def _join_rolling_steps(self) -> None:
        generated: dict[Resource, list[Install]] = defaultdict(list)
        for install in self.deployed:
            if generator := install.units[0].generator:
                generated[generator].append(install)
        for generator, children in generated.items():
            steps = rolling_steps(generator, children)
            for child in (child for step in steps for child in step):
                child.is_manual = False  # The set's controller syncs it.
            for earlier, later in pairwise(steps):
                gate, waits = Moment(), dict.fromkeys(earlier)
                for child in earlier:
                    child.end.precede(gate)
                for child in later:
                    gate.precede(child.start)
                    self.prerequisites[child] = waits

    def compare(self, needed: Spot, user: Spot) -> Order:
        """Searches start from what is needed, which is rare, and are remembered."""
        one, other = needed.step, user.step
        if one is other:
            if needed.rank == user.rank:
                return Order.UNORDERED
            return Order.EARLIER if needed.rank < user.rank else Order.LATER
        if one.install is other.install:
            is_earlier = one.index < other.index
        elif other.begin in self._reach(one.end, forwards=True):
            is_earlier = True
        elif self.holds_up(other.end, needed):
            is_earlier = False
        elif other.begin in self._reach(one.begin, forwards=True) and any(
            one.install is install for install in other.install.lineage()
        ):
            return Order.EARLIER  # Applied beside the deployer that goes on to apply the user.
        else:
            return Order.UNORDERED
        if not is_earlier:
            return Order.LATER
        return Order.READY if needed.is_awaited else Order.EARLIER

    def holds_up(self, moment: Moment, needed: Spot) -> bool:
        """Whether the object is never applied unless this moment comes."""
        return moment in self._reach(needed.step.begin, forwards=False)

    def _reach(self, origin: Moment, forwards: bool) -> set[Moment]:
        reached = self._reached.get((origin, forwards))
        if reached is None:
            neighbours = attrgetter("later" if forwards else "earlier")
            reached = self._reached[origin, forwards] = {origin}
            pending = [origin]
            while pending:
                fresh = [moment for moment in neighbours(pending.pop()) if moment not in reached]
                reached.update(fresh)
                pending += fresh
        return reached
