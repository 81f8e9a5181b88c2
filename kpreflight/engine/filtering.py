"""The severities and exceptions that the configuration sets, for all paths or for some."""

from __future__ import annotations

from kpreflight.engine.results import Diagnostic
from kpreflight.rules.selection import names_of
from kpreflight.settings import Settings, Table
from kpreflight.source.globs import Globs


class Overrides:
    def __init__(self, settings: Settings) -> None:
        self._everywhere: Table = {"severity": settings.severity}
        self._by_path = [(Globs(settings.root, e["paths"]), e) for e in settings.overrides]

    def applied_to(self, finding: Diagnostic) -> Diagnostic | None:
        """None if the rule is ignored for the finding's file."""
        if not (self._by_path or self._everywhere["severity"]):
            return finding
        names, file = names_of(finding.rule), finding.place.file
        entries = [self._everywhere, *(entry for globs, entry in self._by_path if file in globs)]
        if any(name in entry.get("ignore", ()) for entry in entries for name in names):
            return None
        tables = (entry.get("severity", {}) for entry in reversed(entries))
        chosen = (table[name] for table in tables for name in names if name in table)
        return finding._replace(severity=next(chosen, finding.severity))
