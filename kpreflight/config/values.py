"""Checks configuration values against `schemas/config.schema.json`, and resolves their paths.

A general validator would cost more to import than a file costs to check, and could neither
resolve paths nor say "did you mean". This one knows the keywords which that schema uses.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.schema.versions import parse_version
from kpreflight.settings import Table
from kpreflight.shipped import file_format
from kpreflight.source.paths import FieldPath, spell
from kpreflight.wording import closest, listed, quoted

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str, os.PathLike), "text in quotes"),
    "integer": ((int,), "a whole number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list, tuple), "a list"),
    "object": ((Mapping,), "a table"),
}


class BadValueError(UsageError):
    def __init__(self, path: FieldPath, message: str) -> None:
        super().__init__(message)
        self.path = path


def checked(value: Any, schema: Table, folder: str, path: FieldPath = ()) -> Any:
    """The value with tuples for lists, and with its paths resolved from `folder`."""
    if "$ref" in schema:
        schema = file_format("config")["$defs"][schema["$ref"].rpartition("/")[2]]
    kind = schema["type"]
    if kind == ["string", "array"]:
        kind = "string" if isinstance(value, str) else "array"
    types, expected = _TYPES[kind]
    if not _is_one_of(types, value):
        raise _must(path, f"be {expected}")
    if kind == "object":
        return _table(value, schema, folder, path)
    if kind == "array":
        items = enumerate(value)
        return tuple(checked(item, schema["items"], folder, (*path, i)) for i, item in items)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    return _scalar(value, schema, folder, path)


def _is_one_of(types: tuple[type, ...], value: object) -> bool:
    """To Python, `true` is an integer too."""
    return isinstance(value, types) and isinstance(value, bool) == (bool in types)


def _table(table: Any, schema: Table, folder: str, path: FieldPath) -> dict[str, Any]:
    known, others = schema.get("properties", {}), schema.get("additionalProperties")
    result = {}
    for key, value in table.items():
        here = (*path, str(key))
        if "propertyNames" in schema:
            checked(key, schema["propertyNames"], folder, here)
        if key not in known and others is False:
            raise BadValueError(here, _unknown_key(str(key), known, is_nested=bool(path)))
        inner = known.get(key, others)
        result[key] = checked(value, inner, folder, here) if inner else value
    for key in schema.get("required", ()):
        if key not in table:
            raise _must(path, f"have `{key}`")
    return result


def _unknown_key(key: str, known: Table, is_nested: bool) -> str:
    if is_nested and key in file_format("config")["properties"]:
        return f"`{key}` is not a key of this table; move it above the first [table] heading"
    meant = closest(key, known, cutoff=0.7)
    hint = f"did you mean `{meant}`?" if meant else f"the keys are {listed(known, most=99)}"
    return f"unknown key `{key}`; {hint}"


def _scalar(value: Any, schema: Table, folder: str, path: FieldPath) -> Any:
    if value not in schema.get("enum", (value,)):
        raise _must(path, f"be {listed(map(repr, schema['enum']), 'or')}, not {quoted(value)}")
    if "minimum" in schema and value < schema["minimum"]:
        raise _must(path, f"be at least {schema['minimum']}")
    if "minLength" in schema and not value:
        raise _must(path, "not be empty")
    if "pattern" in schema and not re.search(schema["pattern"], value):
        raise _must(path, f"look like {schema['title']}, not {quoted(value)}")
    try:
        return _formatted(value, schema["format"], folder) if "format" in schema else value
    except UsageError as error:
        raise BadValueError(path, str(error)) from None


def _formatted(text: str, format: str, folder: str) -> str:
    if format == "rule":
        from kpreflight.rules.pages import require_known

        require_known(text)
    elif format == "kubernetes-version":
        parse_version(text)
    elif "\0" in text:
        raise UsageError("a path cannot hold a NUL character")
    # kubeconform's name for the built-in schemas is `default`.
    is_elsewhere = "://" in text or text == "default"
    is_path = format == "path" or (format == "path-or-url" and not is_elsewhere)
    return os.path.normpath(os.path.join(folder, text)) if is_path else text


def _must(path: FieldPath, what: str) -> BadValueError:
    return BadValueError(path, f"`{spell(path) or 'the configuration'}` must {what}")
