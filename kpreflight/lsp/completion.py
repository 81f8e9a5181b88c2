"""Completion of kinds, fields, values and the names of other objects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from lsprotocol.types import CompletionItemKind

from kpreflight.kube.reference_sites import SERVICE, Site, sites_of
from kpreflight.kube.references import target_kind
from kpreflight.lsp.analyst import Analyst
from kpreflight.lsp.cursor import PLACEHOLDER, Cursor
from kpreflight.lsp.custom_kinds import VersionedKind
from kpreflight.lsp.fields import FieldSchema, fits_pattern
from kpreflight.lsp.links import SERVICE_TARGET_PORT, choices_in_pods
from kpreflight.lsp.offers import Offer, Wanted
from kpreflight.lsp.questions import Questions
from kpreflight.schema.custom.spec import IDENTITY
from kpreflight.source.documents import read_all
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Text


class Suggestion(NamedTuple):
    label: str
    text: str  # Replaces the word at the cursor.
    kind: CompletionItemKind
    detail: str = ""
    documentation: str = ""
    line_above: str = ""


class Completer:
    def __init__(self, text: Text, cursor: Cursor, questions: Questions) -> None:
        self._file, self._cursor, self._questions = text.path, cursor, questions
        self._resource = cursor.resource
        self._is_quoted = text.content[cursor.start - 1 : cursor.start] in ("'", '"')
        self._newline = "\r\n" if "\r\n" in text.content else "\n"
        line, self._column = text.position(cursor.start)
        self._line = text.line(line)

    async def suggestions(self) -> list[Suggestion]:
        resource, path = self._resource, self._cursor.path
        if path in (("apiVersion",), ("kind",)) and not self._cursor.on_key:
            return await (self._kinds() if path == ("kind",) else self._versions())
        if not (resource.api_version and resource.kind):
            return self._first_fields() if self._cursor.on_key and len(path) == 1 else []
        if not self._cursor.on_key:
            return await self._values(path)
        holder = await self._questions.schema(resource, path[:-1])
        if holder.field_names:
            return list(self._fields(holder, path[:-1]))
        is_item = self._cursor.is_bare and len(path) > 1 and isinstance(path[-2], int)
        return await self._values(path[:-1]) if is_item else []

    def _first_fields(self) -> list[Suggestion]:
        """Other keys at the top show that this YAML is for some other tool."""
        present = self._resource.data.keys() - {PLACEHOLDER}
        if not present <= {*IDENTITY, "spec", "data"}:
            return []
        suffix = ": " if self._cursor.is_bare and not self._is_quoted else ""
        missing = (key for key in IDENTITY if key not in present)
        return [Suggestion(key, key + suffix, CompletionItemKind.Property) for key in missing]

    async def _known_kinds(self) -> list[VersionedKind]:
        custom = await self._questions.ask(Analyst.custom_kinds) or []
        built_in = (each for each in self._questions.api.kinds if not each[1].endswith("List"))
        return sorted({*built_in, *custom})

    async def _versions(self) -> list[Suggestion]:
        known = await self._known_kinds()
        fitting = [each for each in known if each[1] == self._resource.kind] or known
        versions = dict.fromkeys(version for version, _ in fitting)
        return [Suggestion(each, each, CompletionItemKind.Module) for each in versions]

    async def _kinds(self) -> list[Suggestion]:
        keys = self._resource.data.keys()
        if len(keys) > 1 and keys.isdisjoint(("apiVersion", "metadata")):
            return []  # This `kind` is some other tool's.
        known = await self._known_kinds()
        fitting = [each for each in known if each[0] == self._resource.api_version] or known
        adds_version = "apiVersion" not in keys and self._line.startswith("kind")

        def suggestion(version: str, kind: str) -> Suggestion:
            above = f"apiVersion: {version}{self._newline}" if adds_version else ""
            return Suggestion(kind, kind, CompletionItemKind.Class, version, line_above=above)

        return [suggestion(version, kind) for version, kind in fitting]

    def _fields(self, holder: FieldSchema, path: FieldPath) -> Iterator[Suggestion]:
        present = self._resource.at(*path).mapping
        for name in sorted(holder.field_names, key=lambda name: name not in holder.required):
            if name not in present:
                field = holder.child(name)
                text = name + self._after_key(field)
                kind = CompletionItemKind.Property
                yield Suggestion(name, text, kind, field.type_label, field.description)

    def _after_key(self, field: FieldSchema) -> str:
        if self._is_quoted or not self._cursor.is_bare:
            return ""
        is_in_block = not self._line[: self._column - 1].strip(" -")
        if not is_in_block or field.form not in ("object", "array"):
            return ": "
        indent = " " * (self._column + 1)
        return f":{self._newline}{indent}{'- ' if field.form == 'array' else ''}"

    async def _values(self, path: FieldPath) -> list[Suggestion]:
        field = await self._questions.schema(self._resource, path)
        listed = [self._value(value, CompletionItemKind.EnumMember) for value in field.values]
        # An Ingress has one field for a port's name and another for its number.
        fitting = {"string": (str,), "integer": (int,)}.get(field.form, (str, int))
        named = [
            self._value(offer.value, CompletionItemKind.Reference, offer.detail)
            for offer in await self._offers(path)
            if isinstance(offer.value, fitting) and offer.value not in (PLACEHOLDER, "")
        ]
        by_label: dict[str, Suggestion] = {}
        for suggestion in listed + named:
            by_label.setdefault(suggestion.label, suggestion)
        return list(by_label.values())

    def _value(self, value: Any, kind: CompletionItemKind, detail: str = "") -> Suggestion:
        label = value if type(value) is str else json.dumps(value)
        is_read_back = self._is_quoted or read_all(f"[{label}]") == [[value]]
        return Suggestion(label, label if is_read_back else json.dumps(value), kind, detail)

    async def _offers(self, path: FieldPath) -> list[Offer]:
        resource, ask = self._resource, self._questions.ask
        for node, parts in choices_in_pods(resource):
            if node.path == path:
                return [Offer(part.value, "in this pod") for part in parts]
        if resource.gk == SERVICE and fits_pattern(SERVICE_TARGET_PORT, path):
            selector = resource.at("spec", "selector").mapping
            namespace = resource.written_namespace
            return await ask(Analyst.pod_ports, self._file, selector, namespace) or []
        for site in sites_of(resource.gk):
            if wanted := self._wanted(site, path):
                return await ask(Analyst.offers, self._file, wanted) or []
        return []

    def _wanted(self, site: Site, path: FieldPath) -> Wanted | None:
        at = tuple(site.at.split("."))
        holder, rest = self._resource.at(*path[: len(at)]), path[len(at) :]
        if not fits_pattern(at, holder.path) or not (gk := target_kind(site, holder.mapping)):
            return None
        namespace = holder["namespace"].text or self._resource.written_namespace
        if rest == (site.name,):
            return Wanted(gk, namespace)
        for part, path_in_holder in site.parts:
            if fits_pattern(tuple(path_in_holder.split(".")), rest):
                return Wanted(gk, namespace, part, holder[site.name].text or "")
        return None
