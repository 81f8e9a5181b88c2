"""Files that a run cannot do without, such as the baseline. Each failure is a `UsageError`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.source.documents import Document
from kpreflight.source.files import Files, display_path, write_atomically
from kpreflight.source.texts import Text
from kpreflight.source.walk import walk


def read_text(path: str, files: Files | None = None) -> str:
    try:
        return (files or Files()).read(path)
    except OSError as error:
        raise UsageError(f"cannot read {display_path(path)}: {error.strerror}") from None


def texts_in(place: str, files: Files) -> Iterator[Text]:
    """A file, or the YAML and JSON files below a folder."""
    for path in walk(place) if os.path.isdir(place) else [place]:
        yield Text(path, read_text(path, files))


def read_json(path: str, files: Files | None = None) -> Any:
    try:
        return json.loads(read_text(path, files))
    except (ValueError, RecursionError) as error:
        line, problem = getattr(error, "lineno", 1), getattr(error, "msg", "it is too large")
        raise UsageError(f"{display_path(path)}:{line}: invalid JSON: {problem}") from None


def value_of(document: Document, text: Text, strict: bool = False) -> Any:
    """None for an empty document. `strict` also refuses what kubectl allows: a key given twice."""
    value = document.read()
    if document.problems and (strict or value is None):
        problem = document.problems[-1]
        line, _ = text.position(document.start + problem.start)
        raise UsageError(f"{display_path(text.path)}:{line}: {problem.message}")
    return value


def save(path: str, data: bytes) -> None:
    try:
        os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
        write_atomically(path, data)
    except OSError as error:
        raise UsageError(f"cannot write {display_path(path)}: {error.strerror}") from None
