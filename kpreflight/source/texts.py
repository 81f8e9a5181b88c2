"""A file's text with its lines and documents, for turning offsets into places."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from kpreflight.source.documents import Document, cut
from kpreflight.source.files import Files


class Text:
    def __init__(self, path: str, content: str) -> None:
        self.path, self.content = path, content
        self._pieces: dict[tuple[int, int], Document] = {}

    @cached_property
    def line_starts(self) -> list[int]:
        # Not libyaml's lines: it also breaks at U+2028, and editors do not.
        breaks = r"\r\n?|\n" if "\r" in self.content else "\n"
        return [0, *map(re.Match.end, re.finditer(breaks, self.content))]

    @cached_property
    def documents(self) -> list[Document]:
        return list(cut(self.content))

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1. Columns count code points."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_range(self, line: int) -> tuple[int, int]:
        """The offsets of a line, without its line break."""
        starts = self.line_starts
        line = min(max(line, 1), len(starts))
        start, end = starts[line - 1], starts[line] if line < len(starts) else len(self.content)
        while end > start and self.content[end - 1] in "\r\n":
            end -= 1
        return start, end

    def line(self, line: int) -> str:
        start, end = self.line_range(line)
        return self.content[start:end]

    def document(self, start: int, end: int) -> Document:
        """The document between two offsets. Its spans are parsed once."""
        if (start, end) not in self._pieces:
            self._pieces[start, end] = Document(self.content[start:end], start)
        return self._pieces[start, end]


class Texts:
    """The texts that one run has needed positions in. An unreadable file is empty."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._texts: dict[str, Text] = {}

    def __getitem__(self, path: str) -> Text:
        if path not in self._texts:
            try:
                content = self.files.read(path)
            except OSError:
                content = ""
            self._texts[path] = Text(path, content)
        return self._texts[path]


class Excerpt(NamedTuple):
    """A stretch of a file, in offsets."""

    path: str
    start: int = 0
    end: int = 0
