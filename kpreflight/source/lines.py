"""What one line of YAML says by itself. Manifests repeat their lines, so each is read once."""

from __future__ import annotations

import sys
from functools import lru_cache
from typing import Any

from kpreflight.source.flow import MOST_BRACKETS, packed_flow
from kpreflight.source.problems import MAX_DEPTH
from kpreflight.source.scalars import UNUSUAL, ordinary_scalar

# A line is a plain tuple, which unpacks fastest:
#   level       twice its column, and one more for a dash: a list may start in its key's column
#   item_level  the level of the key that follows a dash, else 0
#   key         None for an item of a list
#   value
#   is_scalar   if not, `value` is a packed collection, or one of the things below, or `UNUSUAL`
#   opens       the key, or -1 for an item, if the value may follow on deeper lines
Line = tuple[int, int, str | None, Any, bool, str | int | None]

BLANK = -2  # The level of an empty line or a comment.
NEITHER = object()  # The value of a line that is no entry and no item.


class BlockHeader(str):
    """`|` or `|-`."""


class FlowStart(str):
    """The first line of a `[...]` or `{...}` that may go on below."""


# A column can hold two levels: a list, and the mapping around it.
_DEEPEST_COLUMN = (MAX_DEPTH - MOST_BRACKETS) // 2 - 1
_LONGEST_KEY = 200  # Well below libyaml's limit.


@lru_cache(32768)
def line_of(text: str) -> Line:
    head, colon, written = f"{text} ".partition(": ")
    entry = _entry(head) if colon and len(head) <= _DEEPEST_COLUMN + _LONGEST_KEY else None
    if entry:
        level, item_level, key = entry
    else:
        written = text.lstrip(" ")
        level, item_level, key = 2 * (len(text) - len(written)), 0, None
        if written[:1] in ("", "#") and written.isprintable():
            return BLANK, 0, None, None, False, None
        if written[:2] not in ("-", "- ") or level > 2 * _DEEPEST_COLUMN:
            return level, 0, None, NEITHER, False, None
        level, written = level + 1, written[1:]
    if not written.isprintable():
        return level, item_level, key, UNUSUAL, False, None
    written = without_comment(written) if "#" in written else written.strip()
    if not written:
        return level, item_level, key, None, True, key or -1
    value = ordinary_scalar(written)
    if value is not UNUSUAL:
        return level, item_level, key, value, True, None
    return level, item_level, key, _other_value(written), False, None


def _other_value(written: str) -> object:
    if written[0] not in "[{":
        return BlockHeader(written) if written in ("|", "|-") else UNUSUAL
    return (written[-1] in "]}" and packed_flow(written)) or FlowStart(written)


@lru_cache(4096)
def _entry(head: str) -> tuple[int, int, str] | None:
    """The level, the item's level and the key, from what precedes a colon."""
    content = head.lstrip(" ")
    written = content.removeprefix("- ").lstrip(" ")
    level, key_column = 2 * (len(head) - len(content)), len(head) - len(written)
    key = _key(written)
    if key is UNUSUAL or key_column > _DEEPEST_COLUMN:
        return None
    return (level, 0, key) if written == content else (level + 1, 2 * key_column, key)


def without_comment(written: str) -> str:
    """A `#` within quotes leaves them open, which makes the value unusual."""
    return f" {written}".partition(" #")[0].strip()


def _key(written: str) -> Any:
    is_one_word = 0 < len(written) <= _LONGEST_KEY and written.isprintable() and " " not in written
    key = ordinary_scalar(written) if is_one_word else UNUSUAL
    return sys.intern(key) if type(key) is str and key not in ("", "<<") else UNUSUAL
