"""`kpreflight rules`"""

from __future__ import annotations

import argparse

from kpreflight.rules.pages import page, rule_ids


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    width = max(map(len, rule_ids()))
    for rule in map(page, rule_ids()):
        print(f"{rule.id:{width}}  {rule.severity:7}  {rule.summary}")
    return 0
