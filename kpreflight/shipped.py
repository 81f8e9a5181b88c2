"""The `rules/` and `schemas/` folders, in a wheel or in a checkout."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any

_PACKAGE = os.path.dirname(__file__)
_IN_WHEEL = os.path.join(_PACKAGE, "_data")
_ROOT = _IN_WHEEL if os.path.isdir(_IN_WHEEL) else os.path.dirname(_PACKAGE)


def shipped_path(*parts: str) -> str:
    return os.path.join(_ROOT, *parts)


@cache
def table(name: str) -> dict[str, Any]:
    """The knowledge table `rules/<name>.toml`."""
    import tomllib

    with open(shipped_path("rules", f"{name}.toml"), "rb") as file:
        return tomllib.load(file)


@cache
def file_format(name: str) -> dict[str, Any]:
    """The JSON Schema `schemas/<name>.schema.json`."""
    with open(shipped_path("schemas", f"{name}.schema.json"), "rb") as file:
        return dict(json.load(file))
