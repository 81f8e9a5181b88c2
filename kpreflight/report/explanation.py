"""A rule's page, and what a log shows, for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from kpreflight.report.terminal import paint
from kpreflight.rules.symptoms import Cause


def plain(markdown: str, colour: bool) -> str:
    return "\n".join(_plain_lines(markdown, colour)) + "\n"


def _plain_lines(markdown: str, colour: bool) -> Iterator[str]:
    in_code = False
    for line in markdown.splitlines():
        if line.startswith("```"):
            in_code = not in_code
        elif in_code:
            yield indent(re.sub("# <- .*", lambda m: paint(m[0], "error", colour), line), "    ")
        elif heading := re.fullmatch("#+ (.*)", line):
            yield paint(heading[1], "bold", colour)
            yield paint("-" * len(heading[1]), "faint", colour)
        else:
            yield re.sub(r"\[([^\]]+)\]\([^)\s]+\.md(#\S*)?\)", r"\1", line)


def causes(found: Sequence[Cause], colour: bool) -> str:
    if not found:
        return "No known symptom is in this log. `kpreflight check` may still find the cause.\n"
    blocks = [_cause(cause, colour) for cause in found]
    if rules := [cause.rule for cause in found if cause.rule]:
        blocks.append(f"To find the line: kpreflight check --select {','.join(rules)}\n")
    return "\n".join(blocks)


def _cause(cause: Cause, colour: bool) -> str:
    title = paint(f"{cause.rule or 'Not in the manifests'}:", "bold", colour)
    seen = "".join(f"  seen: {symptom}\n" for symptom in cause.seen)
    confirm = indent(plain(cause.confirm, colour), " " * len("  confirm: ")).lstrip()
    return f"{title} {cause.summary}\n{seen}" + (f"  confirm: {confirm}" if confirm else "")
