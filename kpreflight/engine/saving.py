"""Writes the user's own files: fixed manifests, the baseline, the lock and the configuration."""

from __future__ import annotations

from kpreflight.errors import UsageError
from kpreflight.source.files import display_path, write_atomically


def save(path: str, data: bytes) -> None:
    try:
        write_atomically(path, data)
    except OSError as error:
        raise UsageError(f"cannot write {display_path(path)}: {error.strerror}") from None
