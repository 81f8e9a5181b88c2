"""What a schema says of a field, for people."""

from __future__ import annotations

from functools import cache
from typing import Any

from kpreflight.kube.pods import EMBEDDED_TYPES
from kpreflight.kube.resource import Resource
from kpreflight.rules.registry import Rulebook
from kpreflight.rules.selection import Selection
from kpreflight.schema.builtin import OBJECT_META, Api
from kpreflight.settings import Settings
from kpreflight.source.paths import FieldPath


def _mapping(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def _list(value: Any) -> list[Any]:
    return value if type(value) is list else []


class FieldSchema:
    """A node of a built-in schema, or of a CRD's, which may be mistyped anywhere."""

    def __init__(self, api: Api, schema: Any, allowed: tuple[str, ...] = ()) -> None:
        self._api, own = api, _mapping(schema)
        name = str(own.get("$ref")).rpartition("/")[2]
        self._type_name = name if name in api.definitions else ""
        self._schema = api.definitions.get(name, {}) | own
        self._allowed = allowed

    @classmethod
    def named(cls, api: Api, name: str) -> FieldSchema:
        return cls(api, {"$ref": name})

    @property
    def description(self) -> str:
        return str(self._schema.get("description") or "")

    @property
    def form(self) -> str:
        """`object`, `array`, `string` and so on; empty where several are allowed."""
        declared = self._schema.get("type")
        return str((_list(declared) or [declared])[0] or "")

    @property
    def type_label(self) -> str:
        if self.form == "array":
            return f"list of {self.child(0).type_label or 'values'}"
        return self._type_name.rpartition(".")[2] or self.form

    @property
    def field_names(self) -> list[str]:
        return list(_mapping(self._schema.get("properties")))

    @property
    def required(self) -> list[Any]:
        return _list(self._schema.get("required"))

    @property
    def values(self) -> list[Any]:
        """Those that the field may have, where they can be listed."""
        if self.form == "array":
            return []
        listed = [*self._allowed] or _list(self._schema.get("enum"))
        scalars = [value for value in listed if type(value) in (str, int, float, bool)]
        return scalars or ([True, False] if self.form == "boolean" else [])

    def child(self, step: str | int) -> FieldSchema:
        if isinstance(step, int):
            return FieldSchema(self._api, self._schema.get("items"), self._allowed)
        other = self._schema.get("additionalProperties")
        schema = _mapping(self._schema.get("properties")).get(step, other)
        return FieldSchema(self._api, schema, self._allowed_in(step))

    def _allowed_in(self, field: str) -> tuple[str, ...]:
        """Built-in schemas list no values; the tables of the `api` rules do."""
        if not self._type_name:
            return ()
        from kpreflight.rules.api.tables import allowed_values

        _load_tables(self._api.minor)
        return allowed_values(self._api.named(self._type_name).subjects, field)


@cache
def _load_tables(minor: int) -> None:
    Rulebook(Selection(Settings("", minor, select=("api",)))).load_all()


def schema_at(api: Api, resource: Resource, custom: Any, path: FieldPath) -> FieldSchema:
    """`custom` is the schema of a kind that is not built in, if there is one."""
    if name := api.kinds.get((resource.api_version, resource.kind)):
        schema = FieldSchema.named(api, name)
    else:
        schema = FieldSchema(api, custom)
        # CRDs leave out the fields, or the descriptions, of the built-in types that they hold.
        embedded = [EMBEDDED_TYPES[resource.gk]] if resource.gk in EMBEDDED_TYPES else []
        for pattern, name in [(("metadata",), OBJECT_META), *embedded]:
            if fits_pattern(pattern, path[: len(pattern)]):
                schema, path = FieldSchema.named(api, name), path[len(pattern) :]
                break
    for step in path:
        schema = schema.child(step)
    return schema


def fits_pattern(pattern: tuple[str, ...], path: FieldPath) -> bool:
    """`*` stands for any item of a list."""
    return pattern == tuple("*" if isinstance(step, int) else step for step in path)
