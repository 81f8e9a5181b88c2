"""`kpreflight completion`"""

from __future__ import annotations

import argparse

import shtab

from kpreflight.cli.main import COMMANDS, build_parser
from kpreflight.rules.pages import rule_ids
from kpreflight.rules.selection import FAMILIES, GROUPS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(arguments: argparse.Namespace) -> int:
    parser = build_parser(COMMANDS)
    _add_hints(parser)
    print(shtab.complete(parser, arguments.shell))
    return 0


def _add_hints(parser: argparse.ArgumentParser) -> None:
    """Added here, so that other commands pay for neither shtab nor the list of rules."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _add_hints(command)
        elif action.metavar in ("PATH", "FILE", "PLACE"):
            action.complete = shtab.FILE  # type: ignore[attr-defined]
        elif action.metavar == "RULE":
            action.choices = rule_ids()
        elif action.metavar == "LIST":
            action.choices = (*GROUPS, *FAMILIES, *rule_ids())
