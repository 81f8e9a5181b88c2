"""What an unquoted scalar means to kubectl: neither YAML 1.1 nor 1.2."""

from __future__ import annotations

import re
from typing import Any

WORDS: dict[str, Any] = {
    **dict.fromkeys(
        ("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True
    ),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE"), False),
    **dict.fromkeys(("off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
_NOT_FINITE = frozenset(
    [sign + word for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")]
    + [".nan", ".NaN", ".NAN"]
)
_NUMBER_STARTS = frozenset("0123456789+-.")
_INTEGER = r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]{0,20})"
_FLOAT = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_INT64 = 2**63
_PRINTABLE_ASCII = bytes([ord("\n"), *range(ord(" "), ord("~") + 1)])
_NOT_PLAIN_AT_START = frozenset("?:,[]{}#&*!|>'\"%@` ")
UNUSUAL = object()  # A value that is left to libyaml.


class NotFiniteError(ValueError):
    """JSON cannot hold the value, so kubectl refuses the document."""


def resolve(text: str) -> Any:
    if text in WORDS:
        return WORDS[text]
    if text[0] not in _NUMBER_STARTS:
        return text
    if text.isascii() and text.isdigit() and text[0] != "0" and len(text) < 19:
        return int(text)
    if text in _NOT_FINITE:
        raise NotFiniteError(text)
    digits = text if text[0] == "." else text.replace("_", "")
    if digits.strip("0123456789abcdefABCDEFxXoO+-.") or digits.count(".") > 1:
        return text
    if match := re.fullmatch(_INTEGER, digits):
        number = int(digits, 8 if match[1] else 0)
        if -_INT64 <= number < 2 * _INT64:
            return number if number < _INT64 else float(number)
    if re.fullmatch(_FLOAT, digits) and abs(float(digits)) != float("inf"):
        return whole_as_int(digits)
    return text


def ordinary_scalar(written: str) -> Any:
    """The value of a plain scalar, or of a quoted one without escapes; else `UNUSUAL`."""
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


def is_printable(text: str) -> bool:
    """Line feeds aside. Such a text means the same to every reader."""
    if text.isascii():  # Several times faster.
        return not text.encode().translate(None, _PRINTABLE_ASCII)
    return text.replace("\n", "").isprintable()


def whole_as_int(text: str) -> int | float:
    """`80.0` reaches the API server as `80`."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < _INT64 else number


def key_text(value: object) -> str:
    """The JSON key that kubectl makes of a YAML key."""
    return str(value).lower() if isinstance(value, bool) else str(value)
