"""Whether a CRD's schema is one that the API server takes. It reads raw data, for speed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from kpreflight.schema.custom.keyword_faults import (
    Fault,
    keyword_faults,
    list_faults,
    resource_faults,
    root_faults,
)
from kpreflight.schema.custom.spec import (
    EMBEDDED,
    IDENTITY,
    INT_OR_STRING,
    JUNCTORS,
    KEYWORDS,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    TYPES,
    VALIDATIONS,
    Schema,
    mistyped_keyword,
    plain_type,
)
from kpreflight.source.paths import FieldPath, dig

_SCALARS = ("string", "integer", "number", "boolean")
_PLAIN = frozenset({"type", "description", "format"})
_INT_OR_STRING_FORMS = [{"type": "integer"}, {"type": "string"}]
_ONLY_OUTSIDE = (
    *("type", "description", "title", "nullable", "default", "additionalProperties"),
    *(PRESERVE, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, VALIDATIONS),
)


class Context(NamedTuple):
    count: int | None = 1  # type: ignore[assignment]  # How often the value may occur, if bounded.
    has_old_value: bool = True  # Whether the server can pair it with its earlier self.
    in_identity: bool = False  # Below the `apiVersion`, `kind` or `metadata` of a resource.

    def repeated(self, most: int | None, is_paired: bool) -> Context:
        count = None if most is None or self.count is None else self.count * max(most, 0)
        return Context(count, self.has_old_value and is_paired, self.in_identity)


class Survey:
    """One walk over a schema: its faults, and the defaults and CEL rules that remain to check."""

    def __init__(self, root: Schema, has_status: bool) -> None:
        self.faults: list[Fault] = []
        self.defaults: list[tuple[FieldPath, Schema]] = []
        self.rules: list[tuple[FieldPath, Schema, Context]] = []
        self._uneventful: dict[tuple[str, bool], Schema] = {}
        self._visit(root, (), Context())
        if not self.faults:
            self.faults += root_faults(root, has_status)

    def _add(self, path: FieldPath, faults: Iterator[Fault]) -> None:
        for inner, message in faults:
            self.faults.append((path + inner, message))

    def _is_readable(self, schema: Any, path: FieldPath) -> bool:
        if type(schema) is not dict:
            self.faults.append((path, "a schema must be a mapping"))
        elif key := mistyped_keyword(schema):
            self.faults.append(((*path, key), f"`{key}` has a value of the wrong type"))
        else:
            return True
        return False

    def _visit(self, schema: Any, path: FieldPath, context: Context) -> None:
        if not self._is_readable(schema, path):
            return
        get, before = schema.get, len(self.faults)
        for name, field in (get("properties") or {}).items():
            if type(field) is dict and field.keys() <= _PLAIN and field.get("type") in _SCALARS:
                continue
            is_identity = name in IDENTITY and (not path or get(EMBEDDED))
            inner = context._replace(in_identity=True) if is_identity else context
            self._visit_field(name, field, (*path, "properties", name), inner)
        if get("items") is not None:
            inner = context.repeated(get("maxItems"), get(LIST_TYPE) == "map")
            self._visit(schema["items"], (*path, "items"), inner)
        if type(get("additionalProperties")) is dict:
            inner = context.repeated(get("maxProperties"), True)
            self._visit(schema["additionalProperties"], (*path, "additionalProperties"), inner)
        if len(self.faults) == before:
            if get(LIST_TYPE) is not None or get(LIST_KEYS):
                self._add(path, list_faults(schema))
            if get(EMBEDDED) or not path:
                self._add(path, resource_faults(schema, context.in_identity))
        self._add(path, _type_faults(schema))
        self._add(path, keyword_faults(schema))
        if not schema.keys().isdisjoint(JUNCTORS):
            self._branches(schema, path, schema if not path else None, is_outermost=True)
        if get("default") is not None:
            self._note_default(schema, path, context)
        if get(VALIDATIONS):
            self.rules.append((path, schema, context))

    def _visit_field(self, name: str, schema: Any, path: FieldPath, context: Context) -> None:
        """A schema has no references, so generated ones repeat the same parts many times."""
        key = name, context.in_identity
        if key in self._uneventful and self._uneventful[key] == schema:
            return
        before = self._noted()
        self._visit(schema, path, context)
        if self._noted() == before:
            self._uneventful[key] = schema

    def _noted(self) -> int:
        return len(self.faults) + len(self.defaults) + len(self.rules)

    def _note_default(self, schema: Schema, path: FieldPath, context: Context) -> None:
        is_plain = type(schema["default"]) is plain_type(schema)
        if len(path) > 1 and path[1] in IDENTITY:
            self.faults.append(((*path, "default"), f"the object's `{path[1]}` takes no default"))
        elif not (context.in_identity or is_plain or "additionalProperties" in path):
            self.defaults.append((path, schema))

    def _branches(
        self, schema: Schema, path: FieldPath, outside: Schema | None, is_outermost: bool = False
    ) -> None:
        """`outside` is the structure that must declare the fields named here, if that is asked."""
        for name in JUNCTORS:
            branches = schema.get(name)
            if name == "not" and branches is not None:
                self._branch(branches, (*path, name), outside)
            elif branches and not (is_outermost and name == "anyOf" and _is_int_or_string(schema)):
                for index, branch in enumerate(branches):
                    is_first = is_outermost and (name, index) == ("allOf", 0)
                    is_excused = is_first and _is_int_or_string(branch)
                    rest = branch | {"anyOf": None} if is_excused else branch
                    self._branch(rest, (*path, name, index), outside)

    def _branch(self, schema: Any, path: FieldPath, outside: Schema | None) -> None:
        if not self._is_readable(schema, path):
            return
        for key in _ONLY_OUTSIDE:
            value = schema.get(key)
            if value is not None and (value or key in ("default", "additionalProperties")):
                message = f"`{key}` must stand outside `allOf`, `anyOf`, `oneOf` and `not`"
                self.faults.append(((*path, key), message))
        self._add(path, keyword_faults(schema))
        self._branches(schema, path, outside)
        fields = schema.get("properties") or {}
        if "metadata" in fields:
            message = "`metadata` must stand outside `allOf`, `anyOf`, `oneOf` and `not`"
            self.faults.append(((*path, "properties", "metadata"), message))
        parts: dict[FieldPath, Any] = {("properties", name): part for name, part in fields.items()}
        if schema.get("items") is not None:
            parts["items",] = schema["items"]
        for steps, part in parts.items():
            declared = dig(outside, *steps)
            if outside is not None and declared is None:
                message = f"`{steps[-1]}` must also be declared outside the alternatives"
                self.faults.append((path + steps, message))
            self._branch(part, path + steps, declared)


def _is_int_or_string(schema: Any) -> bool:
    """The server compares the forms after it has dropped the keywords that it does not know."""
    forms = schema.get("anyOf") if type(schema) is dict else None
    if type(forms) is not list or any(type(form) is not dict for form in forms):
        return False
    known = [{k: v for k, v in form.items() if k in KEYWORDS or k == "default"} for form in forms]
    return known == _INT_OR_STRING_FORMS


def _type_faults(schema: Schema) -> Iterator[Fault]:
    get = schema.get
    kind = get("type")
    if not kind and not get(INT_OR_STRING) and not get(PRESERVE):
        yield (), f"a schema must have `type`, `{PRESERVE}` or `{INT_OR_STRING}`"
    elif kind and kind not in TYPES:
        yield ("type",), f"`type` must be one of {', '.join(TYPES)}"
    elif kind == "array" and get("items") is None:
        yield ("type",), "an array must have `items`"
    if get(INT_OR_STRING) and (get(PRESERVE) or get(EMBEDDED)):
        yield (INT_OR_STRING,), f"`{INT_OR_STRING}` excludes `{PRESERVE}` and `{EMBEDDED}`"
    style = get(MAP_TYPE)
    if style is not None and (kind != "object" or style not in ("atomic", "granular")):
        yield (MAP_TYPE,), f"`{MAP_TYPE}` must be 'atomic' or 'granular', and on an object"
