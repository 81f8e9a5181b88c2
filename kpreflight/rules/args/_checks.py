"""Runs the checks of one command line, and keeps one finding for each item."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.args import _characters, _flags, _operators, _programs, _scripts
from kpreflight.rules.args._line import CommandLine

# Causes come before their consequences.
_CHECKS = (
    _characters.typographic,
    _characters.template_residue,
    _programs.not_a_program,
    _programs.not_in_image,
    _operators.shell_syntax,
    _characters.stray_whitespace,
    _flags.merged_items,
    _flags.flag_with_value,
    _flags.literal_quotes,
    _flags.detached_boolean,
    _scripts.missing_script,
    _scripts.quoted_script,
    _scripts.folded_script,
    _scripts.split_script,
    _scripts.double_dollar,
)


def faults(holder: Node) -> Iterator[Finding]:
    line, reported = CommandLine(holder), set()
    for check in _CHECKS:
        for finding in check(line):
            if finding.where not in reported:
                reported.add(finding.where)
                yield finding
