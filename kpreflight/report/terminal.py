"""Colour, and text that is safe to print."""

from __future__ import annotations

import os
from typing import TextIO

_CODES = {
    "error": "1;31",
    "warning": "1;33",
    "info": "1;36",
    "bold": "1",
    "faint": "34",
    "added": "32",
    "removed": "31",
}
# Controls and direction overrides, each shown as one character so that columns hold.
_HIDDEN = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_NOT_IN_XML = [*range(0xD800, 0xE000), 0xFFFE, 0xFFFF]
_VISIBLE = {**dict.fromkeys(_HIDDEN + _NOT_IN_XML, "\ufffd"), ord("\t"): " "}


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        stream.isatty() and os.environ.get("TERM") != "dumb"
    )


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if colour else text


def printable(text: str) -> str:
    if "##" in text:  # `##[` and `##vso[` are commands to a CI runner, anywhere in a line.
        text = text.replace("##[", "#\ufffd[").replace("##vso[", "#\ufffdvso[")
    return text if text.isprintable() else text.translate(_VISIBLE)
