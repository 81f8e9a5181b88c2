"""Regular expressions from other people's files: Go's syntax, matched in linear time."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False


class PatternError(ValueError):
    @property
    def is_invalid(self) -> bool:
        """False when the pattern is only too large for RE2, so that Go may well take it."""
        return "too large" not in str(self)


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> Any:
    """Matches bytes, which spares RE2's wrapper from converting offsets."""
    try:
        return re2.compile(utf8(pattern), _OPTIONS)
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace")) from None


@lru_cache(maxsize=4096)
def is_found(pattern: str, text: str) -> bool:
    return compiled(pattern).search(utf8(text)) is not None


def pattern_fault(pattern: str) -> str | None:
    """Why Go would refuse the pattern."""
    try:
        compiled(pattern)
    except PatternError as error:
        return str(error) if error.is_invalid else None
    return None
