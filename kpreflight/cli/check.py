"""`kpreflight check`"""

from __future__ import annotations

import argparse
import sys

from kpreflight.cli.options import add_input_arguments, comma_list, inputs_from, settings_from
from kpreflight.engine.run import run as run_engine
from kpreflight.report.formats import FORMATS, render
from kpreflight.report.terminal import wants_colour


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--format", choices=FORMATS, default="text")
    add("--select", type=comma_list, action="extend", metavar="LIST", help="rule ids or families")
    add("--ignore", type=comma_list, action="extend", metavar="LIST", help="rule ids or families")
    add("--fail-on", choices=("error", "warning", "never"), help="default: warning")


def run(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments)
    paths, files = inputs_from(arguments)
    report = run_engine(paths, settings, files)
    sys.stdout.write(render(arguments.format, report, wants_colour(sys.stdout)))
    return 2 if report.crashed else int(report.fails(settings.fail_on))
