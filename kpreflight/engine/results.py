"""What a run gives to reports, editors and Python callers."""

from collections import Counter
from typing import NamedTuple

from kpreflight.findings import ERROR, SEVERITIES, WARNING, Field, Severity


class Place(NamedTuple):
    """Lines and columns count from 1, columns in code points; the end is exclusive."""

    path: str  # Relative to the working directory when below it.
    line: int
    column: int
    end_line: int
    end_column: int
    file: str  # Absolute.
    source: str | None = None  # The first line, with credentials masked; None in a Secret.
    is_secret: bool = False  # What stands here ends up in a Secret.


class Related(NamedTuple):
    place: Place
    message: str


class TextEdit(NamedTuple):
    place: Place
    start: int  # Offsets in the file's text.
    end: int
    text: str


class TextFix(NamedTuple):
    title: str
    is_safe: bool
    edits: tuple[TextEdit, ...]
    is_private: bool = False  # The edits hold a secret, so reports leave them out.


class Diagnostic(NamedTuple):
    """A finding with its place."""

    rule: str
    severity: Severity
    message: str
    place: Place
    field: str | None = None  # Spelled as the API server does.
    resource: str | None = None  # `Deployment/api`
    related: tuple[Related, ...] = ()
    help: str | None = None
    fix: TextFix | None = None
    units: tuple[str, ...] = ()  # The overlays or releases that the fault reaches.
    origin: Field | None = None  # The object behind it, for the engine's own use.


class Gap(NamedTuple):
    """Things that got no verdict for one reason."""

    reason: str  # `3 objects without a schema`
    count: int  # type: ignore[assignment]
    items: tuple[str, ...]
    help: str | None


class Entry(NamedTuple):
    """A finding as a baseline knows it."""

    path: str
    rule: str
    resource: str
    field: str


class BaselineUse(NamedTuple):
    hidden: int  # Findings of this run that the baseline holds.
    stale: int  # Findings of the baseline that are gone.
    kept: Counter[Entry]  # The baseline without those, and with moved files followed.


class Report(NamedTuple):
    findings: list[Diagnostic]
    files: int
    resources: int
    not_checked: list[Gap]
    crashed: bool = False  # A rule failed, so the run proves nothing.
    suppressed: int = 0
    baseline: BaselineUse | None = None

    @property
    def counts(self) -> dict[str, int]:
        return {level: sum(f.severity == level for f in self.findings) for level in SEVERITIES}

    def fails(self, fail_on: str = WARNING) -> bool:
        failing = () if fail_on == "never" else (ERROR, fail_on)
        return any(finding.severity in failing for finding in self.findings)
