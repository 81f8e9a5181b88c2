"""Definitions and references of what is under the cursor, in the objects of an analysis."""

from __future__ import annotations

from typing import NamedTuple

from kpreflight.engine.concluding import Analysis
from kpreflight.engine.locating import place_of
from kpreflight.engine.results import Place
from kpreflight.findings import Field
from kpreflight.kube.resource import Resource
from kpreflight.lsp.links import MAPS_OF_KEYS, NAME, Link, links_from
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Excerpt, Texts


class Spot(NamedTuple):
    """A cursor, as the analyst needs it."""

    file: str
    offset: int
    kind: str
    path: FieldPath


class Navigator:
    def __init__(self, analysis: Analysis) -> None:
        self._world, self._texts = analysis.world, Texts(analysis.files)

    def definitions(self, spot: Spot) -> list[Place]:
        return self._places(self._named_at(spot))

    def references(self, spot: Spot, with_definitions: bool) -> list[Place]:
        """Of the thing that the cursor names or defines, else of the object that it is in."""
        here = self._objects_at(spot)
        clusters = dict.fromkeys(self._world.clusters[each.unit.cluster] for each in here)
        everything = (r for cluster in clusters for unit in cluster.units for r in unit.resources)
        links = [link for resource in everything for link in self._links(resource)]
        targets = {target for link in links for target in link.targets}
        wanted = set(
            self._named_at(spot)
            or [t for t in targets if t.resource in here and self._is_at(t, spot)]
            or [Field(resource, NAME) for resource in here]
        )
        users = [link.source for link in links if not wanted.isdisjoint(link.targets)]
        return self._places([*users, *(wanted if with_definitions else ())])

    def _objects_at(self, spot: Spot) -> list[Resource]:
        """A base, a patch or a template may have a share in several."""
        kinds = [gk for gk in self._world.by_kind if gk.endswith(f"/{spot.kind}")]
        return [r for r in self._world.of_kind(*kinds) if self._is_written_at(r, spot)]

    def _is_written_at(self, resource: Resource, spot: Spot) -> bool:
        if resource.stream.text is None:
            return resource.stream.path == spot.file and self._holds(resource, spot.offset)
        # A patch's list items have other indexes than the rendered ones.
        paths = [NAME, spot.path, *(link.source.path for link in self._links(resource))]
        places = (self._excerpt(Field(resource, path)) for path in paths)
        document = next((d for d in self._texts[spot.file].documents if spot.offset <= d.end), None)
        return document is not None and any(
            place.path == spot.file and document.start <= place.start < document.end
            for place in places
        )

    def _holds(self, resource: Resource, offset: int) -> bool:
        """For an object of a plain file, which may be one item of a List."""
        if not resource.start <= offset <= resource.end:
            return False
        spans = self._texts[resource.stream.path].document(resource.start, resource.end).spans
        item = spans.find(resource.prefix) if resource.prefix else None
        return not item or item.start <= offset - resource.start <= item.end

    def _named_at(self, spot: Spot) -> list[Field]:
        links = (link for resource in self._objects_at(spot) for link in self._links(resource))
        return [t for link in links if self._is_at(link.source, spot) for t in link.targets]

    def _links(self, resource: Resource) -> list[Link]:
        return list(links_from(resource, self._world.scope(resource.unit)))

    def _excerpt(self, field: Field, on_key: bool = False) -> Excerpt:
        return field.resource.stream.locate(self._texts, field, on_key).excerpt

    def _is_at(self, field: Field, spot: Spot) -> bool:
        key, value = self._excerpt(field, on_key=True), self._excerpt(field)
        return value.path == spot.file and min(key.start, value.start) <= spot.offset <= value.end

    def _places(self, fields: list[Field]) -> list[Place]:
        excerpts = {self._excerpt(field, field.path[0] in MAPS_OF_KEYS) for field in fields}
        return [place_of(excerpt, self._texts) for excerpt in sorted(excerpts)]
