"""A setting that steers a render, and where it is written."""

from __future__ import annotations

from typing import NamedTuple

from kpreflight.findings import Field
from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Excerpt, Text, Texts
from kpreflight.units.stream import Written


class Entry(NamedTuple):
    """A field of a settings file, or of a deployer that may itself be rendered."""

    home: str | Resource
    path: FieldPath = ()

    def at(self, *steps: str | int) -> Entry:
        return Entry(self.home, self.path + steps)

    @property
    def file(self) -> str | None:
        return self.home if isinstance(self.home, str) else None

    def excerpt(self, texts: Texts, on_key: bool = False) -> Excerpt:
        if isinstance(self.home, Resource):
            return self.home.stream.locate(texts, Field(self.home, self.path), on_key).excerpt
        filled = (each for each in texts[self.home].documents if each.read() is not None)
        return Written(self.home, next(filled, Document("")), self.path).excerpt(on_key)

    def inner_excerpt(self, texts: Texts, embedded: str, start: int, end: int) -> Excerpt:
        """A stretch of the YAML text that the field holds, if it is written as a block."""
        outer = self.excerpt(texts)
        text, inner = texts[outer.path], Text("", embedded)
        line, _ = inner.position(start)
        outer_line = text.position(outer.start)[0] + line
        if not text.line(outer_line).endswith(inner.line(line)):
            return outer
        line_end = inner.line_range(line)[1]
        shift = text.line_range(outer_line)[1] - line_end
        return Excerpt(outer.path, start + shift, min(end, line_end) + shift)


def line_excerpt(texts: Texts, path: str, line: int) -> Excerpt:
    """A line without its indentation."""
    text = texts[path]
    _, end = text.line_range(line)
    return Excerpt(path, end - len(text.line(line).lstrip()), end)
