"""`kpreflight plan`"""

from __future__ import annotations

import argparse
import sys
from importlib import import_module

from kpreflight.cli.options import add_input_arguments, inputs_from, settings_from
from kpreflight.engine.concluding import conclude
from kpreflight.engine.loader import Loader
from kpreflight.engine.run import analyse
from kpreflight.order.plan import Plan
from kpreflight.report.terminal import wants_colour

_VIEWS = {"text": "text", "json": "json_plan", "mermaid": "mermaid"}
# The order, and what explains a hole in the plan.
_RULES = ("order", "input", "yaml/syntax")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--format", choices=_VIEWS, default="text", dest="view")


def run(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments)._replace(select=_RULES)
    paths, files = inputs_from(arguments)
    analysis = analyse(paths, Loader(settings, files))
    report = conclude(analysis)
    view = import_module(f"kpreflight.report.plan.{_VIEWS[arguments.view]}")
    plan = Plan(analysis.world, analysis.assembly.shown)
    sys.stdout.write(view.render(plan, report, wants_colour(sys.stdout)))
    return 2 if report.crashed else 0
