"""One line for each finding, then the summary."""

from __future__ import annotations

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.report.terminal import paint, printable
from kpreflight.wording import counted, listed


def headline(finding: Diagnostic, colour: bool) -> str:
    place = finding.place
    where = paint(printable(f"{place.path}:{place.line}:{place.column}:"), "bold", colour)
    rule = paint(f"{finding.severity}[{finding.rule}]", finding.severity, colour)
    return f"{where} {rule} {printable(finding.message)}"


def summary(report: Report) -> list[str]:
    lines = []
    for gap in report.not_checked:
        lines.append(f"Not checked: {gap.reason} ({listed(gap.items, most=3)})")
        lines[-1] += f"; {gap.help}" if gap.help else ""
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    found = ", ".join(counted(n, nouns[level]) for level, n in report.counts.items() if n)
    scope = f"{counted(report.resources, 'object')} from {counted(report.files, 'file')}"
    more = " Details: kpreflight explain <rule>" if found else ""
    return [*map(printable, lines), f"{found or 'No findings'} in {scope}.{more}"]


def render(report: Report, colour: bool) -> str:
    return "\n".join([*(headline(f, colour) for f in report.findings), *summary(report), ""])
