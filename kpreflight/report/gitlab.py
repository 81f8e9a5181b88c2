"""GitLab's Code Quality report. It has no place for what was not checked."""

from __future__ import annotations

from kpreflight.engine.results import Report
from kpreflight.report.common import checkout, details, fingerprints, path_in
from kpreflight.report.json_report import dumps

_SEVERITIES = {"error": "critical", "warning": "major", "info": "info"}


def render(report: Report) -> str:
    folder = checkout()
    issues = [
        {
            "type": "issue",
            "check_name": finding.rule,
            "description": "; ".join([finding.message, *details(finding, folder)]),
            "categories": ["Bug Risk"],
            "severity": _SEVERITIES[finding.severity],
            "fingerprint": fingerprint,
            "location": {
                "path": path_in(folder, finding.place),
                "lines": {"begin": finding.place.line, "end": finding.place.end_line},
            },
        }
        for finding, fingerprint in zip(report.findings, fingerprints(report, folder), strict=True)
    ]
    return dumps(issues)
