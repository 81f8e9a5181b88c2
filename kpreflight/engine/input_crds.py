"""The CRDs among the inputs and in the cluster state, and which of them a unit goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from kpreflight.findings import ERROR, Field, Finding, Outcome
from kpreflight.kube.kinds import CRD
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import World, defined_kind
from kpreflight.schema.custom.definition import Definition, Structural, definition_in
from kpreflight.schema.custom.locations import Kind
from kpreflight.source.paths import FieldPath
from kpreflight.source.walk import ancestors

_INVALID = Structural(None)


class InputCrds:
    def __init__(self, world: World, outcomes: Sequence[Outcome]) -> None:
        self._world, self._outcomes = world, outcomes
        self.by_kind: dict[str, list[Resource]] = defaultdict(list)
        for crd in (*world.of_kind(CRD), *(world.state.of_kind(CRD) if world.state else ())):
            if crd.version == "v1":
                self.by_kind[defined_kind(crd)[0]].append(crd)
        self._names: dict[str, list[str]] = {}
        self._by_folder: dict[str, dict[str, list[Resource]]] = {}
        self._definitions: dict[tuple[Resource, str], Definition] = {}
        self._exact: dict[tuple[bytes, Kind], Definition] = {}
        self._distinct: dict[Kind, list[tuple[object, Definition]]] = defaultdict(list)
        self._chosen: dict[tuple[str, tuple[Resource, ...]], tuple[Definition, ...]] = {}

    def definitions(self, kind: Kind, unit: Unit) -> tuple[Definition, ...]:
        key = kind.version, tuple(self._candidates(f"{kind.group}/{kind.kind}", unit))
        if key not in self._chosen:
            found = dict.fromkeys(self._definition(crd, kind) for crd in key[1])
            self._chosen[key] = tuple(each for each in found if each is not _INVALID) or (*found,)
        return self._chosen[key]

    def _candidates(self, gk: str, unit: Unit) -> list[Resource]:
        crds = self.by_kind.get(gk, [])
        if len(crds) < 2:
            return crds
        if gk not in self._names:
            self._names[gk] = list(dict.fromkeys(crd.name for crd in crds))
            folders = self._by_folder[gk] = {}
            for crd in crds:
                for folder in ancestors(crd.unit.root):
                    folders.setdefault(folder, []).append(crd)
        scope = self._world.scope(unit)
        seen = [crd for name in self._names[gk] for crd in scope.find(CRD, name)]
        if own := [crd for crd in seen if crd.version == "v1" and defined_kind(crd)[0] == gk]:
            return own
        nearest = map(self._by_folder[gk].get, ancestors(unit.root))
        return next(filter(None, nearest), crds)

    def _definition(self, crd: Resource, kind: Kind) -> Definition:
        """Copies of one CRD share a definition, and so all that is compiled from it."""
        if (crd, kind.version) not in self._definitions:
            self._definitions[crd, kind.version] = self._shared(crd, kind)
        return self._definitions[crd, kind.version]

    def _shared(self, crd: Resource, kind: Kind) -> Definition:
        if any(map(_bears_on_objects, (*crd.unknown, *self._refused.get(crd, ())))):
            return _INVALID
        key = crd.fingerprint, kind  # Most copies are exact, and need not be unpacked.
        if key not in self._exact:
            self._exact[key] = self._with_equal_versions(crd, kind)
        return self._exact[key]

    def _with_equal_versions(self, crd: Resource, kind: Kind) -> Definition:
        versions = crd.at("spec", "versions").raw
        for known, definition in self._distinct[kind]:
            if known == versions:
                return definition
        definition = definition_in(crd.data.get("spec"), kind.version)
        self._distinct[kind].append((versions, definition))
        return definition

    @cached_property
    def _refused(self) -> dict[Resource, list[FieldPath]]:
        paths = defaultdict(list)
        for outcome in self._outcomes:
            if isinstance(outcome, Finding) and outcome.severity == ERROR:
                where = outcome.where
                # A rule that does not compile is passed over by itself.
                rule = str(outcome.rule)
                is_fatal = rule.startswith(("schema/", "api/")) and not rule.startswith("api/cel")
                if is_fatal and isinstance(where, Field):
                    paths[where.resource].append(where.path)
        return paths


def _bears_on_objects(path: FieldPath) -> bool:
    is_in_version = path[:2] == ("spec", "versions")[: len(path)]
    is_remark = path[-1:] in (("description",), ("storage",)) or "additionalPrinterColumns" in path
    return is_in_version and not is_remark
