"""SARIF 2.1.0, with the parts that GitHub code scanning shows."""

from __future__ import annotations

import os
import re
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from kpreflight import __version__
from kpreflight.engine.results import Diagnostic, Place, Report, TextFix
from kpreflight.report.common import checkout, fingerprints, path_in
from kpreflight.report.json_report import dumps
from kpreflight.report.summary import not_checked
from kpreflight.report.text import notes
from kpreflight.rules.pages import page, rule_ids

Json = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def render(report: Report) -> str:
    folder = checkout()
    indexes = {id: index for index, id in enumerate(sorted({f.rule for f in report.findings}))}
    results = [
        _result(finding, folder)
        | {"ruleIndex": indexes[finding.rule], "partialFingerprints": {"kpreflight/v1": digest}}
        for finding, digest in zip(report.findings, fingerprints(report, folder), strict=True)
    ]
    gaps = [{"level": "warning", "message": _text(not_checked(gap))} for gap in report.not_checked]
    driver = {"name": "kpreflight", "semanticVersion": __version__, "rules": [*map(_rule, indexes)]}
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {"executionSuccessful": not report.crashed, "toolExecutionNotifications": gaps}
        ],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(id: str) -> Json:
    if id not in rule_ids():  # A team's own rule has no page.
        text = {"text": f"The rule {id} of this repository."}
        return {"id": id, "shortDescription": text, "fullDescription": text, "help": text}
    rule = page(id)
    return {
        "id": id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.readable, "markdown": rule.readable},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": {"tags": ["kubernetes", id.partition("/")[0]]},
    }


def _result(finding: Diagnostic, folder: str) -> Json:
    lines = [finding.message, *(f"{name}: {note}" for name, note in notes(finding))]
    # Code scanning shows a related place only where the message links to it.
    links = [f"[{_escaped(each.message)}]({id})" for id, each in enumerate(finding.related, 1)]
    result: Json = {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join([*map(_unlinked, lines), *links])},
        "locations": [_location(finding.place, folder)],
        "relatedLocations": [
            {"id": id, "message": _text(message), **_location(place, folder)}
            for id, (place, message) in enumerate(finding.related, 1)
        ],
    }
    if finding.fix and not finding.fix.is_private:
        result["fixes"] = [_fix(finding.fix, folder)]
    return result


def _fix(fix: TextFix, folder: str) -> Json:
    replacements = [
        {"deletedRegion": _region(edit.place), "insertedContent": {"text": edit.text}}
        for edit in fix.edits
    ]
    change = {
        "artifactLocation": _artifact(fix.edits[0].place, folder),
        "replacements": replacements,
    }
    title = fix.title if fix.is_safe else f"{fix.title} (unsafe)"
    return {"description": _text(title), "artifactChanges": [change]}


def _text(text: str) -> Json:
    return {"text": _unlinked(text)}


def _unlinked(text: str) -> str:
    """Even plain text has links in SARIF: `[label](target)`."""
    return _escaped(text) if "](" in text else text


def _escaped(text: str) -> str:
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text)


def _location(place: Place, folder: str) -> Json:
    physical = {"artifactLocation": _artifact(place, folder), "region": _region(place)}
    return {"physicalLocation": physical}


def _artifact(place: Place, folder: str) -> Json:
    path = path_in(folder, place)
    return {"uri": PurePath(path).as_uri() if os.path.isabs(path) else quote(path)}


def _region(place: Place) -> Json:
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
