"""Finds the stretches of a file that belong to a Secret, whether or not the file parses."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kpreflight.engine.reading import pieces
from kpreflight.kube.credentials import lowered
from kpreflight.source.documents import Document
from kpreflight.source.texts import Text

if TYPE_CHECKING:
    from kpreflight.source.spans import Span

Range = tuple[int, int]

_KIND = r"secret(?:list|generator|s)?\b"
_TYPE = r"opaque|kubernetes\.io/(?:tls|docker|basic-auth|ssh-auth|service-account-token)"
_IS = r"""\\?["']?\s*:\s*(?:[&!]\S+\s+)?\\?["']?"""
# Apart, as a search for a pattern with a literal start is many times faster.
_MARKERS = (
    *(f"kind{_IS}{_KIND}", f"type{_IS}(?:{_TYPE})", rf"path{_IS}/data\b"),
    *("stringdata", "secretgenerator"),
)
_SOME_KIND = r"""kind(?<![^\s{,"']kind)["']? *:\s*["']?[\w&!]"""
_REFERENCE_KEYS = frozenset({"kind", "name", "namespace", "group", "apigroup", "apiversion"})
_CUT_OFF_PARTS = 3


class SecretRegions:
    """Each document, or item of a large List, is looked at once, and only on demand."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._documents = pieces(text.content)
        self._starts = [document.start for document in self._documents]
        self._ranges: dict[int, list[Range]] = {}

    def touch(self, start: int, end: int) -> bool:
        first = max(bisect_right(self._starts, start) - 1, 0)
        for index in range(first, bisect_left(self._starts, max(end, start + 1))):
            ranges = self._of(index)
            before = bisect_left(ranges, (max(end, start + 1),))
            if before and ranges[before - 1][1] > start:
                return True
        return False

    def _of(self, index: int) -> list[Range]:
        if index not in self._ranges:
            cut = self._documents[index]
            document = self._text.document(cut.start, cut.end)
            ranges = [(0, len(cut.text))] if self._is_cut_off(index) else _ranges_in(document)
            self._ranges[index] = [(cut.start + start, cut.start + end) for start, end in ranges]
        return self._ranges[index]

    def _is_cut_off(self, index: int) -> bool:
        """A stray `---`, or an unindented `-----BEGIN`, leaves values without their kind."""
        nearest_first = self._documents[max(index - _CUT_OFF_PARTS, 0) : index + 1][::-1]
        for distance, document in enumerate(nearest_first):
            if re.search(_SOME_KIND, document.text):
                return distance > 0 and bool(_markers(document.text))
        return bool(re.search(r"""(?m)(^|[{,]\s*)["']?data["']?:""", nearest_first[0].text))


def _markers(text: str) -> list[int]:
    lower = lowered(text)
    return sorted(match.start() for marker in _MARKERS for match in re.finditer(marker, lower))


def _ranges_in(document: Document) -> list[Range]:
    text, markers = document.text, _markers(document.text)
    if not markers:
        return []
    root, whole = document.spans, [(0, len(text))]
    if re.compile(r"(?m)^[ \t]*[^#\s]").search(text[root.end :]):
        return whole  # The parser gave up, so nothing says where the Secret ends.
    spans = list(_secret_spans(root, markers))
    alias = re.compile(r"[\s\[{,]\*\S")  # Its value is written somewhere else.
    if any(span is root or alias.search(text, span.start, span.end) for span in spans):
        return whole
    return sorted((span.start, span.end) for span in spans)


def _secret_spans(root: Span, markers: list[int]) -> Iterator[Span]:
    pending = [root]
    while pending:
        span = pending.pop()
        if bisect_left(markers, span.start) == bisect_left(markers, span.end):
            continue
        if span.text is not None or _is_secret(span):
            yield span  # Text is a manifest or a patch inside another.
            continue
        pending += span.items or ()
        for key, value in span.entries or ():
            if key.text == "secretGenerator":
                yield value
            else:
                pending.append(value)


def _is_secret(mapping: Span) -> bool:
    entries = mapping.entries or ()
    fields = {(key.text or "").lower().strip("\"'"): value.text or "" for key, value in entries}
    if re.fullmatch(_KIND, fields.get("kind", "").lower()):
        return not fields.keys() <= _REFERENCE_KEYS
    is_patch = re.match(r"/(data|stringData)\b", fields.get("path", ""))
    is_typed = "data" in fields and re.match(_TYPE, fields.get("type", "").lower())
    return bool("stringdata" in fields or is_patch or is_typed)
