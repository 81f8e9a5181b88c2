"""A table for a job's summary or a pull request's comment."""

from __future__ import annotations

import re

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.findings import SEVERITIES
from kpreflight.report.common import checkout, path_in
from kpreflight.report.summary import not_checked, verdict
from kpreflight.report.terminal import printable

# GitHub drops a job summary that is larger than 1 MiB.
_MOST_ROWS = 200
_LONGEST_CELL = 1000


def render(report: Report) -> str:
    folder = checkout()
    lines = ["### kpreflight", "", verdict(report), ""]
    if report.findings:
        worst_first = sorted(report.findings, key=lambda each: SEVERITIES.index(each.severity))
        lines += ["| Severity | Place | Rule | Finding |", "|---|---|---|---|"]
        lines += [*(_row(finding, folder) for finding in worst_first[:_MOST_ROWS]), ""]
    if len(report.findings) > _MOST_ROWS:
        lines += [f"And {len(report.findings) - _MOST_ROWS} more.", ""]
    lines += [f"- {_literal(not_checked(gap))}" for gap in report.not_checked]
    return "\n".join(lines).rstrip() + "\n"


def _row(finding: Diagnostic, folder: str) -> str:
    place = f"{path_in(folder, finding.place)}:{finding.place.line}"
    message = f"{finding.message}; {finding.help}" if finding.help else finding.message
    cells = (_literal(text).replace("|", "\\|") for text in (place, finding.rule, message))
    return f"| {finding.severity} | {' | '.join(cells)} |"


def _literal(text: str) -> str:
    """Only code is safe: GitHub makes links and mentions even of escaped text."""
    text = printable(text[:_LONGEST_CELL])
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}"
