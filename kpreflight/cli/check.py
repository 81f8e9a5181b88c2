"""`kpreflight check`"""

from __future__ import annotations

import argparse
import os
import sys
from typing import TextIO

from kpreflight.cli.options import add_input_arguments, comma_list, inputs_from, settings_from
from kpreflight.engine.results import Report
from kpreflight.engine.run import run as run_engine
from kpreflight.errors import UsageError
from kpreflight.report.formats import FORMATS, render
from kpreflight.report.terminal import wants_colour
from kpreflight.settings import Settings
from kpreflight.source.files import STDIN
from kpreflight.wording import listed

_FORMAT_NAMES = listed(FORMATS, "or", most=len(FORMATS))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)

    add = parser.add_argument_group("what is reported, and what fails").add_argument
    for flag, verb in (("--select", "run only"), ("--ignore", "leave out")):
        about = f"{verb} these rules, families, `default` or `all`"
        add(flag, type=comma_list, action="extend", metavar="LIST", help=about)
    add("--fail-on", choices=("error", "warning", "never"), help="default: warning")
    add(
        "--fail-on-unchecked",
        action=argparse.BooleanOptionalAction,
        help="fail when anything could not be checked",
    )
    add("--baseline", metavar="FILE", help="default: kpreflight-baseline.json, if it exists")

    add = parser.add_argument_group("reports").add_argument
    add("--format", choices=FORMATS, default="text", metavar="FORMAT", help=_FORMAT_NAMES)
    add(
        "--report",
        type=_format_and_file,
        action="append",
        default=[],
        metavar="FORMAT=FILE",
        help="also write a report to a file",
    )

    changes = parser.add_argument_group("changes")
    add = changes.add_mutually_exclusive_group().add_argument
    add("--update-baseline", action="store_true", help="accept all of today's findings")
    add("--prune-baseline", action="store_true", help="drop the findings that are gone")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--diff", action="store_true", help="print what --fix would change, and change nothing")
    changes.add_argument(
        "--unsafe-fixes", action="store_true", help="with --fix or --diff: also good guesses"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.unsafe_fixes and not (arguments.fix or arguments.diff):
        raise UsageError("--unsafe-fixes needs --fix or --diff")
    settings = settings_from(arguments)
    paths, files = inputs_from(arguments)
    would_change, stream = False, sys.stdout
    if arguments.fix or arguments.diff:
        from kpreflight.cli.check_fixes import apply_fixes, show_fixes

        if arguments.diff:
            report, would_change = show_fixes(paths, settings, files, arguments.unsafe_fixes)
        else:
            report = apply_fixes(paths, settings, files, arguments.unsafe_fixes)
        if arguments.diff or STDIN in paths:  # Standard output holds the diff or the manifests.
            stream = sys.stderr
    elif arguments.update_baseline or arguments.prune_baseline:
        from kpreflight.cli.check_baseline import rewrite_baseline

        report = rewrite_baseline(paths, settings, files, accept_new=arguments.update_baseline)
    else:
        report = run_engine(paths, settings, files)
    _publish(report, arguments, stream)
    return 2 if report.crashed else int(_fails(report, settings) or would_change)


def _fails(report: Report, settings: Settings) -> bool:
    if settings.fail_on_unchecked and report.not_checked:
        sys.stdout.flush()
        print("kpreflight: not everything was checked (fail-on-unchecked)", file=sys.stderr)
        return True
    return report.fails(settings.fail_on)


def _publish(report: Report, arguments: argparse.Namespace, stream: TextIO) -> None:
    for name, path in arguments.report:
        _write(path, "w", render(name, report))
    if arguments.format == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        _write(summary, "a", render("markdown", report))
    stream.write(render(arguments.format, report, wants_colour(stream)))


def _write(path: str, mode: str, text: str) -> None:
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, mode, encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _format_and_file(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if name not in FORMATS or not path:
        raise argparse.ArgumentTypeError(f"write FORMAT=FILE, with {_FORMAT_NAMES}")
    return name, path
