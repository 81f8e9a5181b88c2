"""Reads documents that are half typed or templated. Every offset stays as it is in the text."""

from __future__ import annotations

import re

from kpreflight.source.documents import Document
from kpreflight.source.texts import Text

_MOST_BROKEN_LINES = 12
_ACTION = r"\{\{(?:(?!\}\}|\{\{).)*\}\}"


def readable(document: Document, keep: int = -1) -> Document:
    """The document without the lines that break it. The line at offset `keep` is never dropped."""
    text = Text("", _without_actions(document.text))
    kept_line = text.position(keep)[0] if keep >= 0 else None
    for _ in range(_MOST_BROKEN_LINES):
        attempt = Document(text.content, document.start)
        if attempt.read() is not None or not attempt.problems:
            break
        culprit = _culprit(text, text.position(attempt.problems[-1].start)[0], kept_line)
        if culprit is None:
            break
        start, end = text.line_range(culprit)
        text = Text("", text.content[:start] + " " * (end - start) + text.content[end:])
    return attempt


def _without_actions(text: str) -> str:
    """A template action on a line of its own becomes blank, and one in a value a plain word."""

    def blank(match: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", match[0])

    text = re.sub(rf"(?ms)^[ \t]*(?:{_ACTION}[ \t]*)+(?=\r?$)", blank, text)
    return re.sub(_ACTION, lambda match: "_" * len(match[0]), text)


def _culprit(text: Text, line: int, kept_line: int | None) -> int | None:
    """The parser notices an open bracket only on a later line."""
    filled = (n for n in range(line, 0, -1) if n != kept_line and text.line(n).strip())
    nearest, above = next(filled, None), next(filled, None)
    is_noticed_late = nearest == line and above is not None and open_brackets(text.line(above))
    return above if is_noticed_late else nearest


def open_brackets(line: str) -> str:
    """What would close the brackets and the quote that a line leaves open."""
    closers = ""
    for token in re.findall(r"""(?<![^\s\[{,:])(?:"[^"]*"?|'[^']*'?|#.*)|[\[\]{}]""", line):
        if token in ("[", "{"):
            closers = ("]" if token == "[" else "}") + closers
        elif token in ("]", "}"):
            closers = closers[1:]
        elif token[0] != "#" and token.count(token[0]) == 1:
            closers = token[0] + closers
    return closers
