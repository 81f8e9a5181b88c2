"""`kpreflight explain`"""

from __future__ import annotations

import argparse

from kpreflight.rules.pages import page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", metavar="RULE")


def run(arguments: argparse.Namespace) -> int:
    print(page(arguments.rule).markdown, end="")
    return 0
