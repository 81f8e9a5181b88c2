"""What `--fix` would change, as a unified diff."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from difflib import SequenceMatcher

from kpreflight.engine.fixing import Change
from kpreflight.engine.results import Diagnostic
from kpreflight.engine.snippets import Snippets
from kpreflight.report.terminal import paint, printable
from kpreflight.source.files import display_path
from kpreflight.source.texts import Text

_CONTEXT = 3
_HIDDEN = "(a line of a Secret)"
_STYLES = {"-": "removed", "+": "added"}


def render(changes: Mapping[str, Change], findings: Iterable[Diagnostic], colour: bool) -> str:
    """`git apply` takes it, unless something had to be hidden. `findings` are those before."""
    public: dict[str, set[int]] = defaultdict(set)
    for fix in (each.fix for each in findings if each.fix and not each.fix.is_private):
        for place, *_ in fix.edits:
            public[place.file].add(place.line - 1)
    lines = []
    for path, change in sorted(changes.items()):
        name = printable(display_path(path))
        lines += [paint(f"{side}/{name}", "bold", colour) for side in ("--- a", "+++ b")]
        before, after = (Snippets(Text(path, content)) for content in change)
        lines += _hunks(before, after, public[path], colour)
    return "".join(f"{line}\n" for line in lines)


def _hunks(before: Snippets, after: Snippets, public: set[int], colour: bool) -> Iterator[str]:
    def shown(sign: str, side: Snippets, indexes: range, is_public: bool) -> Iterator[str]:
        for index in indexes:
            start, end = side.text.line_range(index + 1)
            content = side.text.content
            # In `{a: 1, b: 2}`, the fix vouches for only one of the values.
            is_one_value = is_public and "," not in content[start:end]
            source = side.line(index + 1, (start, end) if is_one_value else (0, 0))
            text = "\t".join(map(printable, (_HIDDEN if source is None else source).split("\t")))
            text = paint(sign + text, _STYLES[sign], colour) if sign in _STYLES else sign + text
            yield text + "\r" * content.startswith("\r\n", end)
            if end == len(content):
                yield "\\ No newline at end of file"

    matcher = SequenceMatcher(None, _lines(before.text), _lines(after.text))
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        (_, a, _, c, _), (_, _, b, _, d) = group[0], group[-1]
        yield paint(f"@@ -{a + 1},{b - a} +{c + 1},{d - c} @@", "faint", colour)
        for tag, old_start, old_end, new_start, new_end in group:
            old = range(old_start, old_end)
            is_public = tag != "equal" and public.issuperset(old)
            yield from shown(" " if tag == "equal" else "-", before, old, is_public)
            if tag != "equal":
                yield from shown("+", after, range(new_start, new_end), is_public)


def _lines(text: Text) -> list[str]:
    starts = text.line_starts
    ends = [*starts[1:], len(text.content)]
    return [text.content[start:end] for start, end in zip(starts, ends, strict=True) if end > start]
