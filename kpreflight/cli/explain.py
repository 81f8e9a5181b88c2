"""`kpreflight explain`"""

from __future__ import annotations

import argparse
import sys

from kpreflight.cli.options import read_standard_input
from kpreflight.errors import UsageError
from kpreflight.report import explanation
from kpreflight.report.terminal import wants_colour
from kpreflight.rules.pages import page, rule_ids
from kpreflight.rules.symptoms import recognise
from kpreflight.user_files import read_text
from kpreflight.wording import listed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("rule", nargs="?", metavar="RULE", help="a rule's id")
    add("--log", metavar="FILE", help="events, logs or Argo CD output; - for standard input")


def run(arguments: argparse.Namespace) -> int:
    colour = wants_colour(sys.stdout)
    if arguments.log is not None:
        log = read_standard_input() if arguments.log == "-" else read_text(arguments.log)
        found = recognise(log)
        sys.stdout.write(explanation.causes(found, colour))
        return int(not found)
    if arguments.rule.partition("/")[0] == "custom":
        raise UsageError("your own rules have no page; their files are under `custom-rules`")
    if members := [id for id in rule_ids() if id.startswith(f"{arguments.rule}/")]:
        raise UsageError(f"'{arguments.rule}' is a family; name one of {listed(members, 'or', 99)}")
    sys.stdout.write(explanation.plain(page(arguments.rule).readable, colour))
    return 0
