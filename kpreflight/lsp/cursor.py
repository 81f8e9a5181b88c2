"""Which field of which object the cursor is in."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.lsp.drafts import open_brackets, readable
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.spans import Span
from kpreflight.source.texts import Text

# Stands for the word that is being typed, so that the parser finds its place.
PLACEHOLDER = "kpreflight-cursor"
_WORD = r"""[^\s:,\[\]{}"'#]*"""


class Cursor(NamedTuple):
    resource: Resource  # Its data is as written, and its kind and version may be empty.
    path: FieldPath
    on_key: bool
    start: int  # The word's offsets in the text.
    end: int
    is_bare: bool = False  # Alone on its line or item, so it may yet become a key or a value.

    @property
    def node(self) -> Node:
        return self.resource.at(*self.path)


def written_at(text: Text, offset: int) -> Cursor | None:
    """The key or scalar under the cursor."""
    document = readable(_document_at(text, offset))
    return _cursor(document, offset - document.start)


def typed_at(text: Text, offset: int) -> Cursor | None:
    """The place of the word that is being typed, which may be empty."""
    line_start, line_end = text.line_range(text.position(offset)[0])
    before, after = text.content[line_start:offset], text.content[offset:line_end]
    start = offset - len(_word(before[::-1]))
    end = offset + len(_word(after))
    head, tail = text.content[line_start:start], text.content[end:line_end]
    if text.content[start:offset] in ("-", "--", "---"):
        return None
    document = _document_at(text, start)
    above = text.content[document.start : line_start] if document.start < line_start else ""
    below = text.content[line_end : document.end]
    is_alone = re.fullmatch(r"[ \t]*(- +)*", head) and not tail.strip()
    word = f"{PLACEHOLDER}: " if is_alone else PLACEHOLDER
    line, at = head + word + tail, len(above) + len(head)
    for closers in dict.fromkeys(("", open_brackets(line))):
        draft = Document(above + line + closers + below)
        if draft.read() is not None:
            break
    cursor = _cursor(readable(draft, at), at)
    if cursor is None or (cursor.path[-1] if cursor.on_key else cursor.node.raw) != PLACEHOLDER:
        return None
    is_bare = cursor.on_key and not re.match(r"""["']?\s*:""", tail)
    return cursor._replace(start=start, end=end, is_bare=is_bare)


def _word(text: str) -> str:
    match = re.match(_WORD, text)
    return match[0] if match else ""


def _document_at(text: Text, offset: int) -> Document:
    for document in text.documents:
        is_last_line = offset == document.end and not document.text.endswith("\n")
        if document.start <= offset < document.end or is_last_line:
            return document
    last = text.documents[-1] if text.documents else None
    return last if last and last.end == offset == len(text.content) else Document("", offset)


def _cursor(document: Document, offset: int) -> Cursor | None:
    value, found = document.read(), _scalar_at(document.spans, offset)
    if type(value) is not dict or found is None:
        return None
    path, on_key, span = found
    while path[0] == "items" and len(path) > 2 and str(value.get("kind")).endswith("List"):
        item = _as_resource(value).at(*path[:2]).mapping
        if not item:
            break
        value, path = item, path[2:]
    start, end = document.start + span.start, document.start + span.end
    return Cursor(_as_resource(value), path, on_key, start, end)


def _as_resource(value: dict[str, Any]) -> Resource:
    """Even one that has no `apiVersion` or `kind` yet."""
    identity = {key: value.get(key) for key in ("apiVersion", "kind")}
    resource = Resource(value | {k: v if type(v) is str else "" for k, v in identity.items()})
    for key in identity.keys() - value.keys():
        del resource.data[key]
    return resource


def _scalar_at(span: Span, offset: int) -> tuple[FieldPath, bool, Span] | None:
    path: FieldPath = ()
    while span.entries is not None or span.items is not None:
        children: list[tuple[str | int, Span]] = list(enumerate(span.items or ()))
        for key, value in span.entries or ():
            if key.start <= offset <= key.end:
                return (*path, key.key_name), True, key
            children.append((key.key_name, value))
        inside = [child for child in children if child[1].start <= offset <= child[1].end]
        if not inside:
            return None
        step, span = inside[-1]
        path = (*path, step)
    return (path, False, span) if path else None
