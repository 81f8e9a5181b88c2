"""The report formats, each imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module

from kpreflight.engine.results import Report

# Each module has `render(report, colour) -> str`.
FORMATS = {"text": "text", "concise": "concise", "json": "json_report"}


def render(name: str, report: Report, colour: bool = False) -> str:
    return str(import_module(f"{__package__}.{FORMATS[name]}").render(report, colour))
