"""What one line of YAML says by itself. Manifests repeat their lines, so each is read once."""

from __future__ import annotations

import re
import sys
from functools import lru_cache
from typing import Any

from kpreflight.source.scalars import WORDS, NotFiniteError, resolve

# A line is a plain tuple, which unpacks fastest:
#   level       twice its column, and one more for a dash: a list may start in its key's column
#   item_level  the level of the key that follows a dash, else 0
#   key         None for an item of a list
#   value
#   is_scalar   if not, `value` is a collection to copy, a `BlockHeader`, or `UNUSUAL`
#   opens       the key, or -1 for an item, if the value may follow on deeper lines
Line = tuple[int, int, str | None, Any, bool, str | int | None]

BLANK = -2  # The level of an empty line or a comment.
UNUSUAL = object()  # A value that is left to libyaml.
NEITHER = object()  # The value of a line that is no entry and no item.


class BlockHeader(str):
    """`|` or `|-`."""


_NOT_PLAIN_AT_START = frozenset("?:,[]{}#&*!|>'\"%@` ")
# These keep a line below the limits on nesting and on the length of a key.
_DEEPEST_COLUMN, _LONGEST_KEY = 120, 200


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
    value = _scalar(written)
    if value is not UNUSUAL:
        return level, item_level, key, value, True, None
    value = BlockHeader(written) if written in ("|", "|-") else _flat_collection(written)
    return level, item_level, key, value, False, None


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
    key = _scalar(written) if is_one_word else UNUSUAL
    return sys.intern(key) if type(key) is str and key not in ("", "<<") else UNUSUAL


def _scalar(written: str) -> Any:
    first = written[0]
    if first in _NOT_PLAIN_AT_START:
        inner = written[1:-1]
        is_quoted = first in "\"'" and first == written[-1] and first != written
        return inner if is_quoted and first not in inner and "\\" not in inner else UNUSUAL
    if ": " in written or written[-1] == ":" or (first == "-" and written[:2] in ("-", "- ")):
        return UNUSUAL
    if first.isalpha():
        return WORDS.get(written, written)
    try:
        return resolve(written)
    except NotFiniteError:
        return UNUSUAL


def _flat_collection(written: str) -> Any:
    """`[a, "b"]` or `{a: b}`."""
    brackets, inner = written[0] + written[-1], written[1:-1].strip()
    if brackets not in ("[]", "{}") or re.search(r"[][{}?]|:(?! )", inner):
        return UNUSUAL
    parts = [part.strip() for part in inner.split(",")] if inner else []
    if brackets == "[]":
        items = [_scalar(part) if part else UNUSUAL for part in parts]
        return UNUSUAL if UNUSUAL in items else items
    pairs = [re.fullmatch(r"(\S+): +(.+)", part) for part in parts]
    entries = {_key(pair[1]): _scalar(pair[2]) for pair in pairs if pair}
    is_plain = len(entries) == len(parts) and UNUSUAL not in (*entries, *entries.values())
    return entries if is_plain else UNUSUAL
