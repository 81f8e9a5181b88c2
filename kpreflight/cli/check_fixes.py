"""`kpreflight check --fix` and `--diff`"""

from __future__ import annotations

import io
import sys

from kpreflight.engine.fixing import Change, fix, save_change
from kpreflight.engine.results import Report
from kpreflight.engine.run import run
from kpreflight.errors import UsageError
from kpreflight.report import diff
from kpreflight.report.terminal import wants_colour
from kpreflight.settings import Settings
from kpreflight.source.files import STDIN, Files
from kpreflight.wording import counted, listed


def apply_fixes(paths: list[str], settings: Settings, files: Files, unsafe: bool) -> Report:
    """Standard input is copied to standard output, fixed or not. Gives what is left."""
    if STDIN in paths and "\ufffd" in files.read(STDIN):
        raise UsageError("cannot fix standard input: it is not valid UTF-8")
    report, changes, count = fix(paths, settings, files, unsafe)
    _save_all({path: change for path, change in changes.items() if path != STDIN})
    if STDIN in paths:
        _write_exactly(changes[STDIN].after if STDIN in changes else files.read(STDIN))
    if count:
        print(f"Fixed {_scope(count, len(changes))}.", file=sys.stderr)
    return report


def _save_all(changes: dict[str, Change]) -> None:
    """A file that cannot be saved does not hold up the others."""
    failures = []
    for path, change in changes.items():
        try:
            save_change(path, change)
        except UsageError as error:
            failures.append(str(error))
    if failures:
        saved = counted(len(changes) - len(failures), "other file")
        raise UsageError(f"{listed(failures, most=3)}; fixed {saved}")


def show_fixes(
    paths: list[str], settings: Settings, files: Files, unsafe: bool
) -> tuple[Report, bool]:
    """Gives what would be left, and whether anything would change."""
    report, changes, count = fix(paths, settings, files, unsafe)
    if changes:
        findings = run(paths, settings, files).findings
        _write_exactly(diff.render(changes, findings, wants_colour(sys.stdout)))
        print(f"Would fix {_scope(count, len(changes))}. That leaves:", file=sys.stderr)
    return report, bool(changes)


def _scope(findings: int, files: int) -> str:
    return f"{counted(findings, 'finding')} in {counted(files, 'file')}"


def _write_exactly(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(newline="")  # Windows would turn each CRLF into CR CR LF.
    print(text, end="", flush=True)
