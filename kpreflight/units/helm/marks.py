"""Comments that carry a template's line numbers into the output of a second render."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from kpreflight.source.files import decode

_ACTION = r"(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{\{(?:\"(?:\\.|[^\"\\\n])*\"|`[^`]*`|.)*?\}\}"
_LITERAL_START = r"""([ ]*)(?:- |["']?[\w./-]+["']?:(?:\s|$))"""
_MARK = r"#@(\d+):(\d+)\r?\n"


class Mark(NamedTuple):
    template: str  # Its path in the chart.
    line: int
    is_exact: bool  # The mark stands right above the line in question.


class Marks:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._templates = [
            n for n in files if re.match(r"(charts/[^/]+/)*templates/.*\.(ya?ml|tpl)$", n)
        ]

    def marked(self, helpers: bool) -> dict[str, bytes]:
        """The chart's files with marks. Those in helpers can break what consumes their text."""
        chosen = {name: text for name, text in self._marked.items() if helpers or "/_" not in name}
        return {**self._files, **chosen}

    @cached_property
    def _marked(self) -> dict[str, bytes]:
        return {
            name: _with_marks(decode(self._files[name]), number).encode()
            for number, name in enumerate(self._templates)
        }

    def before(self, output: str, offset: int) -> Mark | None:
        """The last mark before an offset of a marked document."""
        start = output.rfind("#@", 0, offset)
        found = re.compile(_MARK).match(output, start) if start >= 0 else None
        if found is None or int(found[1]) >= len(self._templates):
            return None
        is_exact = "\n" not in output[found.end() : offset]
        return Mark(self._templates[int(found[1])], int(found[2]), is_exact)


def _masked(action: re.Match[str]) -> str:
    """Its lines are not taken for YAML. The end stays, to show a `-}}`."""
    inside, end = action[0][:-3], action[0][-3:]
    return "\n".join("\0" * len(line) for line in inside.split("\n")) + end


def _with_marks(template: str, number: int) -> str:
    masked = re.sub(_ACTION, _masked, template)
    lines, is_trimmed = [], False
    pairs = zip(template.split("\n"), masked.split("\n"), strict=True)
    for line_number, (line, outline) in enumerate(pairs, 1):
        start = re.match(_LITERAL_START, outline)
        # After `-}}` the line may continue another, which a comment would cut short.
        if start and not (is_trimmed and start[1]):
            lines.append(f"{start[1]}#@{number}:{line_number}")
        lines.append(line)
        if outline.strip():
            is_trimmed = outline.rstrip().endswith("-}}")
    return "\n".join(lines)
