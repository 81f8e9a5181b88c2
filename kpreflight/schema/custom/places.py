"""The places that `--schema-location` names: CRD files, folders and kubeconform's templates."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from kpreflight.errors import UsageError
from kpreflight.kube.resource import Resource
from kpreflight.schema.custom.definition import Definition, definition_in, dig
from kpreflight.source.documents import Document, cut
from kpreflight.source.files import Files, display_path
from kpreflight.source.texts import Text
from kpreflight.source.walk import walk

CATALOG_LAYOUT = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
_FOLDER_LAYOUTS = (
    CATALOG_LAYOUT,
    "{{.Group}}_{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
    "{{.ResourceKind}}{{.KindSuffix}}.json",
    "{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
    # What kubeconform appends to a place that does not end in `.json`.
    "{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/"
    "{{.ResourceKind}}{{.KindSuffix}}.json",
)
STORED_VERSION = 1
_KIND_FIELD = r"""kind["']?\s*:\s*["']?"""


class Kind(NamedTuple):
    group: str
    version: str
    kind: str

    @classmethod
    def of(cls, resource: Resource) -> Kind:
        return cls(resource.group, resource.version, resource.kind)

    @property
    def is_well_formed(self) -> bool:
        """Its parts may go into a path or a URL."""
        return all(
            type(part) is str and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,252}", part)
            for part in self
        )

    @property
    def stored_name(self) -> str:
        """The file that `schemas import` writes."""
        return f"{self.group}/{self.kind.lower()}.json"


def is_url(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def expand(template: str, kind: Kind, minor: int) -> str:
    values = {
        "Group": kind.group,
        "ResourceKind": kind.kind.lower(),
        "ResourceAPIVersion": kind.version,
        "KindSuffix": f"-{kind.group.partition('.')[0]}-{kind.version}".lower(),
        "NormalizedKubernetesVersion": f"v1.{minor}.0",
        "StrictSuffix": "-strict",
    }

    def value(match: re.Match[str]) -> str:
        name = match[1].strip().removeprefix(".")
        if name not in values:
            known = ", ".join(f".{each}" for each in values)
            raise UsageError(f"a schema location has `{match[0]}`; it may use {known}")
        return values[name]

    if is_url(template) and not template.endswith("json") and "{{" not in template:
        template = f"{template.rstrip('/')}/{_FOLDER_LAYOUTS[-1]}"
    return re.sub(r"\{\{(.*?)\}\}", value, template)


def crd_specs(value: Any) -> Iterator[dict[str, Any]]:
    """The `spec` of a CRD, or of each CRD in a list."""
    items = dig(value, "items")
    for item in items if type(items) is list else [value]:
        kind = dig(item, "kind") or str(dig(value, "kind")).removesuffix("List")
        is_current = not str(dig(item, "apiVersion")).endswith("v1beta1")
        if kind == "CustomResourceDefinition" and is_current and type(dig(item, "spec")) is dict:
            yield item["spec"]


def stored_form(crd_spec: dict[str, Any]) -> bytes:
    """Not a manifest, so that a committed folder is not taken for something to apply."""
    versions = [
        {key: dig(version, key) for key in ("name", "served", "subresources", "schema")}
        for version in crd_spec["versions"]
    ]
    stored = {"kpreflight-schema": STORED_VERSION, "versions": versions}
    return json.dumps(stored, indent=1, sort_keys=True).encode() + b"\n"


def definition_from(value: Any, kind: Kind) -> Definition | None:
    """From a JSON Schema, a stored CRD or a CRD. Raises `ValueError`."""
    if type(value) is not dict:
        raise ValueError("it is not a schema")
    if "kpreflight-schema" in value:
        if value["kpreflight-schema"] != STORED_VERSION:
            raise ValueError("it was written by another version of kpreflight; import it again")
        return definition_in(value, kind.version)
    if "kind" in value:
        defining = (spec for spec in crd_specs(value) if _defines(spec, kind))
        return next((definition_in(spec, kind.version) for spec in defining), None)
    if not value.keys() & {"properties", "$ref", "allOf", "anyOf", "oneOf", "type"}:
        raise ValueError("it is not a schema")
    from kpreflight.schema.custom.json_schema import from_json_schema

    return from_json_schema(value)


def _defines(crd_spec: dict[str, Any], kind: Kind) -> bool:
    return (crd_spec.get("group"), dig(crd_spec, "names", "kind")) == (kind.group, kind.kind)


def read_document(document: Document, path: str, text: str) -> Any:
    value = document.read()
    if value is None and document.problems:
        problem = document.problems[-1]
        line, _ = Text(path, text).position(document.start + problem.start)
        raise UsageError(f"{display_path(path)}:{line}: {problem.message}")
    return value


def crd_documents(place: str, files: Files) -> Iterator[tuple[str, str, Document]]:
    """The unparsed documents of a file or a folder that hold CRDs, with their files' texts."""
    for path in walk(place) if os.path.isdir(place) else [place]:
        try:
            text = files.read(path)
        except OSError as error:
            raise UsageError(f"cannot read {display_path(path)}: {error.strerror}") from None
        for document in cut(text):
            if re.search(f"{_KIND_FIELD}CustomResourceDefinition", document.text):
                yield path, text, document


class LocalPlace:
    """Raises `UsageError` for a file that is needed and cannot be used."""

    def __init__(self, place: str, files: Files, minor: int) -> None:
        self._place, self._files, self._minor = place, files, minor
        if "{{" not in place and not os.path.exists(place):
            raise UsageError(f"schema location {display_path(place)} does not exist")

    def find(self, kind: Kind) -> Definition | None:
        place = self._place
        if "{{" in place:
            templates = [place]
        else:
            for path, text, document in self._crds.get(kind.kind, ()):
                if found := self._definition(path, read_document(document, path, text), kind):
                    return found
            templates = [os.path.join(place, name) for name in (kind.stored_name, *_FOLDER_LAYOUTS)]
        paths = [expand(template, kind, self._minor) for template in templates]
        if os.path.isfile(place) and not self._crds and self._is_schema_of(kind):
            paths = [place]
        for path in filter(os.path.isfile, paths):
            if found := self._definition(path, self._schema_in(path), kind):
                return found
        return None

    def _is_schema_of(self, kind: Kind) -> bool:
        """A lone JSON Schema serves the kind that its name tells."""
        names = (expand(layout, kind, self._minor) for layout in _FOLDER_LAYOUTS)
        return os.path.basename(self._place) in {name.rpartition("/")[2] for name in names}

    def _schema_in(self, path: str) -> Any:
        text = self._files.read(path)
        if not path.endswith(".json"):
            values = (read_document(document, path, text) for document in cut(text))
            return next(filter(None, values), None)
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise UsageError(f"{display_path(path)}:{error.lineno}: {error.msg}") from None

    def _definition(self, path: str, value: Any, kind: Kind) -> Definition | None:
        try:
            return definition_from(value, kind)
        except ValueError as error:
            raise UsageError(f"{display_path(path)}: {error}") from None

    @cached_property
    def _crds(self) -> dict[str, list[tuple[str, str, Document]]]:
        """The documents that may define each kind. CRDs are large, so none is parsed yet."""
        found: dict[str, list[tuple[str, str, Document]]] = {}
        for path, text, document in crd_documents(self._place, self._files):
            for name in set(re.findall(_KIND_FIELD + r"([\w-]+)", document.text)):
                found.setdefault(name, []).append((path, text, document))
        return found
