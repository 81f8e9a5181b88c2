"""Carries the findings of an older text over to the edited one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from kpreflight.engine.results import Diagnostic, Place
from kpreflight.source.texts import Text

_MOST_LINE_PAIRS = 250_000  # Matching lines may cost their product.


class Carrier:
    def __init__(self, old: Text, new: Text) -> None:
        self._path = old.path
        self._old, self._new = (re.split(r"\r\n?|\n", text.content) for text in (old, new))
        self._lines = _matching_lines(self._old, self._new)

    def carry(self, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
        """Those that the edit did not touch, at their new places and without their fixes."""
        carried = []
        for diagnostic in diagnostics:
            place = self._moved(diagnostic.place)
            related = [
                r._replace(place=p) for r in diagnostic.related if (p := self._moved(r.place))
            ]
            if place and len(related) == len(diagnostic.related):
                carried.append(diagnostic._replace(place=place, related=tuple(related), fix=None))
        return carried

    def _moved(self, place: Place) -> Place | None:
        if place.file != self._path:
            return place
        line = self._lines.get(place.line)
        if line is None:
            return None
        end_line = line + place.end_line - place.line
        moved = place._replace(line=line, end_line=end_line)
        return moved if _up_to_end(self._old, place) == _up_to_end(self._new, moved) else None


def _up_to_end(lines: list[str], place: Place) -> list[str]:
    """A place's lines as far as one character past it, so that a longer word counts as changed."""
    lines = lines[place.line - 1 : place.end_line]
    return [*lines[:-1], *(last[: place.end_column].rstrip() for last in lines[-1:])]


def _common_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((index for index in range(shorter) if old[index] != new[index]), shorter)


def _matching_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each old line, the new one that it may have become. Both count from 1."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    pairs = [(index, index) for index in range(head)]
    pairs += zip(range(old_end, len(old)), range(new_end, len(new)), strict=True)
    if (old_end - head) * (new_end - head) <= _MOST_LINE_PAIRS:
        matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end], autojunk=False)
        for _, old_from, old_to, new_from, new_to in matcher.get_opcodes():
            block = zip(range(old_from, old_to), range(new_from, new_to), strict=False)
            pairs += [(head + before, head + after) for before, after in block]
    return {before + 1: after + 1 for before, after in pairs}
