"""An open file, and the findings to show for its newest text."""

from __future__ import annotations

from kpreflight.engine.results import Diagnostic
from kpreflight.lsp.carrying import Carrier
from kpreflight.lsp.own_findings import Context, OwnChecker
from kpreflight.source.texts import Text


class Buffer:
    def __init__(self, uri: str, path: str, content: str, version: int) -> None:
        self.uri, self.path, self.version = uri, path, version
        self.text = Text(path, content)
        self.project = ""
        self._checker: OwnChecker | None = None
        # The text that was last analysed, and the verdict on it.
        self._analysed = Text(path, "")
        self._verdict: list[Diagnostic] = []

    @property
    def context(self) -> Context | None:
        """None while the configuration cannot be read."""
        return self._checker.context if self._checker else None

    @context.setter
    def context(self, context: Context | None) -> None:
        if context != self.context:
            self._checker = OwnChecker(self.path, context) if context else None

    @property
    def is_analysed(self) -> bool:
        return self._analysed.content == self.text.content

    def edit(self, content: str, version: int) -> None:
        self.text, self.version = Text(self.path, content), version

    def settle(self, text: Text, verdict: list[Diagnostic]) -> None:
        self._analysed, self._verdict = text, verdict

    def findings(self, with_fixes: bool = False) -> list[Diagnostic]:
        """The last verdict, corrected by what the edits since have done to the text's own findings.

        So a finding that needs other files stays until its place is edited, and one that those
        files overruled does not come back with each keystroke.
        """
        if self.is_analysed:
            return self._verdict
        carrier = Carrier(self._analysed, self.text)
        carried = carrier.carry(self._verdict)
        verdict = {_identity(d): d for d in carried}
        before = {_identity(d) for d in carrier.carry(self._own(self._analysed))}
        own = [
            d._replace(units=verdict.get(_identity(d), d).units)
            for d in self._own(self.text, with_fixes)
            if _identity(d) in verdict or _identity(d) not in before
        ]
        superseded = before.union(map(_identity, own))
        kept = [d for d in carried if _identity(d) not in superseded]
        return sorted(own + kept, key=_identity)

    def _own(self, text: Text, with_fixes: bool = False) -> list[Diagnostic]:
        return self._checker.findings(text.content, with_fixes) if self._checker else []


def _identity(diagnostic: Diagnostic) -> tuple[int, int, str]:
    return diagnostic.place.line, diagnostic.place.column, diagnostic.rule
