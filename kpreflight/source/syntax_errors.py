"""Turns libyaml's complaints into a place, a cause and a remedy."""

from __future__ import annotations

import re

from yaml import MarkedYAMLError

from kpreflight.source.problems import TOO_DEEP, Problem

FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
_INDENT = "check the indentation of this line and the one above"
_ADVICE = {
    "mapping values are not allowed": f"quote a value that holds `: `, or {_INDENT}",
    "did not find expected key": _INDENT,
    "did not find expected '-'": _INDENT,
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "cannot start any token": "quote a value that starts with `@`, `%` or a backtick",
    "unknown escape": "use single quotes, in which a backslash is plain text",
    "unexpected end of stream": "close the quote",
    "did not find expected ','": "close the bracket, or add the missing comma",
}
# The parser notices these only further down; the fault is where the construct began.
_AT_CONTEXT = ("could not find expected ':'", "unexpected end of stream")


def explain_syntax_error(text: str, error: MarkedYAMLError) -> Problem:
    complaint = error.problem or "cannot be parsed"
    mark = error.problem_mark
    at_end = mark is not None and mark.index >= len(text)
    if at_end or any(part in complaint for part in _AT_CONTEXT):
        mark = error.context_mark or mark
    start = min(mark.index if mark else 0, len(text.rstrip()))
    if "nesting depth" in complaint:
        return Problem("yaml/limit", start, start + 1, TOO_DEEP)
    if text[start : start + 1] == "\t" or "tab character" in complaint:
        message = "a tab cannot indent YAML"
        return Problem("yaml/syntax", start, start + 1, message, "indent with spaces")
    advice = next((advice for part, advice in _ADVICE.items() if part in complaint), None)
    return Problem("yaml/syntax", start, start + 1, f"invalid YAML: {complaint}", advice)


def forbidden_character(text: str) -> Problem:
    match = re.search(FORBIDDEN, text)
    start = match.start() if match else 0
    message = f"YAML does not allow the control character U+{ord(text[start]):04X}"
    return Problem("yaml/syntax", start, start + 1, message, "remove it, or escape it in quotes")
