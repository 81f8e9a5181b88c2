"""One line for each finding, then the summary."""

from __future__ import annotations

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.report.summary import next_steps, not_checked, verdict
from kpreflight.report.terminal import paint, printable


def headline(finding: Diagnostic, colour: bool) -> str:
    place = finding.place
    # At the start of a line, `::` would be a command to a GitHub runner.
    path = f"./{place.path}" if place.path.lstrip().startswith(":") else place.path
    where = paint(printable(f"{path}:{place.line}:{place.column}:"), "bold", colour)
    rule = paint(printable(f"{finding.severity}[{finding.rule}]"), finding.severity, colour)
    return f"{where} {rule} {printable(finding.message)}"


def summary(report: Report, colour: bool) -> list[str]:
    gaps = [printable(not_checked(gap)) for gap in report.not_checked]
    return [*gaps, " ".join([paint(verdict(report), "bold", colour), *next_steps(report)])]


def render(report: Report, colour: bool) -> str:
    findings = (headline(finding, colour) for finding in report.findings)
    return "\n".join([*findings, *summary(report, colour), ""])
