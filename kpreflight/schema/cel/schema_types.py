"""How CEL sees a custom resource: the types of its schema, and its data."""

from __future__ import annotations

import binascii
import re
from typing import Any

from kpreflight.schema.cel.types import Fields, Type, optional_of
from kpreflight.schema.custom.spec import LIST_TYPE, Schema, Spec

REQUEST_BYTES = 3 * 2**20
_ROOM = REQUEST_BYTES - 2
_SCALARS = {"boolean": "bool", "integer": "int", "number": "double"}
_TIMES = {"duration": "duration", "date": "timestamp", "date-time": "timestamp"}
_SHORTEST = {"boolean": 4, "integer": 1, "number": 1, "int-or-string": 1}
_SHORTEST_FORMATS = {"duration": 3, "date": 12, "date-time": 21}
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}
_RESERVED = (
    *("true", "false", "null", "in", "as", "break", "const", "continue", "else", "for"),
    *("function", "if", "import", "let", "loop", "package", "namespace", "return", "var"),
    *("void", "while"),
)


def type_of(spec: Spec) -> Type | None:
    """None for a value that CEL cannot reach, as its schema has no type."""
    if Type not in spec.memo:
        spec.memo[Type] = _type(spec.visible)
    found: Type | None = spec.memo[Type]
    return found


def variables_of(spec: Spec, rule: Schema) -> dict[str, Type] | None:
    """What a rule on this value may read. None when CEL has no type for the value."""
    own = type_of(spec)
    if own is None:
        return None
    return {"self": own, "oldSelf": optional_of(own) if rule.get("optionalOldSelf") else own}


def _type(spec: Spec) -> Type | None:
    get = spec.raw.get
    if spec.type in _SCALARS:
        return Type(_SCALARS[spec.type])
    if spec.type == "int-or-string":
        return Type("dyn", get("maxLength", _ROOM))
    if spec.type == "string":
        return _text_type(spec)
    if part := spec.items if spec.type == "array" else spec.values:
        element = type_of(part)
        if element is None:
            return None
        if spec.type == "object":
            return Type("map", get("maxProperties", _ROOM // (shortest(part) + 6)), element)
        most = get("maxItems", _ROOM // (shortest(part) + 1))
        return Type("list", most, element, is_unordered=get(LIST_TYPE) in ("set", "map"))
    if spec.type != "object":
        return None

    def lookup(name: str) -> Type | None:
        field = spec.field(_field_names(spec).get(name, ""))
        return type_of(field) if field else None

    return Type("object", fields=Fields(lookup, lambda: list(_field_names(spec))))


def _text_type(spec: Spec) -> Type:
    form, longest = spec.raw.get("format"), spec.raw.get("maxLength")
    if form in _TIMES:
        return Type(_TIMES[form], is_text=True)
    if form == "byte":
        return Type("bytes", _ROOM if longest is None else longest)
    if longest is not None:
        return Type("string", 4 * longest)  # In bytes.
    return Type("string", max((len(str(c)) for c in spec.raw.get("enum", ())), default=_ROOM))


def shortest(spec: Spec) -> int:
    """The fewest bytes that a value takes as JSON."""
    if spec.type == "string":
        return _SHORTEST_FORMATS.get(spec.raw.get("format", ""), 2)
    required = set(spec.raw.get("required", ())) - spec.defaults.keys()
    fields = {name: field for name in required if (field := spec.field(name)) and type_of(field)}
    return _SHORTEST.get(spec.type, 2) + sum(len(n) + shortest(f) + 4 for n, f in fields.items())


def _spellings(name: str) -> tuple[str, ...]:
    if name in _RESERVED:
        return f"__{name}__", name
    if name.isalnum():
        return (name,)
    return (re.sub(r"__|[./-]", lambda match: _ESCAPES[match[0]], name),)


def _field_names(spec: Spec) -> dict[str, str]:
    """From each name in CEL to the field's own."""
    if Fields not in spec.memo:
        spec.memo[Fields] = {cel: name for name in spec.properties for cel in _spellings(name)}
    names: dict[str, str] = spec.memo[Fields]
    return names


def view(spec: Spec, value: Any, done: dict[int, Any]) -> Any:
    """The data for cel-cpp. `done` keeps nested values from being converted again."""
    kind = type(value)
    if kind is str:
        is_bytes = spec.raw.get("format") == "byte" and value.isascii() and len(value) % 4 == 0
        return binascii.a2b_base64(value) if is_bytes else value
    if kind is not dict and kind is not list:
        return float(value) if kind is int and spec.type == "number" else value
    if id(value) not in done:
        done[id(value)] = _compound_view(spec.visible, value, done)
    return done[id(value)]


def _compound_view(spec: Spec, value: Any, done: dict[int, Any]) -> Any:
    if type(value) is list:
        return [view(spec.items, item, done) for item in value] if spec.items else value
    if spec.values:
        return {key: view(spec.values, item, done) for key, item in value.items()}
    fields = {}
    for name, item in value.items():
        if item is not None:
            field = spec.field(name)
            for spelling in _spellings(name):
                fields[spelling] = view(field, item, done) if field else item
    return fields
