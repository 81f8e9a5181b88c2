"""Reads `kpreflight.toml`, or `[tool.kpreflight]` in `pyproject.toml`."""

from __future__ import annotations

import os
import re
import tomllib
from bisect import bisect_left
from contextlib import suppress
from typing import Any

from kpreflight.config.values import BadValueError, checked
from kpreflight.errors import UsageError
from kpreflight.shipped import file_format
from kpreflight.source.files import display_path
from kpreflight.source.paths import FieldPath
from kpreflight.user_files import read_text

VERSION = 1
# Checking a stranger's repository must be safe, so its files do not decide these.
_FLAGS_ONLY = {"online": "--online", "jobs": "--jobs", "cache": "--no-cache"}
_WRITTEN_FILES = ("baseline", "lock")


def read_config(path: str) -> dict[str, Any] | None:
    """The checked keys; None for a `pyproject.toml` without our table."""
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # tomllib gives the place only in words: "(at line 3, column 1)" or "(at end of document)".
        message, _, place = str(error).partition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", place)) else len(text.splitlines())
        raise UsageError(f"{display_path(path)}:{line}: invalid TOML: {message}") from None
    prefix = ("tool", "kpreflight") if os.path.basename(path) == "pyproject.toml" else ()
    if not _holds(table, prefix):
        return None
    try:
        return _checked_file(_at(table, prefix), os.path.dirname(path))
    except BadValueError as error:
        line = _line_of(text, (*prefix, *error.path))
        message = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(error))
        raise UsageError(f"{display_path(path)}:{line}: {message}") from None


def _checked_file(table: Any, folder: str) -> dict[str, Any]:
    if isinstance(table, dict):
        version = table.get("version")
        if type(version) is int and version > VERSION:
            raise BadValueError(("version",), f"format version {version} needs a newer kpreflight")
        for key, flag in _FLAGS_ONLY.items():
            if key in table:
                raise BadValueError((key,), f"a configuration cannot set `{key}`; pass {flag}")
    keys: dict[str, Any] = checked(table, file_format("config"), folder)
    keys.pop("version", None)
    inside = os.path.join(os.path.realpath(folder), "")
    for key in _WRITTEN_FILES:
        if key in keys and not os.path.realpath(keys[key]).startswith(inside):
            message = f"kpreflight writes `{key}`, so it must lie below this file's folder"
            raise BadValueError((key,), message)
    return keys


def _at(value: Any, path: FieldPath) -> Any:
    for step in path:
        value = value[step]
    return value


def _holds(value: Any, path: FieldPath) -> bool:
    try:
        _at(value, path)
    except (LookupError, TypeError):
        return False
    return True


def _line_of(text: str, path: FieldPath) -> int:
    """tomllib keeps no places, so find the first statement after which the path exists."""
    lines = text.split("\n")

    def through(line: int) -> tuple[Any, int]:
        """The table up to the statement that holds this line, and where that ends."""
        for end in range(line + 1, len(lines)):
            with suppress(ValueError):
                return tomllib.loads("\n".join([*lines[:end], ""])), end
        return tomllib.loads(text), len(lines)

    first = bisect_left(range(len(lines)), True, key=lambda line: _holds(through(line)[0], path))
    table, end = through(first)
    # In a list that spans lines, look for the item itself.
    word = re.escape(str(_at(table, path) if isinstance(path[-1], int) else path[-1]))
    spoken = (n for n in range(first, end) if re.search(rf"(?<![\w/-]){word}(?![\w/-])", lines[n]))
    return next(spoken, first) + 1
