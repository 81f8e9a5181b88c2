"""The custom kinds that an analysis knows, and their schemas."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kpreflight.engine.concluding import Analysis
from kpreflight.engine.custom_resources import custom_resources
from kpreflight.engine.schema_finder import Found, SchemaFinder
from kpreflight.kube.pods import each
from kpreflight.kube.resource import Resource, group_kind
from kpreflight.schema.custom.definition import definition_in

VersionedKind = tuple[str, str]  # `apiVersion` and `kind`


class CustomKinds:
    def __init__(self, analysis: Analysis) -> None:
        self._resources = custom_resources(analysis.world)
        self._finder = SchemaFinder(analysis.world, analysis.files, analysis.outcomes)

    def served(self) -> list[VersionedKind]:
        return [
            (f"{gk.partition('/')[0]}/{version['name'].raw}", gk.partition("/")[2])
            for gk, crds in self._finder.inputs.by_kind.items()
            for crd in crds
            for version in each(crd.root, ("spec", "versions", "*"))
            if version["served"].raw is True
        ]

    def named_in(self, file: str, text: str) -> dict[VersionedKind, Found]:
        """For each kind that the text mentions, what its objects there are judged by."""
        kinds = {kind for kind in {r.kind for r in self._resources} if kind in text}
        return self._found(file, (r for r in self._resources if r.kind in kinds))

    def schema(self, file: str, kind: VersionedKind) -> Any:
        """A kind that has only just been typed has no object yet, but may have a CRD."""
        alike = (r for r in self._resources if (r.api_version, r.kind) == kind)
        if found := self._found(file, alike).get(kind):
            return found.definitions[0].schema
        crds = self._finder.inputs.by_kind.get(group_kind(*kind), ())
        version = kind[0].rpartition("/")[2]
        return definition_in(crds[0].data.get("spec"), version).schema if crds else None

    def _found(self, file: str, resources: Iterable[Resource]) -> dict[VersionedKind, Found]:
        own_last = sorted(resources, key=lambda r: r.stream.path == file)
        samples = {(r.api_version, r.kind): r for r in own_last}
        found = self._finder.find_all(samples.values())
        return {kind: found[r] for kind, r in samples.items() if found[r].definitions}
