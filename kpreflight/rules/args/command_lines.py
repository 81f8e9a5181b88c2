"""Command lines, as far as they can be judged alone. Most are plain, and cost one test."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CONTAINER
from kpreflight.rules.registry import rule

_OTHERS = (
    *("args/literal-quotes", "args/merged-items", "args/stray-whitespace", "args/typographic"),
    *("args/template-residue", "args/not-a-program", "args/shell-syntax", "args/split-script"),
    *("args/missing-script", "args/folded-script", "args/double-dollar"),
    *("args/not-in-image", "args/detached-boolean"),
)
_QUOTES = ("'", '"')
PLAIN = "-=./:,_@$()\0abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
SHELL_WORDS = (
    *("source", ".", "export", "exec", "exit", "set", "eval"),
    *("if", "for", "while", "until"),
)
_DOUBTFUL_PROGRAMS = frozenset({*SHELL_WORDS, "CMD", "CMD-SHELL", ""})
# What some check reports even among plain characters. `\0` stands before and after each item.
_DOUBTFUL_PIECES = ("sh\0", "curl\0", "\0false\0", "\0---", "=-", ",-", "$$")


def is_doubtful_program(word: str) -> bool:
    return word in _DOUBTFUL_PROGRAMS or word[:1] == "-" or "=" in word or "," in word


def _is_plain_line(holder: dict[str, Any]) -> bool:
    command = holder.get("command", ())
    if not command and "args" not in holder:
        return True
    text = "\0".join(("", *command, *holder.get("args", ()), ""))
    if text.strip(PLAIN) or (command and is_doubtful_program(command[0])):
        return False
    return not any(map(text.__contains__, _DOUBTFUL_PIECES))


def _is_plain_value(variable: dict[str, Any]) -> bool:
    value = variable.get("value", "")
    is_residue = "e+" in value or "<n" in value or "%!" in value or "map[" in value
    return not (is_residue or "$$" in value or value.startswith(_QUOTES))


@rule(
    "args/flag-with-value",
    WARNING,
    (*CONTAINER, "core.ExecAction"),
    also=_OTHERS,
    unless=_is_plain_line,
)
def command_line(holder: Node) -> Iterator[Finding]:
    from kpreflight.rules.args._checks import faults

    return faults(holder)


@rule(
    "args/template-residue",
    WARNING,
    "core.EnvVar",
    also=("args/literal-quotes", "args/double-dollar"),
    unless=_is_plain_value,
)
def environment_value(variable: Node) -> Iterator[Finding]:
    from kpreflight.rules.args._characters import environment_faults

    return environment_faults(variable)
