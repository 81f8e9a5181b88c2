"""Between the engine's paths and code points, and the client's URIs and code units."""

from __future__ import annotations

import os
from collections.abc import Iterable

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from kpreflight.cache import cache_folder, digest
from kpreflight.engine.results import Place
from kpreflight.lsp.buffer import Buffer
from kpreflight.source.files import Files
from kpreflight.source.texts import Text, Texts


def path_of(uri: str) -> str:
    """A buffer that is no file gets a path in a folder of its own, which never exists."""
    if path := to_fs_path(uri):
        return os.path.abspath(path)
    return cache_folder("unsaved", digest(uri)[:16], "untitled.yaml")


class Positions:
    """Valid until the next edit."""

    def __init__(self, codec: PositionCodec, buffers: Iterable[Buffer]) -> None:
        self._codec = codec
        self._open = {buffer.path: buffer for buffer in buffers}
        self._saved = Texts(Files())

    def text(self, path: str) -> Text:
        return self._open[path].text if path in self._open else self._saved[path]

    def uri(self, path: str) -> str:
        return self._open[path].uri if path in self._open else str(from_fs_path(path))

    def offset(self, text: Text, position: types.Position) -> int:
        if position.line >= len(text.line_starts):
            return len(text.content)
        start, end = text.line_range(position.line + 1)
        # The codec moves a position beyond the line to just before its last character.
        lines, within = [text.content[start:end] + "\n"], types.Position(0, position.character)
        return min(start + self._codec.position_from_client_units(lines, within).character, end)

    def between(self, text: Text, start: int, end: int) -> types.Range:
        return types.Range(*(self._position(text, *text.position(at)) for at in (start, end)))

    def range(self, place: Place) -> types.Range:
        text = self.text(place.file)
        start = self._position(text, place.line, place.column)
        return types.Range(start, self._position(text, place.end_line, place.end_column))

    def location(self, place: Place) -> types.Location:
        return types.Location(self.uri(place.file), self.range(place))

    def _position(self, text: Text, line: int, column: int) -> types.Position:
        before = text.line(line)[: column - 1]
        units = len(before) if before.isascii() else self._codec.client_num_units(before)
        return types.Position(line - 1, units)
