"""Where the fields on ordinary lines are written, without the second parse that `spans` needs."""

from __future__ import annotations

from itertools import accumulate
from typing import Any

from kpreflight.source.lines import BlockHeader, line_of, without_comment
from kpreflight.source.paths import FieldPath
from kpreflight.source.shortcut import Rows, read_quickly


class Layout:
    def __init__(self, text: str) -> None:
        text = text.removesuffix("\n")
        self._lines = text.split("\n")
        self._lengths = [0, *accumulate(map(len, self._lines[:-1]))]
        self._rows: Rows = {}
        self._root = read_quickly(f"{text}\n", self._rows)

    def marked(self, path: FieldPath, on_key: bool) -> tuple[int, int] | None:
        """What `Span.marked` gives, or None if the path leads into what libyaml has read."""
        value, row, has_key = self._root, None, False
        for step in path:
            if (id(value), step) in self._rows:
                row, value, has_key = self._rows[id(value), step], value[step], type(step) is str
            elif type(value) in (dict, list) and value and self._first_row(value) is None:
                return None
            else:
                on_key = True
                break
        if type(value) is dict and not has_key:
            first = self._first_row(value)
            return None if first is None else self._key(first)
        return None if row is None else self._in_row(row, value, has_key, on_key)

    def _first_row(self, collection: Any) -> int | None:
        first = next(iter(collection), "") if type(collection) is dict else 0
        return self._rows.get((id(collection), first))

    def _in_row(self, row: int, value: Any, has_key: bool, on_key: bool) -> tuple[int, int] | None:
        line = self._lines[row].removesuffix("\r")
        *_, written, is_scalar, opens = line_of(line)
        is_nested = type(value) in (dict, list)
        if has_key and (on_key or is_nested or isinstance(written, BlockHeader)):
            return self._key(row)
        if opens or not is_scalar or written != value:
            return None
        after = line.index(": " if has_key else "-") + 1
        text = without_comment(line[after:])
        start = self._start(row) + line.index(text, after)
        return start, start + len(text)

    def _key(self, row: int) -> tuple[int, int]:
        line = self._lines[row].removesuffix("\r")
        level, item_level, *_ = line_of(line)
        start = self._start(row)
        return start + (item_level or level) // 2, start + f"{line} ".index(": ")

    def _start(self, row: int) -> int:
        return self._lengths[row] + len(self._lines) + row
