"""To the API server, a field that is null is a field that is absent."""

from __future__ import annotations

from typing import Any


def without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if type(value) is list else value
