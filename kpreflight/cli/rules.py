"""`kpreflight rules`"""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from kpreflight.cli.options import settings_from
from kpreflight.errors import UsageError
from kpreflight.report.terminal import printable
from kpreflight.rules.pages import page, rule_ids
from kpreflight.source.files import Files
from kpreflight.wording import counted

if TYPE_CHECKING:
    from kpreflight.engine.team_rule_files import TeamRule


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("test",), help="run the examples of your own rules")
    add("paths", nargs="*", metavar="PATH", help="rule files or folders; default: `custom-rules`")
    add("--config", metavar="FILE", help="use this configuration")
    add("--isolated", action="store_const", const=True, help="ignore configuration files")


def run(arguments: argparse.Namespace) -> int:
    own: list[TeamRule] = []
    named = [os.path.abspath(path) for path in arguments.paths]
    if places := named or settings_from(arguments).custom_rules:
        from kpreflight.engine.team_rule_files import load_team_rules

        own = load_team_rules(places, Files())
    return _test(own) if arguments.action else _list(own)


def _list(own: list[TeamRule]) -> int:
    rows = [(rule.id, rule.severity, rule.summary) for rule in map(page, rule_ids())]
    rows += [(rule.id, rule.severity, printable(rule.message)) for rule in own]
    width = max(len(id) for id, _, _ in rows)
    for id, severity, summary in rows:
        print(f"{id:{width}}  {severity:7}  {summary}")
    return 0


def _test(own: list[TeamRule]) -> int:
    from kpreflight.engine.team_rules import failed_examples

    if not own:
        raise UsageError("no rules to test; name their files, or set `custom-rules`")
    failures = [failure for rule in own for failure in failed_examples(rule)]
    for failure in failures:
        print(printable(failure))
    examples = sum(len(examples) for rule in own for examples in rule.examples.values())
    counts = (
        counted(len(own), "rule"),
        counted(examples, "example"),
        counted(len(failures), "failure"),
    )
    print(", ".join(counts))
    return int(bool(failures))
