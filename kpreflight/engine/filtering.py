"""The severities and exceptions that the configuration sets, for all paths or for some."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kpreflight.engine.results import Diagnostic
from kpreflight.rules.selection import names_of
from kpreflight.settings import Settings, Table
from kpreflight.source.walk import Globs


def as_configured(findings: Iterable[Diagnostic], settings: Settings) -> Iterator[Diagnostic]:
    overrides = [(Globs(settings.root, entry["paths"]), entry) for entry in settings.overrides]
    everywhere: Table = {"severity": settings.severity}
    for finding in findings:
        names = names_of(finding.rule)
        entries = [everywhere, *(e for globs, e in overrides if finding.place.file in globs)]
        if any(name in entry.get("ignore", ()) for entry in entries for name in names):
            continue
        tables = (entry.get("severity", {}) for entry in reversed(entries))
        chosen = (table[name] for table in tables for name in names if name in table)
        yield finding._replace(severity=next(chosen, finding.severity))
