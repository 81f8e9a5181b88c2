"""The CRDs among the inputs and in the cluster state, and which of them a unit goes by."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from kpreflight.findings import ERROR, Field, Finding, Outcome
from kpreflight.kube.kinds import CRD
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import World, defined_kind
from kpreflight.schema.custom.definition import Definition, Structural, definition_in
from kpreflight.schema.custom.locations import Kind
from kpreflight.source.paths import FieldPath
from kpreflight.source.walk import ancestors
from kpreflight.units.stream import Stream

_INVALID = Structural(None)


class _Index(NamedTuple):
    """Of the CRDs of one kind."""

    names: list[str]
    by_folder: dict[str, list[Resource]]  # Those in a folder or below it.

    @classmethod
    def of(cls, crds: list[Resource]) -> _Index:
        by_folder: dict[str, list[Resource]] = {}
        for crd in crds:
            for folder in ancestors(crd.unit.root):
                by_folder.setdefault(folder, []).append(crd)
        return cls(list(dict.fromkeys(crd.name for crd in crds)), by_folder)


class InputCrds:
    def __init__(self, world: World, outcomes: Sequence[Outcome]) -> None:
        self._world, self._outcomes = world, outcomes
        self.by_kind: dict[str, list[Resource]] = defaultdict(list)
        for crd in world.with_state(CRD):
            if crd.version == "v1":
                self.by_kind[defined_kind(crd)[0]].append(crd)
        self._indexes: dict[str, _Index] = {}
        self._definitions: dict[tuple[Resource, str], Definition] = {}
        self._exact: dict[tuple[bytes, Kind], Definition] = {}
        self._distinct: dict[Kind, list[tuple[object, Definition]]] = defaultdict(list)
        self._chosen: dict[tuple[str, tuple[Resource, ...]], tuple[Definition, ...]] = {}

    def definitions(self, kind: Kind, unit: Unit) -> tuple[Definition, ...]:
        candidates = self._candidates(f"{kind.group}/{kind.kind}", unit)
        crds = tuple(crd for crd in candidates if not self._is_another_samples(crd, unit))
        if (kind.version, crds) not in self._chosen:
            found = tuple(dict.fromkeys(self._definition(crd, kind) for crd in crds))
            valid = tuple(each for each in found if each is not _INVALID)
            self._chosen[kind.version, crds] = valid or found
        return self._chosen[kind.version, crds]

    def _is_another_samples(self, crd: Resource, unit: Unit) -> bool:
        """An example that bundles an operator pins that release's CRDs for itself alone."""
        home = crd.unit
        if home.kind != "plain" or crd.stream not in self._with_workloads:
            return False
        from kpreflight.order.kubectl import is_showcase

        return home.root not in ancestors(unit.root) and is_showcase(home)

    @cached_property
    def _with_workloads(self) -> set[Stream]:
        return {workload.stream for workload in self._world.of_kind(*POD_HOLDERS)}

    def _candidates(self, gk: str, unit: Unit) -> list[Resource]:
        """Those that the unit sees, else the nearest in the tree."""
        crds = self.by_kind.get(gk, [])
        if len(crds) < 2:
            return crds
        if gk not in self._indexes:
            self._indexes[gk] = _Index.of(crds)
        names, by_folder = self._indexes[gk]
        scope = self._world.scope(unit)
        seen = [crd for name in names for crd in scope.find(CRD, name)]
        if own := [crd for crd in seen if crd.version == "v1" and defined_kind(crd)[0] == gk]:
            return own
        return next((by_folder[up] for up in ancestors(unit.root) if up in by_folder), crds)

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
                rule = str(outcome.rule)
                # A CEL rule that does not compile spoils nothing but itself.
                is_fatal = rule.startswith(("schema/", "api/")) and not rule.startswith("api/cel")
                if is_fatal and isinstance(where, Field):
                    paths[where.resource].append(where.path)
        return paths


def _bears_on_objects(path: FieldPath) -> bool:
    is_in_version = path[:2] == ("spec", "versions")[: len(path)]
    is_remark = path[-1:] in (("description",), ("storage",)) or "additionalPrinterColumns" in path
    return is_in_version and not is_remark
