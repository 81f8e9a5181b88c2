"""Applies fixes until none is left."""

from __future__ import annotations

import codecs
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from kpreflight.engine.fix_edits import replaced
from kpreflight.engine.results import Diagnostic, Report, TextEdit
from kpreflight.engine.run import run
from kpreflight.errors import UsageError
from kpreflight.settings import Settings
from kpreflight.source.edits import Replacement
from kpreflight.source.files import Files, decode, display_path, read_bytes
from kpreflight.user_files import save

_MOST_ROUNDS = 10
_ENCODINGS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_LE: "utf-16-le", codecs.BOM_BE: "utf-16-be"}


class Change(NamedTuple):
    before: str
    after: str


class Fixed(NamedTuple):
    report: Report  # What is left.
    changes: dict[str, Change]  # By absolute path. Nothing has been written.
    fixes: int


class _ReadOnce(Files):
    """Edits are offsets into the text that was checked, whatever is written to disk meanwhile."""

    def __init__(self, overlay: Mapping[str, str]) -> None:
        super().__init__(overlay)
        self._saved: dict[str, str] = {}

    def read(self, path: str) -> str:
        if path in self.overlay:
            return self.overlay[path]
        if path not in self._saved:
            self._saved[path] = super().read(path)
        return self._saved[path]


def _compatible_edits(findings: Sequence[Diagnostic], unsafe: bool) -> list[tuple[TextEdit, ...]]:
    """The edits of each fix that touches no line of an earlier one."""
    taken: set[tuple[str, int]] = set()
    chosen = []
    for finding in findings:
        if finding.fix and (unsafe or finding.fix.is_safe):
            places = [edit.place for edit in finding.fix.edits]
            lines = {(p.file, line) for p in places for line in range(p.line, p.end_line + 1)}
            if taken.isdisjoint(lines):
                taken |= lines
                chosen.append(finding.fix.edits)
    return chosen


def fix(
    paths: Sequence[str],
    settings: Settings,
    files: Files,
    unsafe: bool,
    check: Callable[[Sequence[str], Settings, Files], Report] = run,
) -> Fixed:
    files = _ReadOnce(files.overlay)
    originals: dict[str, str] = {}
    count = 0
    report = check(paths, settings, files)
    for _ in range(_MOST_ROUNDS):
        chosen = _compatible_edits(report.findings, unsafe)
        if not chosen:
            break
        by_file: dict[str, list[Replacement]] = defaultdict(list)
        for edit in chain.from_iterable(chosen):
            by_file[edit.place.file].append(Replacement(edit.start, edit.end, edit.text))
        for path, replacements in by_file.items():
            text = files.read(path)
            originals.setdefault(path, text)
            files.overlay[path] = replaced(text, replacements)
        count += len(chosen)
        report = check(paths, settings, files)
    changes = {path: Change(text, files.overlay[path]) for path, text in originals.items()}
    return Fixed(report, changes, count)


def save_change(path: str, change: Change) -> None:
    """Write a fixed file in the encoding that it had."""
    data = read_bytes(path)
    mark = next((mark for mark in _ENCODINGS if data.startswith(mark)), b"")
    encoding = _ENCODINGS.get(mark, "utf-8")
    if decode(data) == change.after:  # Through a link to it, or by another run.
        return
    if decode(data) != change.before:
        raise UsageError(f"{display_path(path)} changed while it was being fixed; run again")
    if mark + change.before.encode(encoding) != data:
        raise UsageError(f"cannot fix {display_path(path)}: it is not valid {encoding}")
    save(path, mark + change.after.encode(encoding))
