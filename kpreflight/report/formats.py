"""The report formats, each imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module

from kpreflight.engine.results import Report

# Each module has `render(report) -> str`. Those for a terminal also take `colour`.
FORMATS = {
    "text": "text",
    "concise": "concise",
    "json": "json_report",
    "sarif": "sarif",
    "github": "github",
    "gitlab": "gitlab",
    "junit": "junit",
    "markdown": "markdown",
}
_FOR_A_TERMINAL = ("text", "concise")


def render(name: str, report: Report, colour: bool = False) -> str:
    module = import_module(f"{__package__}.{FORMATS[name]}")
    return str(module.render(report, colour) if name in _FOR_A_TERMINAL else module.render(report))
