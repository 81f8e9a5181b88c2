"""Findings with their source lines."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.engine.results import Diagnostic, Place, Report
from kpreflight.report.concise import headline, summary
from kpreflight.report.terminal import paint, printable
from kpreflight.wording import listed

_WIDEST_LINE = 160
_MARGIN = 40  # What is kept of a longer line before the mark.


def render(report: Report, colour: bool) -> str:
    lines = [line for finding in report.findings for line in _block(finding, colour)]
    return "\n".join([*lines, *summary(report, colour), ""])


def notes(finding: Diagnostic) -> list[tuple[str, str]]:
    named = {
        "in": ", ".join(filter(None, (finding.resource, finding.field))),
        "through": listed(finding.units),
        "help": finding.help,
    }
    if fix := finding.fix:
        named["fix" if fix.is_safe else "fix (unsafe)"] = fix.title
        if fix.title == finding.help:
            del named["help"]
    return [(name, note) for name, note in named.items() if note]


def _block(finding: Diagnostic, colour: bool) -> Iterator[str]:
    yield headline(finding, colour)
    width = len(str(max(p.line for p in (finding.place, *(r.place for r in finding.related)))))
    yield from _snippet(finding.place, width, "^", "", finding.severity, colour)
    current = finding.place.path
    for place, message in finding.related:
        if place.path != current or not place.source:
            current = place.path
            label = "" if place.source else f": {message}"
            yield printable(f"{'':{width}}--> {place.path}:{place.line}:{place.column}{label}")
        yield from _snippet(place, width, "-", message, "faint", colour)
    for name, note in notes(finding):
        yield f"{'':{width}} {paint('=', 'faint', colour)} {name}: {printable(note)}"
    yield ""


def _snippet(
    place: Place, width: int, mark: str, label: str, style: str, colour: bool
) -> Iterator[str]:
    if not place.source:
        return
    start = place.column - 1
    end = place.end_column - 1 if place.end_line == place.line else len(place.source)
    skipped = 0 if start < _WIDEST_LINE - _MARGIN else start - _MARGIN
    shown = printable(place.source[skipped : skipped + _WIDEST_LINE])
    before, marked = shown[: start - skipped], shown[start - skipped : end - skipped]
    underline = f"{mark * max(_cells(marked), 1)} {printable(label)}".rstrip()
    yield f"{paint(f'{place.line:{width}} |', 'faint', colour)} {shown}"
    gutter = paint(f"{'':{width}} |", "faint", colour)
    yield f"{gutter} {'':{_cells(before)}}{paint(underline, style, colour)}"


def _cells(text: str) -> int:
    """The width on a terminal."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(c) else 2 if east_asian_width(c) in "WF" else 1 for c in text)
