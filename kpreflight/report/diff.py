"""What `--fix` would change, as a unified diff."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import Match, SequenceMatcher

from kpreflight.engine.fixing import Change
from kpreflight.engine.results import Diagnostic
from kpreflight.engine.snippets import Snippets
from kpreflight.report.terminal import paint, printable
from kpreflight.source.files import display_path
from kpreflight.source.texts import Text

_CONTEXT = 3
_NEARBY = 100
_HIDDEN = "(a line of a Secret)"
_STYLES = {"-": "removed", "+": "added"}


class _NearbyMatcher(SequenceMatcher[str]):
    """Fixes move lines only a little, and a search of the whole file for each costs the square."""

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None and bhi is not None
        search = super().find_longest_match
        near = search(alo, min(ahi, alo + _NEARBY), blo, min(bhi, blo + _NEARBY))
        return near if near.size else search(alo, ahi, blo, bhi)


def render(changes: Mapping[str, Change], findings: Iterable[Diagnostic], colour: bool) -> str:
    """`git apply` takes it, unless something had to be hidden. `findings` are those before."""
    public: dict[str, set[int]] = defaultdict(set)
    for fix in (each.fix for each in findings if each.fix and not each.fix.is_private):
        for edit in fix.edits:
            public[edit.place.file].add(edit.place.line - 1)
    lines = []
    for path, change in sorted(changes.items()):
        name = printable(display_path(path))
        if " " in name:  # The tab tells `patch` where the name ends.
            name += "\t"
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
            yield f"{text}\r" if content.startswith("\r\n", end) else text
            if end == len(content):
                yield "\\ No newline at end of file"

    matcher = _NearbyMatcher(None, _lines(before.text), _lines(after.text))
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        yield paint(_header(group), "faint", colour)
        for tag, old_start, old_end, new_start, new_end in group:
            old = range(old_start, old_end)
            is_public = tag != "equal" and public.issuperset(old)
            yield from shown(" " if tag == "equal" else "-", before, old, is_public)
            if tag != "equal":
                yield from shown("+", after, range(new_start, new_end), is_public)


def _header(group: Sequence[tuple[str, int, int, int, int]]) -> str:
    (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
    return f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@"


def _lines(text: Text) -> list[str]:
    starts = text.line_starts
    ends = [*starts[1:], len(text.content)]
    return [text.content[start:end] for start, end in zip(starts, ends, strict=True) if end > start]
