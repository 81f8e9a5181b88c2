"""One run of a deployer, as a chain of steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.source.files import display_path

Tool = Literal["Argo CD", "Flux", "Helm", "kubectl"]
Retries = Literal["none", "bounded", "unlimited"]
Rank = tuple[int, str]
BEFORE_ALL: Rank = (-1, "")


class Moment:
    """A point in time. It comes only after all of `earlier` have come."""

    __slots__ = ("earlier", "later")

    def __init__(self) -> None:
        self.earlier: list[Moment] = []
        self.later: list[Moment] = []

    def precede(self, other: Moment) -> None:
        self.later.append(other)
        other.earlier.append(self)


class Step:
    """Objects that are applied with no waiting between them, and then awaited."""

    def __init__(self, install: Install, title: str, begin: Moment) -> None:
        self.install, self.title, self.index = install, title, len(install.steps)
        self.begin, self.end = begin, Moment()
        self.resources: list[Resource] = []
        begin.precede(self.end)


class Spot(NamedTuple):
    """When one object is applied."""

    step: Step
    rank: Rank  # Its turn within the step.
    is_awaited: bool  # The step ends only when the object is ready.


class Install:
    """An Argo CD sync, a Flux reconciliation, a Helm release or one `kubectl apply`.

    A subclass for each tool lays out the steps, and says what a failure holds up.
    """

    tool: Tool
    retries: Retries = "none"
    is_manual = False  # A person starts it, at a time that the manifests do not show.
    unseen: Spot  # The place of the webhooks, and roughly of all else, in an unrendered source.

    def __init__(self, units: list[Unit], deployer: Resource | None) -> None:
        self.units, self.deployer = units, deployer
        self.parent: Install | None = None  # The install that applies the deployer.
        self.anchor: Resource | None = None  # The deployer, or its ApplicationSet, in the parent.
        self.start = Moment()
        self.steps: list[Step] = []
        self.spots: dict[Resource, Spot] = {}
        self.lay_out([r for unit in units for r in unit.resources if not r.is_companion])

    def __repr__(self) -> str:
        if self.deployer:
            return repr(self.deployer)
        noun = {"helm": "chart", "kustomize": "overlay"}.get(self.units[0].kind, "folder")
        return f"{noun} {self.source}"

    @property
    def source(self) -> str:
        return shown_source(self.units[0])

    @property
    def end(self) -> Moment:
        return self.steps[-1].end if self.steps else self.start

    def lineage(self) -> Iterator[Install]:
        """Itself, its parent, and so on."""
        install: Install | None = self
        while install:
            yield install
            install = install.parent

    @property
    def root(self) -> Install:
        return [*self.lineage()][-1]

    def add_step(self, title: str) -> Step:
        self.steps.append(Step(self, title, self.end))
        return self.steps[-1]

    def place(self, resource: Resource, step: Step, rank: Rank, is_awaited: bool = False) -> None:
        step.resources.append(resource)
        self.spots[resource] = Spot(step, rank, is_awaited)

    def lay_out(self, resources: list[Resource]) -> None:
        """Add the steps, and place every object that a first install applies."""
        raise NotImplementedError

    def stuck_by_refusal(self, step: Step) -> Moment | None:
        """What never comes while the API server refuses an object of this step."""
        return step.end

    def kind_lookup(self, resource: Resource) -> tuple[Step, Moment | None]:
        """The step before which the object's kind must exist, and what is stuck if it does not."""
        step = self.spots[resource].step
        return step, self.stuck_by_refusal(step)

    def creates_namespace(self, name: str) -> bool:
        """Whether the tool makes the namespace unasked, or cannot run without it."""
        return False


def shown_source(unit: Unit) -> str:
    if unit.chart and not unit.resources:
        return unit.chart
    if "://" in unit.root:
        return unit.root
    return display_path(f"{unit.root}/").rstrip("/") or "."
