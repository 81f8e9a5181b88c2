"""What `--fix` would change, as a unified diff."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from kpreflight.engine.fixing import Change
from kpreflight.engine.snippets import RenderedSecrets, Snippets
from kpreflight.kube.world import World
from kpreflight.report.terminal import paint, printable
from kpreflight.source.files import display_path
from kpreflight.source.texts import Text

_CONTEXT = 3
_HIDDEN = "(a line of a Secret)"
_STYLES = {"-": "removed", "+": "added"}


def render(changes: Mapping[str, Change], world: World, colour: bool) -> str:
    """`git apply` takes it, unless a secret or a control character had to be hidden."""
    rendered = RenderedSecrets(world)
    lines = []
    for path, change in sorted(changes.items()):
        name = printable(display_path(path))
        lines += [paint(f"{side}/{name}", "bold", colour) for side in ("--- a", "+++ b")]
        before, after = (Snippets(Text(path, content), rendered) for content in change)
        lines += _hunks(before, after, colour)
    return "".join(f"{line}\n" for line in lines)


def _hunks(before: Snippets, after: Snippets, colour: bool) -> Iterator[str]:
    old, new = _lines(before.text), _lines(after.text)

    def shown(sign: str, side: Snippets, lines: list[str], start: int, end: int) -> Iterator[str]:
        for index in range(start, end):
            source = side.line(index + 1)
            text = "\t".join(map(printable, (_HIDDEN if source is None else source).split("\t")))
            text = paint(sign + text, _STYLES[sign], colour) if sign in _STYLES else sign + text
            yield text + "\r" * lines[index].endswith("\r\n")
            if not lines[index].endswith(("\r", "\n")):
                yield "\\ No newline at end of file"

    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        (_, a, _, c, _), (_, _, b, _, d) = group[0], group[-1]
        yield paint(f"@@ -{a + 1},{b - a} +{c + 1},{d - c} @@", "faint", colour)
        for tag, old_start, old_end, new_start, new_end in group:
            yield from shown(" " if tag == "equal" else "-", before, old, old_start, old_end)
            if tag != "equal":
                yield from shown("+", after, new, new_start, new_end)


def _lines(text: Text) -> list[str]:
    starts = text.line_starts
    ends = [*starts[1:], len(text.content)]
    return [text.content[start:end] for start, end in zip(starts, ends, strict=True) if end > start]
