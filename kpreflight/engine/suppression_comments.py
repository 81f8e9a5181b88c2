"""Reads `# kpreflight: ignore[...]` comments.

Blocks are told by indentation and not by parsing, so templates and broken files work too.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.source.texts import Excerpt, Text

# `/*` opens a comment in a chart's template.
COMMENT = (
    r"(?:(?<!\S)#|/\*)[ \t]*kpreflight:[ \t]*ignore(?:-(?P<scope>document|file))?"
    r"(?:[ \t]*\[(?P<names>[^\]\n]*)\])?"
)
_NO_CONTENT = r"\s*(?:#.*|---(?:\s.*)?|\{\{-?\s*/\*.*)?"
_CONTROL = r"\s*\{\{-?\s*(?:if|else|end|range|with|define|\$\w+\s*:?=)(?!\w).*\}\}\s*"


class Comment(NamedTuple):
    names: tuple[str, ...]
    excerpt: Excerpt
    lines: range  # Those that it covers.


def comments_in(text: Text) -> Iterator[Comment]:
    if "kpreflight:" not in text.content:
        return
    for match in re.finditer(COMMENT, text.content):
        line, _ = text.position(match.start())
        names = tuple(re.findall(r"[^\s,]+", match["names"] or ""))
        subject = _next_content(text, line)
        if match["scope"] == "file":
            lines = range(1, len(text.line_starts) + 1)
        elif match["scope"] == "document":
            lines = _document(text, line, subject)
        else:
            lines = range(line, _block_end(text, subject) + 1)
        yield Comment(names, Excerpt(text.path, *match.span()), lines)


def _next_content(text: Text, line: int) -> int:
    """The comment's own line, if it follows something there; else the line that it stands above."""
    for number in range(line, len(text.line_starts) + 1):
        if not _is_filler(text.line(number)):
            return number
    return line


def _is_filler(line: str) -> bool:
    return bool(re.fullmatch(_NO_CONTENT, line) or re.fullmatch(_CONTROL, line))


def _block_end(text: Text, first: int) -> int:
    head = text.line(first)
    indent, is_item = _indent(head), _is_item(head)
    last = first
    for number in range(first + 1, len(text.line_starts) + 1):
        line = text.line(number)
        if line.startswith("---"):
            break
        # A list may stand at the depth of its key.
        if _indent(line) > indent or (_indent(line) == indent and _is_item(line) and not is_item):
            last = number
        elif not (_is_filler(line) or line.lstrip().startswith("{{")):
            break
        elif _is_nested_output(line, indent):
            last = number
    return last


def _is_nested_output(line: str, indent: int) -> bool:
    """`{{ toYaml .Values.x | indent 8 }}` may stand at any depth."""
    depth = re.search(r"\bn?indent +(\d{1,3})\b", line)
    return depth is not None and int(depth[1]) > indent


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_item(line: str) -> bool:
    return line.lstrip()[:2].rstrip() == "-"


def _document(text: Text, line: int, subject: int) -> range:
    """A comment in a header above the first `---` speaks of the document that follows."""
    documents = text.documents

    def at(number: int) -> int:
        offset = text.line_starts[number - 1]
        return max(bisect_right(documents, offset, key=lambda each: each.start) - 1, 0)

    if not documents:
        return range(0)
    own = documents[at(line)]
    has_content = not all(map(_is_filler, own.text.splitlines()))
    chosen = (
        own if has_content and not text.line(line).startswith("---") else documents[at(subject)]
    )
    return range(text.position(chosen.start)[0], text.position(chosen.end - 1)[0] + 1)
