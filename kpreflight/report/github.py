"""Workflow commands, which GitHub Actions shows as annotations on the changed lines."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.report.common import checkout, details, path_in
from kpreflight.report.summary import not_checked, verdict
from kpreflight.report.terminal import printable

_COMMANDS = {"error": "error", "warning": "warning", "info": "notice"}


def render(report: Report) -> str:
    folder = checkout()
    lines = [_annotation(finding, folder) for finding in report.findings]
    title = {"title": "kpreflight"}
    lines += [_command("notice", title, [not_checked(gap)]) for gap in report.not_checked]
    return "\n".join([*lines, verdict(report), ""])


def _annotation(finding: Diagnostic, folder: str) -> str:
    place, path = finding.place, path_in(folder, finding.place)
    properties = {
        "title": finding.rule,
        "file": path,
        "line": place.line,
        "endLine": place.end_line,
    }
    if place.line == place.end_line:  # GitHub drops columns that span lines.
        properties |= {"col": place.column, "endColumn": place.end_column}
    # The job's log shows only the message, so that names the place too.
    headline = f"{path}:{place.line}:{place.column}: {finding.message}"
    return _command(_COMMANDS[finding.severity], properties, [headline, *details(finding, folder)])


def _command(name: str, properties: Mapping[str, object], lines: Iterable[str]) -> str:
    pairs = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{name} {pairs}::{'%0A'.join(map(_data, lines))}"


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")
