"""One node of a structural schema, read when an object first reaches it."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

from kpreflight.source.paths import FieldPath

Schema = dict[str, Any]

PRESERVE = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
VALIDATIONS = "x-kubernetes-validations"

TYPES = ("object", "array", "string", "integer", "number", "boolean")
JUNCTORS = ("allOf", "anyOf", "oneOf", "not")
IDENTITY = ("apiVersion", "kind", "metadata")

_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_FLAGS = ("nullable", "exclusiveMinimum", "exclusiveMaximum", "uniqueItems")
# The types that each keyword's value may have.
KEYWORDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("type", "format", "pattern", "title", "description"), (str,)),
    **dict.fromkeys((LIST_TYPE, MAP_TYPE), (str,)),
    **dict.fromkeys((*_FLAGS, PRESERVE, EMBEDDED, INT_OR_STRING), (bool,)),
    **dict.fromkeys(_COUNTS, (int,)),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), (int, float)),
    **dict.fromkeys(("required", "enum", "allOf", "anyOf", "oneOf"), (list,)),
    **dict.fromkeys((LIST_KEYS, VALIDATIONS), (list,)),
    **dict.fromkeys(("properties", "items", "not"), (dict,)),
    "additionalProperties": (dict, bool),
}
_ITEM_TYPES: dict[str, set[type]] = {"required": {str}, LIST_KEYS: {str}, VALIDATIONS: {dict}}
_TEXT = {"type": "string"}
# Most nodes of a real schema have only these keywords, which limit nothing but the type.
_BARE = frozenset({"type", "description", "default"})
_PLAIN_TYPES = {"string": str, "boolean": bool}


class InvalidSchemaError(Exception):
    """No API server holds this schema, so it says nothing about an object."""


def mistyped_keyword(schema: Schema) -> str | None:
    for key, value in schema.items():
        if value is not None and key in KEYWORDS:
            if type(value) not in KEYWORDS[key]:
                return key
            if key in _ITEM_TYPES and not _ITEM_TYPES[key].issuperset(map(type, value)):
                return key
    return None


def plain_type(schema: Schema) -> type | None:
    """A value of this Python type needs no closer look."""
    return _PLAIN_TYPES.get(schema.get("type", "")) if _BARE.issuperset(schema) else None


class Spec:
    """`is_nested` is for the branches of `anyOf` and the like, which only constrain values."""

    def __init__(self, raw: Any, *, is_root: bool = False, is_nested: bool = False) -> None:
        if type(raw) is not dict or mistyped_keyword(raw) or raw.get("$ref"):
            raise InvalidSchemaError
        self.raw: Schema = {key: value for key, value in raw.items() if value is not None}
        get = self.raw.get
        self.is_root, self.is_nested = is_root, is_nested
        self.type: str = "int-or-string" if get(INT_OR_STRING) else get("type", "")
        self.keeps_unknown: bool = is_nested or get(PRESERVE, False)
        if self.type not in (*TYPES, "int-or-string") and (self.type or not self.keeps_unknown):
            raise InvalidSchemaError
        self.plain = plain_type(self.raw)
        self.is_resource: bool = is_root or get(EMBEDDED, False)
        self.nullable: bool = get("nullable", False)
        self.default = get("default")
        self.properties: Schema = get("properties", {})
        self.rules: list[Schema] = get(VALIDATIONS, [])
        self.fields: dict[str, Spec] = {}  # Filled by `field`.
        self.memo: dict[object, Any] = {}  # What other modules compile from this node.

    def _child(self, raw: Any) -> Spec:
        return Spec(raw, is_nested=self.is_nested)

    def field(self, name: str) -> Spec | None:
        if name not in self.fields:
            if name not in self.properties:
                return None
            self.fields[name] = self._child(self.properties[name])
        return self.fields[name]

    @cached_property
    def items(self) -> Spec | None:
        if "items" not in self.raw:
            return None
        items = self._child(self.raw["items"])
        items.keeps_unknown |= self.keeps_unknown
        return items

    @cached_property
    def values(self) -> Spec | None:
        """The schema of a map's values."""
        raw = self.raw.get("additionalProperties")
        return self._child(raw) if type(raw) is dict else None

    @cached_property
    def defaults(self) -> dict[str, Any]:
        schemas = () if self.is_nested else self.properties.items()
        found = {name: raw.get("default") for name, raw in schemas if type(raw) is dict}
        return {name: value for name, value in found.items() if value is not None}

    @cached_property
    def junctors(self) -> list[tuple[str, list[Spec]]]:
        """The branches of `allOf`, `anyOf`, `oneOf` and `not`."""
        found = []
        for name in JUNCTORS:
            raws = [self.raw[name]] if name == "not" and name in self.raw else self.raw.get(name)
            if raws:
                found.append((name, [Spec(raw, is_nested=True) for raw in raws]))
        return found

    @cached_property
    def visible(self) -> Spec:
        """The node as CEL sees it: a resource always has its kind and its names."""
        if not self.is_resource:
            return self
        names = {"name": _TEXT | {"maxLength": 63}, "generateName": _TEXT | {"maxLength": 63}}
        declared = self.field("metadata")
        if declared and not self.is_root:
            names |= declared.properties
        metadata = {"type": "object", "properties": names}
        identity = {"apiVersion": _TEXT, "kind": _TEXT} | self.properties | {"metadata": metadata}
        return Spec(self.raw | {"properties": identity, EMBEDDED: False})

    def child(self, step: str | int) -> Spec | None:
        return self.items if isinstance(step, int) else self.field(step) or self.values

    def resolve(self, json_path: str) -> tuple[FieldPath, Spec] | None:
        """Follow a path such as `.spec.limits['a.b']`. None if the schema does not have it."""
        step = r"\.([^.\[\]]+)|\['((?:[^'\\]|\\.)*)'\]"
        if not re.fullmatch(f"(?:{step})+", json_path):
            return None
        path = tuple(a or re.sub(r"\\(.)", r"\1", b) for a, b in re.findall(step, json_path))
        spec: Spec | None = self
        for name in path:
            spec = spec and spec.child(name)
        return (path, spec) if spec else None
