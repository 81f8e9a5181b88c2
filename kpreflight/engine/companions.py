"""Files that are no Kubernetes objects and that rules read all the same."""

from __future__ import annotations

from typing import Any


def as_object(path: str, value: dict[str, Any]) -> dict[str, Any] | None:
    return None
