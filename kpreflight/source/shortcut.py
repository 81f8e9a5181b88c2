"""Nests ordinary lines by their indentation, several times faster than libyaml's events.

Any other entry goes to `builder`, and so does the whole document at the first doubt. So only the
builder ever reports a fault, and a property test holds this module to it.
"""

from __future__ import annotations

import marshal
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from operator import length_hint
from typing import Any

from kpreflight.source.flow import packed_flow
from kpreflight.source.lines import BLANK, NEITHER, BlockHeader, FlowStart, line_of
from kpreflight.source.problems import Problem, UnreadableError
from kpreflight.source.scalars import is_printable

# The line of each entry, with -1 for the last, by its collection's `id` and its key or index.
Rows = dict[tuple[int, str | int], int]

_LONGEST_REMEMBERED, _LONG_LINE = 2000, 10_000
_OTHER_BREAKS = r"[\r\x85\u2028\u2029\ufeff]"  # To libyaml, these end or start a line.


class _DoubtError(Exception):
    pass


def read_quickly(text: str, rows: Rows | None = None) -> Any:
    """The document's value, or None to decline. `text` ends with a line break."""
    lines = (text.replace("\r\n", "\n") if "\r" in text else text).split("\n")
    lines.pop()
    if len(text) > _LONG_LINE and max(map(len, lines)) > _LONG_LINE:
        return None  # Remembered, the edits of such a line would fill an editor's memory.
    if text[0] == "{" and rows is None:
        packed = packed_flow("\n".join(lines))
        return packed and marshal.loads(packed)
    try:
        return _nest(lines, rows)
    except _DoubtError:
        return None


def _nest(lines: list[str], rows: Rows | None) -> Any:
    """One loop with no call for an ordinary line, as most of the reading time is spent here."""
    top: list[Any] = [None]
    holder: Any = top
    depth = BLANK + 1  # The level of the holder's entries.
    open_key: str | int | None = 0  # Where in the holder deeper lines go.
    outer: list[tuple[int, Any]] = []  # The depths and holders to return to.
    unread = iter(lines)
    for level, item_level, key, written, is_scalar, opens in map(line_of, unread):
        if level != depth:
            if level < depth:
                if level == BLANK:
                    continue
                while level < depth:
                    depth, holder = outer.pop()
                if level != depth:
                    raise _DoubtError
            elif open_key is not None and written is not NEITHER:
                outer.append((depth, holder))
                inner: Any = [] if level % 2 else {}
                holder[open_key] = inner
                depth, holder = level, inner
            else:
                _continue_entry(lines, unread, holder, depth, len(outer))
                open_key = None
                continue
        if item_level:
            if rows is not None:
                rows[id(holder), len(holder)] = ~length_hint(unread)
            outer.append((depth, holder))
            inner = {}
            holder.append(inner)
            depth, holder = item_level, inner
        if rows is not None:
            rows[id(holder), key or len(holder)] = ~length_hint(unread)
        value = written if is_scalar else _compound(written, lines, unread, depth, len(outer))
        if key is None:
            holder.append(value)
        elif key in holder:
            raise _DoubtError
        else:
            holder[key] = value
        open_key = opens
    return top[0]


def _compound(value: Any, lines: list[str], unread: Iterator[str], level: int, depth: int) -> Any:
    if type(value) is bytes:
        return marshal.loads(value)
    if value is NEITHER:
        raise _DoubtError
    first = _last_row(lines, unread)
    entry = _take_entry(lines, first, unread, level)
    if isinstance(value, BlockHeader) and (text := _literal(value, entry[1:])):
        return text
    if isinstance(value, FlowStart) and (packed := packed_flow("\n".join([value, *entry[1:]]))):
        return marshal.loads(packed)
    return _from_libyaml(entry, level, depth)


def _continue_entry(
    lines: list[str], unread: Iterator[str], holder: Any, level: int, depth: int
) -> None:
    """The last line belongs to the value on the line before, so read that again."""
    first = _last_row(lines, unread) - 1
    if level < 0 or not _lies_within(lines[first + 1], level):
        raise _DoubtError
    own_level, item_level, key, *_ = line_of(lines[first])
    if level != (item_level or own_level):
        raise _DoubtError
    holder[key or -1] = _from_libyaml(_take_entry(lines, first, unread, level), level, depth)


def _last_row(lines: list[str], unread: Iterator[str]) -> int:
    """Counting every line on the way would cost more."""
    return len(lines) - length_hint(unread) - 1


def _lies_within(line: str, level: int) -> bool:
    return not line[: level // 2 + 1].strip(" ")


def _take_entry(lines: list[str], first: int, unread: Iterator[str], level: int) -> list[str]:
    """A line with the deeper ones below it, which are taken from `unread`."""
    start = end = _last_row(lines, unread) + 1
    indent = " " * (level // 2 + 1)
    while end < len(lines) and (lines[end].startswith(indent) or _lies_within(lines[end], level)):
        end += 1
    return lines[first:start] + list(islice(unread, end - start))


def _literal(header: str, lines: list[str]) -> str | None:
    """The text of a `|` block, unless its indentation or its characters are unusual."""
    text = "\n" + "\n".join(lines)
    if not (lines and lines[0].strip() and is_printable(text)):
        return None
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    if text.count(f"\n{indent}") != len(lines) - lines.count(""):
        return None
    return text.replace(f"\n{indent}", "\n")[1:].rstrip("\n") + ("\n" if header == "|" else "")


def _from_libyaml(entry: list[str], level: int, depth: int) -> Any:
    column = level // 2
    text = "\n".join([" " * column + entry[0][column:], *entry[1:], ""])
    read = _packed if len(text) <= _LONGEST_REMEMBERED else _packed.__wrapped__
    return marshal.loads(read(text, depth))


@lru_cache(2000)
def _packed(entry: str, depth: int) -> bytes:
    from kpreflight.source.builder import build

    # The limit on aliases is one for the whole document.
    if re.search(_OTHER_BREAKS, entry) or ("&" in entry and re.search(r"\*[\w-]", entry)):
        raise _DoubtError
    problems: list[Problem] = []
    try:
        holder = build(entry, problems, depth - 1)
    except UnreadableError:
        raise _DoubtError from None
    (value,) = holder.values() if type(holder) is dict else holder
    if problems:
        raise _DoubtError
    return marshal.dumps(value)
