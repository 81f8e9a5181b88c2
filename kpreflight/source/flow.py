"""Reads an ordinary `[a, {b: c}]` as the JSON that it is once its scalars are spelt as JSON."""

from __future__ import annotations

import json
import marshal
import re
from functools import lru_cache
from typing import Any

from kpreflight.source.scalars import UNUSUAL, is_printable, ordinary_scalar

_WORD = r"[^][{},\s:#?]+"
_TOKEN = (
    r"(?<![\s,\[{]),\s*[]}]"  # After a trailing comma.
    r"|[][{},]|(?<!\s):\s"
    r"""|"[^"\\\n]*"|'[^'\n]*'"""
    rf"|{_WORD}(?:[ :]{_WORD})*|\S"
)
# These keep it below the limits on nesting and on the length of a key.
MOST_BRACKETS, _LONGEST_TOKEN = 70, 1000
_NOT_JSON = "?"


@lru_cache(256)
def packed_flow(text: str) -> bytes | None:
    """The value for `marshal.loads`, so that each use gets its own. None unless it is ordinary."""
    if text in ("[]", "{}"):  # Not worth compiling the pattern for.
        return marshal.dumps(_decode(text))
    if text.count("[") + text.count("{") > MOST_BRACKETS:
        return None
    if "\n..." in text or "\n---" in text or not is_printable(text):
        return None
    try:
        return marshal.dumps(_decode(" ".join(map(_as_json, re.findall(_TOKEN, text)))))
    except ValueError:
        return None


@lru_cache(8192)
def _as_json(token: str) -> str:
    if token[0] in "[]{},":
        return token[-1]
    if token[1:].isspace():
        return ":"
    value = ordinary_scalar(token)
    is_unusual = value is UNUSUAL or value == "<<" or len(token) > _LONGEST_TOKEN
    return _NOT_JSON if is_unusual else json.dumps(value)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=_without_duplicates).decode
