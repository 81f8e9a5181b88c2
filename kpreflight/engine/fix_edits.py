"""Turns a rule's fix into text edits, and offers it only if they do exactly what it says."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from kpreflight.findings import Edit, Field, Fix
from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document, read_all
from kpreflight.source.edits import CannotEditError, Editor, Replacement
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Texts

# Proving a fix costs two parses of its document, which a huge List would pay for each finding.
_LARGEST_DOCUMENT = 200_000


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    parts, position = [], 0
    for start, end, new in sorted(replacements, key=lambda each: each[:2]):
        parts += [text[position:start], new]
        position = end
    return "".join([*parts, text[position:]])


def replacements_for(fix: Fix, resource: Resource, texts: Texts) -> tuple[str, list[Replacement]]:
    """The file, and the edits to it. Raises `CannotEditError`."""
    file, document, edits = _in_source(fix, resource, texts)
    if len(document.text) > _LARGEST_DOCUMENT:
        raise CannotEditError
    editor = Editor(document)
    replacements = [r for edit in edits for r in getattr(editor, edit.action)(*edit[1:])]
    try:
        (expected,) = read_all(document.text)
        for edit in edits:
            _apply(edit, expected, document)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise CannotEditError from None
    if read_all(replaced(document.text, replacements)) != [expected]:
        raise CannotEditError
    start = document.start
    return file, [Replacement(r.start + start, r.end + start, r.text) for r in replacements]


def _in_source(fix: Fix, resource: Resource, texts: Texts) -> tuple[str, Document, list[Edit]]:
    homes: set[tuple[str, Document]] = set()

    def written_path(path: FieldPath) -> FieldPath:
        written = resource.stream.written(texts, Field(resource, path))
        if written is None:
            raise CannotEditError
        homes.add((written.file, written.document))
        return written.path

    edits = [
        Edit(action, written_path(path), written_path(value) if action == "move" else value)
        for action, path, value in fix.edits
    ]
    if len(homes) != 1:
        raise CannotEditError
    return *homes.pop(), edits


def _apply(edit: Edit, root: Any, document: Document) -> None:
    """The edit's meaning, on plain data."""
    parent, key = _reach(root, edit.path[:-1]), edit.path[-1]
    if edit.action == "set":
        parent[key] = edit.value
    elif edit.action == "quote":
        span = document.spans.find(edit.path)
        parent[key] = span and span.text
    elif edit.action == "split":
        parent[key : int(key) + 1] = edit.value
    elif edit.action == "remove":
        del parent[key]
    else:
        is_move = edit.action == "move"
        home, name = (_reach(root, edit.value), key) if is_move else (parent, edit.value)
        if name in home:
            raise CannotEditError
        home[name] = parent.pop(key)


def _reach(value: Any, path: FieldPath) -> Any:
    for step in path:
        if isinstance(value, dict) and value.get(step) is None:
            value[step] = {}
        value = value[step]
    return value
