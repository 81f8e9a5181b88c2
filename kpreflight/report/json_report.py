"""The JSON report, version 1. `schemas/report.schema.json` describes it."""

from __future__ import annotations

import json
from typing import Any

from kpreflight.engine.results import Diagnostic, Place, Report, TextFix


def dumps(value: object) -> str:
    # In a job's log, `##[` would be a command to the runner.
    return json.dumps(value).replace("##[", "#\\u0023[") + "\n"


def render(report: Report) -> str:
    summary = {
        "files": report.files,
        "resources": report.resources,
        **report.counts,
        "suppressed": report.suppressed,
        "baselined": report.baseline.hidden if report.baseline else 0,
        "not_checked": [gap._asdict() for gap in report.not_checked],
    }
    findings = [finding_as_json(finding) for finding in report.findings]
    return dumps({"version": 1, "findings": findings, "summary": summary})


def _place(place: Place) -> dict[str, Any]:
    return {
        "path": place.path,
        "line": place.line,
        "column": place.column,
        "end_line": place.end_line,
        "end_column": place.end_column,
    }


def _fix(fix: TextFix) -> dict[str, Any]:
    edits = [{**_place(edit.place), "text": edit.text} for edit in fix.edits]
    return {"title": fix.title, "safe": fix.is_safe, "edits": None if fix.is_private else edits}


def finding_as_json(finding: Diagnostic) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        **_place(finding.place),
        "field": finding.field,
        "resource": finding.resource,
        "related": [{**_place(place), "message": message} for place, message in finding.related],
        "help": finding.help,
        "fix": finding.fix and _fix(finding.fix),
        "units": finding.units,
    }
