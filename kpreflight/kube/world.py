"""All objects of a run, and which of them each unit can see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from kpreflight.kube.kinds import CLUSTER_SCOPED, CRD
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.settings import Settings
from kpreflight.source.walk import ancestors

T = TypeVar("T")


def may_share_namespace(one: str | None, other: str | None) -> bool:
    """None is a namespace that only the deploy command knows, so it may be any."""
    return one == other or one is None or other is None


@summary
def defined_kind(crd: Resource) -> tuple[str, str, bool]:
    """The group and kind that a CRD defines, its plural, and whether it is namespaced."""
    spec = crd.root["spec"]
    gk = f"{spec['group'].raw}/{spec.at('names', 'kind').raw}"
    return gk, str(spec.at("names", "plural").raw), spec["scope"].raw != "Cluster"


class Index:
    """Objects by kind and by name."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self.by_kind: dict[str, list[Resource]] = defaultdict(list)
        for resource in resources:
            self.by_kind[resource.gk].append(resource)
        self._by_name: dict[str, dict[str, list[Resource]]] = {}
        self._derived: dict[Callable[..., Any], Any] = {}

    def of_kind(self, *gks: str) -> Sequence[Resource]:
        if len(gks) == 1:
            return self.by_kind.get(gks[0], ())
        return [resource for gk in gks for resource in self.by_kind.get(gk, ())]

    def named(self, gk: str, name: str) -> Sequence[Resource]:
        """In any namespace."""
        names = self._by_name.get(gk)
        if names is None:
            names = self._by_name[gk] = {}
            for resource in self.by_kind.get(gk, ()):
                names.setdefault(resource.name, []).append(resource)
        return names.get(name, ())

    def derived(self, build: Callable[[Any], T]) -> T:
        """`build(self)`, computed once: the place for a rule's own lookup tables."""
        if build not in self._derived:
            self._derived[build] = build(self)
        result: T = self._derived[build]
        return result


class Cluster(Index):
    """The units that deployers join, or one unit alone, or all loose folders."""

    def __init__(self, world: World, key: str, units: list[Unit]) -> None:
        super().__init__(resource for unit in units for resource in unit.resources)
        self.world, self.key, self.units = world, key, units
        self.is_loose = key == LOOSE
        self._by_folder: dict[tuple[str, str], dict[str, list[Resource]]] = {}

    def below(self, gk: str, name: str) -> dict[str, list[Resource]]:
        """For each folder, the objects of this name in it or below it."""
        if (gk, name) not in self._by_folder:
            folders = self._by_folder[gk, name] = {}
            for resource in self.named(gk, name):
                for folder in ancestors(resource.unit.root):
                    folders.setdefault(folder, []).append(resource)
        return self._by_folder[gk, name]


class Scope(Index):
    """One unit's view. The inherited lookups cover the unit itself; `find` covers all it sees."""

    def __init__(self, unit: Unit, cluster: Cluster) -> None:
        super().__init__(unit.resources)
        self.unit, self.cluster, self.world = unit, cluster, cluster.world
        self.settings = self.world.settings

    def find(self, gk: str, name: str, namespace: str | None = None) -> list[Resource]:
        """The objects that a reference may mean. A finding has to hold for all of them.

        The unit's own come first, then the cluster's (among loose folders, the nearest), then
        those of `--cluster-state`.
        """
        if found := _within(self.named(gk, name), namespace):
            return found
        if not self.cluster.is_loose:
            found = _within(self.cluster.named(gk, name), namespace)
        elif folders := self.cluster.below(gk, name):
            for folder in ancestors(self.unit.root):
                if found := _within(folders.get(folder, ()), namespace):
                    # A stray file may as well belong with an overlay or a chart.
                    rendered = self.world.derived(_rendered).named(gk, name)
                    return found + _within(rendered, namespace)
        state = self.world.state
        return found or (_within(state.named(gk, name), namespace) if state else [])


def _rendered(world: World) -> Index:
    return Index(r for unit in world.units if unit.cluster != LOOSE for r in unit.resources)


def _within(resources: Sequence[Resource], namespace: str | None) -> list[Resource]:
    if namespace is None or not resources:
        return list(resources)
    return [r for r in resources if r.namespace == namespace] or [
        r for r in resources if r.namespace is None
    ]


class World(Index):
    def __init__(self, units: list[Unit], settings: Settings, state: Unit | None = None) -> None:
        super().__init__(resource for unit in units for resource in unit.resources)
        self.units, self.settings = units, settings
        self.state = Index(state.resources) if state else None
        # Image reference, as written, to `images.facts.ImageFacts`. Filled by the engine.
        self.images: dict[str, Any] = {}
        self.kinds_with_schema: set[str] = set()  # Custom kinds. Filled by the engine.
        grouped: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            grouped[unit.cluster].append(unit)
        self.clusters = {key: Cluster(self, key, members) for key, members in grouped.items()}
        self._scopes: dict[Unit, Scope] = {}

    def scope(self, unit: Unit) -> Scope:
        if unit not in self._scopes:
            self._scopes[unit] = Scope(unit, self.clusters[unit.cluster])
        return self._scopes[unit]

    @cached_property
    def _custom_scopes(self) -> dict[str, bool]:
        crds = [*self.of_kind(CRD), *(self.state.of_kind(CRD) if self.state else ())]
        return {gk: namespaced for gk, _, namespaced in map(defined_kind, crds)}

    def is_namespaced(self, gk: str) -> bool | None:
        """None for a custom kind whose CRD is not at hand."""
        if gk in CLUSTER_SCOPED:
            return False
        if gk in self._custom_scopes:
            return self._custom_scopes[gk]
        from_kubernetes = "." not in gk or gk.startswith(_BUILT_IN_DOTTED_GROUPS)
        return True if from_kubernetes else None


_BUILT_IN_DOTTED_GROUPS = tuple(
    f"{name}.k8s.io/"
    for name in ("coordination", "discovery", "events", "networking", "rbac.authorization")
)
