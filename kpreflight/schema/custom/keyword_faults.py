"""What the API server refuses in one node of a CRD's schema."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.schema.custom.spec import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    VALIDATIONS,
    Schema,
)
from kpreflight.source.paths import FieldPath
from kpreflight.wording import quoted

Fault = tuple[FieldPath, str]

_UNSUPPORTED = frozenset(
    {"id", "$schema", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies"}
)
_HARMLESS_IF_EMPTY = ("id", "$schema", "patternProperties", "definitions")
_NOT_AT_ROOT_WITH_STATUS = (
    *("default", "enum", "maxProperties", "minProperties", "allOf", "anyOf", "oneOf", "not"),
    *(EMBEDDED, INT_OR_STRING, MAP_TYPE),
)
_REASONS = tuple(f"FieldValue{name}" for name in ("Invalid", "Forbidden", "Required", "Duplicate"))
_RULE_TEXTS = ("rule", "message", "messageExpression", "fieldPath", "reason")
_FREE_IN_METADATA = ("type", "properties", "default", "example", "externalDocs")
_NAMES = ("name", "generateName")


def keyword_faults(schema: Schema) -> Iterator[Fault]:
    get = schema.get
    for key in sorted(_UNSUPPORTED.intersection(schema)):
        if get(key) or (get(key) is not None and key not in _HARMLESS_IF_EMPTY):
            yield (key,), f"a CRD's schema must not use `{key}`"
    if get("uniqueItems"):
        yield ("uniqueItems",), f"`uniqueItems` must not be true; use `{LIST_TYPE}: set`"
    if get("properties") and get("additionalProperties") not in (None, True):
        yield (
            ("additionalProperties",),
            "`additionalProperties` and `properties` exclude each other",
        )
    if get(PRESERVE) is False:
        yield (PRESERVE,), f"`{PRESERVE}` must be true or absent"
    if pattern := get("pattern"):
        from kpreflight.schema.patterns import pattern_fault

        if fault := pattern_fault(pattern):
            yield ("pattern",), f"`pattern` is no regular expression of Go's: {fault}"
    for index, rule in enumerate(get(VALIDATIONS) or ()):
        for key, message in _rule_faults(rule):
            yield (VALIDATIONS, index, key), message


def _rule_faults(rule: Schema) -> Iterator[tuple[str, str]]:
    for key in _RULE_TEXTS:
        text = rule.get(key)
        if text is not None and type(text) is not str:
            yield key, f"`{key}` must be a string"
            return
        if (text or key == "rule") and not (text or "").strip():
            yield key, f"`{key}` must not be blank"
            return
    message = (rule.get("message") or "").strip()
    if _has_line_break(message):
        yield "message", "`message` must be one line"
    elif not message and _has_line_break(rule["rule"].strip()):
        yield "rule", "a rule of several lines must have a `message`"
    if rule.get("reason") not in (None, *_REASONS):
        yield "reason", f"`reason` must be one of {', '.join(_REASONS)}"


def _has_line_break(text: str) -> bool:
    return "\n" in text or "\r" in text


def list_faults(schema: Schema) -> Iterator[Fault]:
    style, keys, items = schema.get(LIST_TYPE), schema.get(LIST_KEYS), schema.get("items") or {}
    if keys and style != "map":
        yield (LIST_KEYS,), f"`{LIST_KEYS}` needs `{LIST_TYPE}: map`"
    elif schema.get("type") != "array" or style not in ("atomic", "set", "map"):
        yield (LIST_TYPE,), f"`{LIST_TYPE}` must be 'atomic', 'set' or 'map', and on an array"
    elif style != "atomic" and items.get("nullable"):
        yield ("items", "nullable"), f"the items of a {style} must not be nullable"
    elif style == "map":
        yield from _key_faults(keys or [], items)
    elif style == "set" and not _is_atomic(items):
        yield ("items",), "the items of a set must be scalars, or atomic"


def _is_atomic(schema: Schema) -> bool:
    if schema.get("type") == "object":
        return schema.get(MAP_TYPE) == "atomic"
    return schema.get(LIST_TYPE) in (None, "atomic")


def _key_faults(keys: list[str], items: Schema) -> Iterator[Fault]:
    if not keys or items.get("type") != "object":
        yield (LIST_TYPE,), f"a list of type 'map' needs `{LIST_KEYS}`, and objects as items"
        return
    for index, key in enumerate(keys):
        field, here = (items.get("properties") or {}).get(key), (LIST_KEYS, index)
        if field is None or key in keys[:index]:
            yield here, f"the key {quoted(key)} must be a field of the items, and listed once"
        elif field.get("type") in ("array", "object") or field.get("nullable"):
            yield here, f"the key {quoted(key)} must be a scalar that is not nullable"
        elif key not in (items.get("required") or ()) and field.get("default") is None:
            yield here, f"the key {quoted(key)} must be required, or have a default"


def resource_faults(schema: Schema, in_identity: bool) -> Iterator[Fault]:
    """For the root, and for an embedded resource."""
    get, fields = schema.get, schema.get("properties") or {}
    if get("type") != "object" and (get("type") or get(EMBEDDED)):
        yield ("type",), "a resource's `type` must be 'object'"
    if get("additionalProperties") is not None:
        yield ("additionalProperties",), "a resource must not have `additionalProperties`"
    for name, kind in (("apiVersion", "string"), ("kind", "string"), ("metadata", "object")):
        if name in fields and fields[name].get("type") != kind:
            yield ("properties", name), f"a resource's `{name}` must have the type '{kind}'"
    if get(EMBEDDED) and in_identity:
        yield (EMBEDDED,), "a resource cannot be embedded in another's metadata"
    elif get(EMBEDDED) and not fields and not get(PRESERVE):
        yield (EMBEDDED,), f"an embedded resource needs `properties` or `{PRESERVE}`"


def root_faults(schema: Schema, has_status: bool) -> Iterator[Fault]:
    if schema.get("nullable"):
        yield ("nullable",), "the root must not be nullable"
    for key in _NOT_AT_ROOT_WITH_STATUS if has_status else ():
        value = schema.get(key)
        if value is not None and value is not False and value != []:
            yield (key,), f"with the status subresource, the root must not have `{key}`"
    metadata = (schema.get("properties") or {}).get("metadata") or {}
    extra = [(key,) for key in metadata if key not in _FREE_IN_METADATA and _is_set(metadata, key)]
    names = [name for name in metadata.get("properties") or () if name not in _NAMES]
    for path in (*extra, *(("properties", name) for name in names)):
        message = "the schema of `metadata` may only constrain `name` and `generateName`"
        yield ("properties", "metadata", *path), message


def _is_set(schema: Schema, key: str) -> bool:
    value = schema[key]
    is_set_when_zero = type(value) is int or key == "additionalProperties"
    return value is not None if is_set_when_zero else bool(value)
