"""Containers without `command`, against the ENTRYPOINT and CMD of their image."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from kpreflight.findings import WARNING, Edit, Finding, Fix
from kpreflight.images.argv import shown
from kpreflight.images.facts import ImageFacts
from kpreflight.images.uses import image_uses
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.rules.args._line import FLAG, CommandLine, base_name
from kpreflight.rules.args._programs import first_item_faults
from kpreflight.rules.args._scripts import reads_arguments

# Entrypoints that may run their arguments as a command.
_WRAPPER = (
    r"(?i)entry|init|tini|start|run|exec|launch|wrap|wait|boot|env|gosu|busybox|sh\b|\.py|--$"
)


def faults(resource: Resource, images: Mapping[str, ImageFacts]) -> Iterator[Finding]:
    for use in image_uses(resource):
        facts = images.get(use.text)
        if use.role != "container" or not facts or facts.entrypoint is None or facts.non_program:
            continue
        container = use.holder(resource)
        if not (container["command"].known and container["args"].known) or container.get("command"):
            continue
        line = CommandLine(container)
        if facts.entrypoint not in ((), ("",)):
            yield from _conflicts(line, facts.entrypoint, facts.source)
        elif line.words:
            yield from _first_argument_is_run(line, facts)
        elif facts.command == ():
            message = f"the image has no ENTRYPOINT or CMD, according to {facts.source}"
            yield Finding(
                container["image"], f"{message}: nothing can be run", help="set `command`"
            )


def _first_argument_is_run(line: CommandLine, facts: ImageFacts) -> Iterator[Finding]:
    if not any(first_item_faults(line)):
        return
    advice, fix = "set `command`; `args` replaces the image's whole CMD", None
    if facts.command and re.match(FLAG, line.words[0]):
        advice += f", {shown(facts.command)}"
        fix = _command_from(line.holder, facts.command[0])
    yield Finding(
        line.items[0],
        f"the image has no ENTRYPOINT, according to {facts.source}, "
        f"so {line.quoted(0)} is looked up as the file to run",
        help=advice,
        fix=fix,
    )


def _command_from(container: Node, program: str) -> Fix | None:
    if base_name(program) in ("sh", "bash"):
        return None  # The base image's default, not the image's program.
    return Fix.unsafe("run the program of the CMD", Edit.set(container["command"], [program]))


def _conflicts(line: CommandLine, entrypoint: tuple[str, ...], source: str) -> Iterator[Finding]:
    if not line.words:
        return
    program, first = base_name(entrypoint[0]), line.words[0]
    is_shell_form = program in ("sh", "bash") and len(entrypoint) == 3 and entrypoint[1] == "-c"
    if is_shell_form and not reads_arguments(entrypoint[2]):
        effect, advice = "is a shell script that ignores `args`", "set `command` as well"
    elif len(entrypoint) == 1 and entrypoint[0] == first and first.startswith("/"):
        effect, advice = "already runs this program, which gets its own path", "remove this item"
    elif _is_shell_call(line) and not re.search(_WRAPPER, " ".join(entrypoint)):
        effect, advice = "gets the shell as a mere argument", "move the shell to `command`"
    elif _is_command_line(first) and not re.search(_WRAPPER, " ".join(entrypoint)):
        effect, advice = "gets a whole command line as one argument", "split this item"
    else:
        return
    yield Finding(
        line.items[0],
        f"the image's ENTRYPOINT, {shown(entrypoint)} according to {source}, {effect}",
        help=f"{advice}; the argv is {shown([*entrypoint, *line.words])}",
        rule="args/entrypoint-conflict",
        severity=WARNING,
    )


def _is_shell_call(line: CommandLine) -> bool:
    return line.shell == 0 and line.script is not None


def _is_command_line(word: str) -> bool:
    return bool(re.match(r"[\w.]*/\S+ +\S", word))
