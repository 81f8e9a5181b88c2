"""All objects of a run, and which of them each unit can see."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from kpreflight.kube.kinds import CLUSTER_SCOPED, CRD
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.settings import Settings
from kpreflight.source.walk import ancestors

T = TypeVar("T")
_BUILT_IN_DOTTED_GROUPS = tuple(
    f"{name}.k8s.io/"
    for name in ("coordination", "discovery", "events", "networking", "rbac.authorization")
)


def may_share_namespace(one: str | None, other: str | None) -> bool:
    """None is a namespace that only the deploy command knows, so it may be any."""
    return one == other or one is None or other is None


def in_reach(by_namespace: Mapping[str | None, T], namespace: str | None) -> list[T]:
    """The values for which `may_share_namespace` holds, without trying each."""
    keys = by_namespace if namespace is None else (namespace, None)
    return [by_namespace[key] for key in keys if key in by_namespace]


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
        self._by_namespace: dict[tuple[str, str], dict[str | None, list[Resource]]] = {}
        self._derived: dict[Callable[..., Any], Any] = {}

    def of_kind(self, *gks: str) -> Sequence[Resource]:
        if len(gks) == 1:
            return self.by_kind.get(gks[0], ())
        by_kind = self.by_kind
        return [resource for gk in gks if gk in by_kind for resource in by_kind[gk]]

    def named(self, gk: str, name: str) -> Sequence[Resource]:
        """In any namespace."""
        names = self._by_name.get(gk)
        if names is None:
            names = self._by_name[gk] = {}
            for resource in self.by_kind.get(gk, ()):
                names.setdefault(resource.name, []).append(resource)
        return names.get(name, ())

    def within(self, gk: str, name: str, namespace: str | None) -> Sequence[Resource]:
        """Those in the namespace, else those whose namespace is not known. None is any."""
        named = self.named(gk, name)
        if namespace is None or not named:
            return named
        if len(named) == 1:
            return named if may_share_namespace(named[0].namespace, namespace) else ()
        spaces = self._by_namespace.get((gk, name))
        if spaces is None:
            spaces = self._by_namespace[gk, name] = {}
            for resource in named:
                spaces.setdefault(resource.namespace, []).append(resource)
        return spaces.get(namespace) or spaces.get(None, ())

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
        self._by_folder: dict[tuple[str, str, str | None], dict[str, list[Resource]]] = {}

    def nearest(self, folder: str, gk: str, name: str, namespace: str | None) -> Sequence[Resource]:
        """Of `within`, those that share the deepest folder with this one."""
        found = self.within(gk, name, namespace)
        if len(found) < 2:
            return found
        folders = self._by_folder.get((gk, name, namespace))
        if folders is None:
            folders = self._by_folder[gk, name, namespace] = {}
            for resource in found:
                for above in ancestors(resource.unit.root):
                    folders.setdefault(above, []).append(resource)
        return next((folders[above] for above in ancestors(folder) if above in folders), found)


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
        if found := self.within(gk, name, namespace):
            return list(found)
        if not self.cluster.is_loose:
            found = self.cluster.within(gk, name, namespace)
        elif found := self.cluster.nearest(self.unit.root, gk, name, namespace):
            # A stray file may as well belong with an overlay or a chart.
            return [*found, *self.world.derived(_rendered).within(gk, name, namespace)]
        state = self.world.state
        return list(found or (state.within(gk, name, namespace) if state else ()))


def _rendered(world: World) -> Index:
    return Index(r for unit in world.units if unit.cluster != LOOSE for r in unit.resources)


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

    def with_state(self, gk: str) -> list[Resource]:
        """The objects of a kind, followed by those of `--cluster-state`."""
        return [*self.of_kind(gk), *(self.state.of_kind(gk) if self.state else ())]

    @cached_property
    def _custom_scopes(self) -> dict[str, bool]:
        return {gk: namespaced for gk, _, namespaced in map(defined_kind, self.with_state(CRD))}

    def is_namespaced(self, gk: str) -> bool | None:
        """None for a custom kind whose CRD is not at hand."""
        if gk in CLUSTER_SCOPED:
            return False
        if gk in self._custom_scopes:
            return self._custom_scopes[gk]
        from_kubernetes = "." not in gk or gk.startswith(_BUILT_IN_DOTTED_GROUPS)
        return True if from_kubernetes else None
