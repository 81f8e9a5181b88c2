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
)
_PLAIN = "-=./:,_@$()\0abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


@rule("args/flag-with-value", WARNING, (*CONTAINER, "core.ExecAction"), also=_OTHERS)
def command_line(holder: Node) -> Iterator[Finding]:
    command = holder.raw.get("command", ())
    text = "\0".join((*command, *holder.raw.get("args", ()), ""))
    has_shell = "sh\0" in text
    if text.strip(_PLAIN) or has_shell or (command and not command[0].startswith(("/", "./"))):
        from kpreflight.rules.args._checks import faults

        yield from faults(holder)


@rule("args/template-residue", WARNING, "core.EnvVar")
def environment_value(variable: Node) -> Iterator[Finding]:
    value = variable.raw.get("value", "")
    if "e+" in value or "<n" in value or "%!" in value or "map[" in value:
        from kpreflight.rules.args._characters import residue

        yield from residue(variable["value"], f"the value of {variable['name'].raw}")
