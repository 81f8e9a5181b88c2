"""Finds the schema of a custom resource: in named places, among the inputs, then in catalogs."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from kpreflight.engine.input_crds import InputCrds
from kpreflight.errors import UsageError
from kpreflight.findings import Outcome
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import World
from kpreflight.schema.custom.definition import Definition, dig
from kpreflight.schema.custom.places import Kind, LocalPlace, definition_from, expand, is_url
from kpreflight.schema.custom.remote import PUBLIC_CATALOG, Remote, imported_key
from kpreflight.source.documents import read_all
from kpreflight.source.files import Files, decode

_COMMENT = r"(?m)^[ \t]*#\s*yaml-language-server:\s*\$schema=(\S+)"
_HEAD = 1024  # A comment further down is about the next document.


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
        self._places = [
            place if is_url(place) else LocalPlace(place, files, world.settings.minor)
            for place in world.settings.schema_locations
            if place != "default"
        ]
        self._named: dict[Kind, Found | None] = {}
        self._elsewhere: dict[tuple[Kind, str | None], Found] = {}
        self._texts: dict[str, str] = {}

    @cached_property
    def remote(self) -> Remote:
        return Remote(self._settings)

    def find_all(self, resources: Iterable[Resource]) -> dict[Resource, Found]:
        groups: dict[tuple[str, str, Unit], list[Resource]] = defaultdict(list)
        for resource in resources:
            groups[resource.api_version, resource.kind, resource.unit].append(resource)
        kinds = {Kind.of(members[0]) for members in groups.values()}
        well_formed = {kind for kind in kinds if kind.is_well_formed}
        if templates := [place for place in self._places if isinstance(place, str)]:
            self.remote.fetch(self._url(each, kind) for each in templates for kind in well_formed)
        found: dict[Resource, Found] = {}
        lacking: dict[Resource, tuple[Kind, str | None]] = {}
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

    def _look_elsewhere(self, keys: set[tuple[Kind, str | None]]) -> None:
        """Ask each source in turn, for all the kinds that still lack a schema."""
        pending = keys - self._elsewhere.keys()
        for key in list(pending):
            if imported := _parsed(self.remote.cache.get(imported_key(key[0])), key[0]):
                self._elsewhere[key] = Found((imported,))
        for catalog in (None, *(self._settings.schema_catalogs or (PUBLIC_CATALOG,))):
            pending -= self._elsewhere.keys()
            sources = {key: self._url(catalog, key[0]) if catalog else key[1] for key in pending}
            if urls := [source for source in sources.values() if source and is_url(source)]:
                self.remote.fetch(urls)
            for key, source in sources.items():
                if source and (definition := _parsed(self._body(source), key[0])):
                    url = source if is_url(source) else None
                    self._elsewhere[key] = Found((definition,), False, url)
        self._elsewhere |= dict.fromkeys(keys - self._elsewhere.keys(), Found())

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
        if stream.text is None and stream.path not in self._texts:
            self._texts[stream.path] = self._files.read(stream.path)
        text = self._texts[stream.path] if stream.text is None else stream.text
        # The comment may also stand above the `---`, with only comments between.
        start = resource.start
        while start and text[(above := text.rfind("\n", 0, start - 1) + 1)] in "#-\r\n":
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
        with suppress(ValueError, UsageError):
            if definition := definition_from(value, kind):
                return definition
    return None
