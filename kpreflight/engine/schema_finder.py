"""Finds the schema of a custom resource: in named places, among the inputs, then in catalogs."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from kpreflight.engine.input_crds import InputCrds
from kpreflight.findings import Outcome
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import World
from kpreflight.schema.custom.definition import Definition
from kpreflight.schema.custom.locations import Kind, expand, is_url
from kpreflight.schema.custom.places import LocalPlace
from kpreflight.schema.custom.remote import PUBLIC_CATALOG, RemoteSchemas, imported_key
from kpreflight.schema.custom.schema_files import definition_from
from kpreflight.source.documents import read_all
from kpreflight.source.files import Files, decode
from kpreflight.source.paths import dig
from kpreflight.source.texts import Texts

_COMMENT = r"(?m)^[ \t]*#\s*yaml-language-server:\s*\$schema=(\S+)"
_NO_CONTENT = ("#", "-", "\r", "\n")  # How a line above a document may start.
_HEAD = 1024  # A comment further down is about the next document.


# A kind that no named place or input defines, and the schema that its document names.
_Lack = tuple[Kind, str | None]


class Found(NamedTuple):
    """A finding has to hold for all the definitions."""

    definitions: tuple[Definition, ...] = ()
    is_certain: bool = True  # False for a catalog's, which may not be what the cluster has.
    url: str | None = None


class SchemaFinder:
    def __init__(self, world: World, files: Files, outcomes: Sequence[Outcome] = ()) -> None:
        """`outcomes` tell which of the world's CRDs are invalid."""
        self._settings, self._files = world.settings, files
        self.inputs = InputCrds(world, outcomes)
        self.remote = RemoteSchemas(world.settings)
        self._places = [
            place if is_url(place) else LocalPlace(place, files, world.settings.minor)
            for place in world.settings.schema_locations
            if place != "default"
        ]
        self._named: dict[Kind, Found | None] = {}
        self._elsewhere: dict[_Lack, Found] = {}
        self._texts = Texts(files)

    def find_all(self, resources: Iterable[Resource]) -> dict[Resource, Found]:
        groups: dict[tuple[str, str, Unit], list[Resource]] = defaultdict(list)
        for resource in resources:
            groups[resource.api_version, resource.kind, resource.unit].append(resource)
        kinds = {Kind.of(members[0]) for members in groups.values()}
        well_formed = {kind for kind in kinds if kind.is_well_formed}
        if templates := [place for place in self._places if isinstance(place, str)]:
            self.remote.fetch(self._url(each, kind) for each in templates for kind in well_formed)
        found: dict[Resource, Found] = {}
        lacking: dict[Resource, _Lack] = {}
        for (_, _, unit), members in groups.items():
            kind = Kind.of(members[0])
            result = Found() if kind not in well_formed else self._at_hand(kind, unit)
            if result is None:
                lacking |= {member: (kind, self._comment(member)) for member in members}
            else:
                found |= dict.fromkeys(members, result)
        self._look_elsewhere(set(lacking.values()))
        return found | {resource: self._elsewhere[key] for resource, key in lacking.items()}

    def _url(self, template: str, kind: Kind) -> str:
        return expand(template, kind, self._settings.minor)

    def _at_hand(self, kind: Kind, unit: Unit) -> Found | None:
        if kind not in self._named:
            self._named[kind] = next(filter(None, (self._at(p, kind) for p in self._places)), None)
        if named := self._named[kind]:
            return named
        definitions = self.inputs.definitions(kind, unit)
        return Found(definitions) if definitions else None

    def _at(self, place: str | LocalPlace, kind: Kind) -> Found | None:
        if isinstance(place, LocalPlace):
            definition = place.find(kind)
            return Found((definition,)) if definition else None
        url = self._url(place, kind)
        definition = _parsed(self.remote.body(url), kind)
        return Found((definition,), url=url) if definition else None

    def _look_elsewhere(self, lacks: set[_Lack]) -> None:
        """Ask each source in turn, for all the kinds that still lack a schema."""

        def pending() -> set[_Lack]:
            return lacks - self._elsewhere.keys()

        for kind, named in pending():
            if imported := _parsed(self.remote.cache.get(imported_key(kind)), kind):
                self._elsewhere[kind, named] = Found((imported,))
        self._try({(kind, named): named for kind, named in pending() if named})
        for catalog in self._settings.schema_catalogs or (PUBLIC_CATALOG,):
            self._try({(kind, named): self._url(catalog, kind) for kind, named in pending()})
        self._elsewhere |= dict.fromkeys(pending(), Found())

    def _try(self, sources: dict[_Lack, str]) -> None:
        self.remote.fetch(filter(is_url, sources.values()))
        for (kind, named), source in sources.items():
            if definition := _parsed(self._body(source), kind):
                url = source if is_url(source) else None
                self._elsewhere[kind, named] = Found((definition,), is_certain=False, url=url)

    def _body(self, source: str) -> bytes | None:
        if is_url(source):
            return self.remote.body(source)
        with suppress(OSError):
            if os.path.isfile(source):
                return self._files.read(source).encode()
        return None

    def _comment(self, resource: Resource) -> str | None:
        """The URL or file that the document names for editors."""
        stream = resource.stream
        text = self._texts[stream.path].content if stream.text is None else stream.text
        # The comment may also stand above the `---`, with only comments between.
        start = resource.start
        while start and text.startswith(_NO_CONTENT, above := text.rfind("\n", 0, start - 1) + 1):
            start = above
        if text.find("$schema=", start, resource.end) < 0:
            return None
        named = re.findall(_COMMENT, text[start : min(resource.end, resource.start + _HEAD)])
        if not named:
            return None
        place: str = named[0]
        return place if is_url(place) else os.path.join(os.path.dirname(stream.path), place)


def _parsed(body: bytes | None, kind: Kind) -> Definition | None:
    """None unless it is a schema, and for this kind as far as it tells."""
    for value in read_all(decode(body)) if body else ():
        kinds = dig(value, "properties", "kind", "enum")
        if type(kinds) is list and kind.kind not in kinds:
            continue
        with suppress(ValueError):
            if definition := definition_from(value, kind):
                return definition
    return None
