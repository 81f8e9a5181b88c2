"""A renderer's output."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from kpreflight.findings import Field, Finding, NotChecked
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Excerpt, Text, Texts
from kpreflight.units.stream import Located, Stream, Written


class RenderedStream(Stream):
    """`path` is the file that stands for the whole render. Subclasses supply `trace`."""

    def __init__(self, path: str, text: str, digest: str = "") -> None:
        super().__init__(path, text, strict=True)
        self.digest = digest

    @cached_property
    def output(self) -> Text:
        return Text(self.path, self.text or "")

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        """The source of a field of one document of the output."""
        raise NotImplementedError

    def excuse(self, finding: Finding, field: Field) -> NotChecked | None:
        """What is listed in place of a finding that the real deployment may well not have."""
        return None

    def written(self, texts: Texts, field: Field) -> Written | None:
        return None

    def locate(self, texts: Texts, field: Field, on_key: bool = False) -> Located:
        return self.trace(texts, *self.place_of(field), on_key)

    def place_of(self, field: Field) -> tuple[Document, FieldPath]:
        """In the output."""
        resource = field.resource
        return self.output.document(resource.start, resource.end), resource.prefix + field.path

    def locate_text(self, texts: Texts, start: int, end: int) -> Excerpt:
        document = next((d for d in self.output.documents if start < d.end), None)
        if document is None:
            return Excerpt(self.path)
        return self.trace_text(texts, document, start - document.start)

    def trace_text(self, texts: Texts, document: Document, offset: int) -> Excerpt:
        return self.trace(texts, document, _path_at(document, offset), False).excerpt


def _path_at(document: Document, offset: int) -> FieldPath:
    """The innermost field that starts at or before an offset."""
    span = document.spans
    path: list[str | int] = []
    while True:
        children: list[tuple[int, Any, Any]] = [
            *((key.start, key.key_name, value) for key, value in span.entries or ()),
            *((item.start, index, item) for index, item in enumerate(span.items or ())),
        ]
        before = [child for child in children if child[0] <= offset]
        if not before:
            return tuple(path)
        _, step, span = before[-1]
        path.append(step)
