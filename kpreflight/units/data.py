"""Reads settings that nothing has validated: a value of the wrong type counts as absent."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from typing import Any

from kpreflight.source.paths import dig


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) and "\0" not in found else ""


def list_at(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []


def mapping_at(value: Any, *path: str | int) -> dict[str, Any]:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def mappings_at(value: Any, *path: str | int) -> list[dict[str, Any]]:
    return [item for item in list_at(value, *path) if isinstance(item, dict)]


def texts_at(value: Any, *path: str | int) -> list[str]:
    return [item for item in list_at(value, *path) if text_at(item)]


def kind_and_name(value: Any) -> tuple[str, str]:
    return text_at(value, "kind"), text_at(value, "metadata", "name")


def merged(layers: Iterable[Any]) -> dict[str, Any]:
    """Mappings merged in depth; a later one wins."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in mapping_at(layer).items():
            result[key] = merged([result.get(key), value]) if isinstance(value, dict) else value
    return result


def nested(path: Sequence[str], value: Any) -> Any:
    for key in reversed(path):
        value = {key: value}
    return value


def json_object(text: str | bytes) -> dict[str, Any]:
    try:
        return mapping_at(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def as_json(value: Any) -> bytes:
    """JSON that YAML parsers read too: they refuse escaped surrogate pairs."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")
