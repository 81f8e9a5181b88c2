"""Findings as the protocol's diagnostics."""

from __future__ import annotations

from lsprotocol import types
from pygls.uris import from_fs_path

from kpreflight.engine.results import Diagnostic
from kpreflight.findings import ERROR, INFO, WARNING
from kpreflight.lsp.positions import Positions
from kpreflight.rules.pages import page_path, rule_ids
from kpreflight.wording import listed

SOURCE = "kpreflight"
_SEVERITIES = {
    ERROR: types.DiagnosticSeverity.Error,
    WARNING: types.DiagnosticSeverity.Warning,
    INFO: types.DiagnosticSeverity.Information,
}


def to_protocol(finding: Diagnostic, positions: Positions) -> types.Diagnostic:
    lines = [finding.message]
    if finding.help:
        lines.append(f"help: {finding.help}")
    if len(finding.units) > 1:
        lines.append(f"reaches: {listed(finding.units)}")
    related = [
        types.DiagnosticRelatedInformation(positions.location(place), message)
        for place, message in finding.related
    ]
    page = from_fs_path(page_path(finding.rule)) if finding.rule in rule_ids() else None
    return types.Diagnostic(
        positions.range(finding.place),
        "\n".join(lines),
        _SEVERITIES[finding.severity],
        code=finding.rule,
        code_description=types.CodeDescription(page) if page else None,
        source=SOURCE,
        related_information=related or None,
    )
