"""Paths to a field inside an object."""

from __future__ import annotations

import re
from typing import Any

FieldPath = tuple[str | int, ...]

# Fields that are maps. The API server prints their keys in brackets.
_MAPS = frozenset(
    {
        *("labels", "annotations", "matchLabels", "nodeSelector", "data", "stringData"),
        *("binaryData", "limits", "requests", "hard", "capacity", "overhead", "parameters"),
    }
)


def spell(path: FieldPath) -> str:
    """The path as the API server prints it: `spec.containers[0].resources.limits[cpu]`."""
    parts = []
    for index, step in enumerate(path):
        is_key = index == len(path) - 1 and index > 0 and _is_map(path[index - 1], step)
        plain = isinstance(step, str) and not is_key and re.fullmatch(r"[\w$-]+", step)
        parts.append(f".{step}" if plain else f"[{step}]")
    return "".join(parts).removeprefix(".")


def _is_map(parent: str | int, key: str | int) -> bool:
    is_plain_selector = parent == "selector" and key not in ("matchLabels", "matchExpressions")
    return is_plain_selector or parent in _MAPS


def dig(value: Any, *path: str | int) -> Any:
    """The plain value at a path, or None, whatever the shape of the data."""
    for step in path:
        if type(value) is dict:
            value = value.get(step)
        elif type(value) is list and type(step) is int and step < len(value):
            value = value[step]
        else:
            return None
    return value
