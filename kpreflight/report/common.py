"""What the formats for CI services share."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterator

from kpreflight.engine.baseline import entry_of
from kpreflight.engine.results import Diagnostic, Place, Report
from kpreflight.report.text import notes
from kpreflight.source.files import display_path
from kpreflight.source.walk import repository_root


def checkout() -> str:
    """A service resolves paths from the top of the repository, wherever the job ran."""
    return repository_root(os.getcwd()) or os.getcwd()


def path_in(folder: str, place: Place) -> str:
    return display_path(place.file.removeprefix(os.path.join(folder, "")))


def details(finding: Diagnostic, folder: str) -> list[str]:
    """All that the text format shows below the message, but for snippets."""
    related = [f"see {path_in(folder, p)}:{p.line}: {message}" for p, message in finding.related]
    return [*related, *(f"{name}: {note}" for name, note in notes(finding))]


def fingerprints(report: Report, folder: str) -> Iterator[str]:
    """One for each finding. They differ from each other, and stay when lines move."""
    seen: Counter[object] = Counter()
    for finding in report.findings:
        entry = entry_of(finding, folder)
        seen[entry] += 1
        yield hashlib.sha256(ascii((*entry, seen[entry])).encode()).hexdigest()[:32]
