"""The types of the built-in kinds, compiled on first use."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

from kpreflight.schema.definitions import KINDS_KEY, Definitions
from kpreflight.schema.gates import dropped_fields
from kpreflight.schema.scalar_forms import ACCEPTS

OBJECT_META = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

# Types with a decoder of their own in the API server.
_SPECIAL_FORMS = {
    "Quantity": "quantity",
    "IntOrString": "int-or-string",
    "Time": "time",
    "MicroTime": "micro-time",
    "RawExtension": "any",
    "FieldsV1": "any",
    "JSON": "any",
}
_FORMS = {"array": "list", "object": "map", "integer": "int64"}


class Shape:
    """What the API server decodes a value into."""

    def __init__(self, api: Api, schema: dict[str, Any], name: str = "") -> None:
        self._api, self.schema = api, schema
        self.fields: dict[str, Shape] = {}  # Filled by `field`, as is the next.
        self.plain_types: dict[str, type | None] = {}
        *package, self.name = name.split(".")
        # Rules subscribe to `core.Container`, or to one version with `core.v1.Container`.
        self.subjects: tuple[str, ...] = (
            (f"{package[-2]}.{self.name}", f"{package[-2]}.{package[-1]}.{self.name}")
            if name
            else ()
        )
        # Fields that the server decodes and then throws away.
        self.discarded = dropped_fields(self.subjects[0], api.minor) if self.subjects else []
        if KINDS_KEY in schema:
            self.discarded.append("status")
        self.form = _form(schema, self.name)
        self.accepts = ACCEPTS.get(self.form)  # None for a collection.
        # A value of this Python type needs no closer look.
        self.plain = {"string": str, "boolean": bool, "int-or-string": str}.get(self.form)

    @property
    def field_names(self) -> list[str]:
        return list(self.schema.get("properties", ()))

    def field(self, name: str) -> Shape | None:
        schema = self.schema.get("properties", {}).get(name)
        if schema is None:
            return None
        if name not in self.fields:
            self.fields[name] = self._api.compile(schema)
            self.plain_types[name] = self.fields[name].plain
        return self.fields[name]

    @cached_property
    def element(self) -> Shape:
        """The items of a list, or the values of a map."""
        schema = self.schema.get("items") or self.schema.get("additionalProperties") or {}
        return self._api.compile(schema)

    def child(self, step: str | int) -> Shape | None:
        return self.element if self.form in ("list", "map") else self.field(str(step))


def _form(schema: dict[str, Any], name: str) -> str:
    if "properties" in schema:
        return "struct"
    if name in _SPECIAL_FORMS:
        return _SPECIAL_FORMS[name]
    declared = schema.get("type", "any")
    declared = declared if isinstance(declared, str) else declared[0]
    if schema.get("format") in ("int32", "byte"):
        return str(schema["format"])
    return str(_FORMS.get(declared, declared))


class Api:
    """One Kubernetes version."""

    def __init__(self, minor: int) -> None:
        self.minor = minor
        self.definitions = Definitions(minor)
        self._shapes: dict[str, Shape] = {}
        self.kinds = self.definitions.kinds()
        self.groups = {api_version.rpartition("/")[0] for api_version, _ in self.kinds}

    def named(self, name: str) -> Shape:
        if name not in self._shapes:
            self._shapes[name] = Shape(self, self.definitions[name], name)
        return self._shapes[name]

    def compile(self, schema: dict[str, Any]) -> Shape:
        if "$ref" in schema:
            return self.named(schema["$ref"].rpartition("/")[2])
        return Shape(self, schema)

    def shape_of(self, api_version: str, kind: str) -> Shape | None:
        name = self.kinds.get((api_version, kind))
        return None if name is None else self.named(name)


@cache
def api_of(minor: int) -> Api:
    return Api(minor)
