"""Command lines, as far as they can be judged alone. Most are plain, and cost one test."""

from __future__ import annotations

from collections.abc import Iterator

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
    "source",
    ".",
    "export",
    "exec",
    "exit",
    "set",
    "eval",
    "if",
    "for",
    "while",
    "until",
)
_DOUBTFUL_PROGRAMS = frozenset({*SHELL_WORDS, "CMD", "CMD-SHELL", "curl", ""})


@rule("args/flag-with-value", WARNING, (*CONTAINER, "core.ExecAction"), also=_OTHERS)
def command_line(holder: Node) -> Iterator[Finding]:
    command = holder.raw.get("command", ())
    text = "\0".join(("", *command, *holder.raw.get("args", ()), ""))
    is_odd = text.strip(PLAIN) or "sh\0" in text or "=-" in text or ",-" in text or "\0---" in text
    if is_odd or "\0false\0" in text or (command and is_doubtful_program(command[0])):
        from kpreflight.rules.args._checks import faults

        yield from faults(holder)


def is_doubtful_program(word: str) -> bool:
    return word in _DOUBTFUL_PROGRAMS or word[:1] == "-" or "=" in word or "," in word


@rule(
    "args/template-residue",
    WARNING,
    "core.EnvVar",
    also=("args/literal-quotes", "args/double-dollar"),
)
def environment_value(variable: Node) -> Iterator[Finding]:
    value = variable.raw.get("value", "")
    is_residue = "e+" in value or "<n" in value or "%!" in value or "map[" in value
    if is_residue or "$$" in value or value[:1] in _QUOTES:
        from kpreflight.rules.args._characters import environment_faults

        yield from environment_faults(variable)
