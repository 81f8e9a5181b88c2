"""The timeline as a tree to show: installs, their steps, and the installs that steps start."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World
from kpreflight.order.install import Install, Step
from kpreflight.order.timeline import Timeline


class PlannedStep(NamedTuple):
    title: str
    objects: list[Resource]
    awaited: list[Resource]  # The next step begins when these are ready.
    is_unseen: bool  # It also applies objects that were not rendered.
    starts: list[Planned]  # In an order in which they can run.


class Planned(NamedTuple):
    id: int
    install: Install
    after: list[Install]
    is_awaited: bool  # By the step that starts it.
    steps: list[PlannedStep]

    @property
    def children(self) -> list[Planned]:
        return [child for step in self.steps for child in step.starts]


class Plan:
    def __init__(self, world: World, shown: frozenset[str] | None) -> None:
        """`shown` are the files that were asked for, when others were read as their context."""
        self._timeline = timeline = world.derived(Timeline)
        units = [unit for unit in world.units if unit.deployer or unit.resources]
        installs = self._in_running_order([*dict.fromkeys(map(timeline.install_of, units))])
        self.ids = {install: number for number, install in enumerate(installs, 1)}
        self._started_by: dict[Step | None, list[Install]] = defaultdict(list)
        for install in installs:
            spot = timeline.spot(install.anchor) if install.anchor else None
            self._started_by[spot.step if spot else None].append(install)
        roots = [self._planned(install) for install in self._started_by[None]]
        roots = [root for root in roots if shown is None or _concerns(root, shown)]
        self.roots = sorted(roots, key=lambda planned: not planned.children)
        parents = (install.parent for install in timeline.awaited if install.tool == "Argo CD")
        has_waves = any(parent and len(parent.steps) > 1 for parent in parents)
        self.assumes_health_check = has_waves and not timeline.awaits_applications

    def install_of(self, resource: Resource) -> Install:
        return self._timeline.install_of(resource.unit)

    def _in_running_order(self, installs: list[Install]) -> list[Install]:
        """Round by round. Those in a cycle, which never run, come last."""
        waits = {i: set(self._timeline.prerequisites.get(i, ())) for i in installs}
        waiters: dict[Install, list[Install]] = defaultdict(list)
        for install, targets in waits.items():
            for target in targets:
                waiters[target].append(install)
        ordered = [install for install in installs if not waits[install]]
        for done in ordered:
            for waiter in waiters[done]:
                waits[waiter].remove(done)
                if not waits[waiter]:
                    ordered.append(waiter)
        return ordered + [install for install in installs if waits[install]]

    def _planned(self, install: Install) -> Planned:
        timeline = self._timeline
        is_unseen = not all(unit.complete for unit in install.units)
        steps = []
        for step in install.steps:
            starts = [self._planned(child) for child in self._started_by.get(step, ())]
            gates = {child.install.anchor for child in starts if child.is_awaited}
            awaited = [r for r in step.resources if install.spots[r].is_awaited or r in gates]
            has_unseen = is_unseen and step is install.unseen.step
            if step.resources or has_unseen:
                steps.append(PlannedStep(step.title, step.resources, awaited, has_unseen, starts))
        after = list(timeline.prerequisites.get(install, ()))
        return Planned(self.ids[install], install, after, install in timeline.awaited, steps)


def _concerns(root: Planned, files: frozenset[str]) -> bool:
    """A build is rendered only when it is concerned; plain files are read more freely."""
    units = (unit for planned in flattened([root]) for unit in planned.install.units)
    return any(u.kind != "plain" or r.stream.path in files for u in units for r in u.resources)


def flattened(installs: Sequence[Planned]) -> Iterator[Planned]:
    for planned in installs:
        yield planned
        yield from flattened(planned.children)
