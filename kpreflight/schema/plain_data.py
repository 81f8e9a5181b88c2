"""Reads data that no schema has vouched for."""

from __future__ import annotations

from typing import Any


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path, or None, whatever the shape of the data."""
    for step in path:
        if type(value) is list and type(step) is int and step < len(value):
            value = value[step]
        else:
            value = value.get(step) if type(value) is dict else None
    return value


def without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if type(value) is list else value
