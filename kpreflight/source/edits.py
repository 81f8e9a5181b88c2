"""The smallest text edits that change one value and leave every other byte alone."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.scalars import NotFiniteError, resolve
from kpreflight.source.spans import Span

# Text that needs no quotes. Kept narrow: quoting too much is harmless.
_PLAIN_IN_BLOCK = r"(?:[\w/$.=(]|--?[^\s-])(?:[^\s:#]|:(?=\S)|(?<=\S)#| (?=[^\s#]))*"
_PLAIN_IN_FLOW = r"(?:[\w/.]|--?\w)[\w./=-]*"


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


class CannotEditError(Exception):
    """No edit is certain to change this value and nothing else."""


class Editor:
    """Offsets count from the start of the document."""

    def __init__(self, document: Document) -> None:
        self._text, self._root = document.text, document.spans
        self._newline = "\r\n" if "\r\n" in document.text else "\n"
        self._is_json = bool(re.match(r'\s*\{\s*"', document.text))

    def set(self, path: FieldPath, value: Any) -> list[Replacement]:
        trail = self._trail(path)
        key, span = trail[-1]
        if len(trail) <= len(path):
            missing = path[len(trail) - 1 :]
            for step in reversed(missing[1:]):
                value = {step: value}
            if any(isinstance(step, int) for step in missing):
                raise CannotEditError
            return [self._add(trail, str(missing[0]), value)]
        text = self._render(value, _in_flow(trail), span.style)
        if key and (span.start == span.end or self._line_start(span.start) > key.start):
            between = self._text[key.end : span.start]
            if "#" in between:
                raise CannotEditError
            return [Replacement(key.end, self._end(span), f": {text}")]
        return [Replacement(span.start, self._end(span), text)]

    def quote(self, path: FieldPath, _: None = None) -> list[Replacement]:
        span = self._existing(path)[-1][1]
        if span.text is None or self._text[span.start : span.end] != span.text:
            raise CannotEditError
        return [Replacement(span.start, span.start, '"'), Replacement(span.end, span.end, '"')]

    def rename(self, path: FieldPath, name: str) -> list[Replacement]:
        key = self._existing(path)[-1][0]
        if key is None or key.anchor:
            raise CannotEditError
        return [Replacement(key.start, key.end, self._render(name, True, key.style))]

    def split(self, path: FieldPath, items: tuple[Any, ...]) -> list[Replacement]:
        trail = self._existing(path)
        span, in_flow = trail[-1][1], _in_flow(trail)
        lead = self._text[self._line_start(span.start) : span.start]
        if in_flow:
            separator = ", " if lead.strip() else f",{self._newline}{lead}"
        elif lead.strip() == "-":
            separator = self._newline + lead
        else:
            raise CannotEditError
        text = separator.join(self._render(item, in_flow, span.style) for item in items)
        return [Replacement(span.start, self._end(span), text)]

    def remove(self, path: FieldPath, _: None = None) -> list[Replacement]:
        trail = self._existing(path)
        parent, (key, span) = trail[-2][1], trail[-1]
        members = parent.entries or [(item, item) for item in parent.items or ()]
        index = members.index((key or span, span))
        start, end = (key or span).start, self._end(span)
        if any(inner.anchor for inner in span.walk()):
            raise CannotEditError
        if parent.style == "flow":
            if index + 1 < len(members):
                return [Replacement(start, members[index + 1][0].start, "")]
            return [Replacement(members[index - 1][1].end if index else start, end, "")]
        if len(members) == 1:
            return self.set(path[:-1], {} if key else [])
        line_start = self._line_start(start)
        lead = self._text[line_start:start].strip()
        if lead == ("" if key else "-"):
            if self._line_end(end) == len(self._text):
                return [Replacement(line_start - len(self._newline), len(self._text), "")]
            return [Replacement(line_start, self._line_end(end) + len(self._newline), "")]
        if key is None or "#" in self._text[self._line_end(end) : members[1][0].start]:
            raise CannotEditError
        return [Replacement(start, members[1][0].start, "")]  # It shares its line with a `-`.

    def move(self, path: FieldPath, home: FieldPath) -> list[Replacement]:
        trail, target = self._existing(path), self._existing(home)[-1][1]
        key, span = trail[-1]
        if key is None or not target.entries or "flow" in (target.style, trail[-2][1].style):
            raise CannotEditError
        removal = self.remove(path)
        shift = self._column(target.entries[0][0].start) - self._column(key.start)
        indent = " " * self._column(key.start)
        lines = (indent + self._text[key.start : self._line_end(self._end(span))]).split("\n")
        if shift < 0 and any(line[:-shift].strip() for line in lines):
            raise CannotEditError
        moved = [" " * shift + line[max(-shift, 0) :] if line.strip() else line for line in lines]
        at = self._after_last_entry(target)
        insertion = Replacement(at, at, self._newline + "\n".join(moved))
        if removal[0].start <= at < removal[0].end:  # It stays where it is, at another depth.
            if removal[0].text or self._text[self._line_start(key.start) : key.start].strip():
                raise CannotEditError
            return [Replacement(self._line_start(key.start), at, "\n".join(moved))]
        return [*removal, insertion]

    def _trail(self, path: FieldPath) -> list[tuple[Span | None, Span]]:
        trail = self._root.trail(path)
        for (_, parent), (key, span) in zip([trail[0], *trail], trail, strict=False):
            is_merged = key is not None and (key, span) not in (parent.entries or ())
            is_shared = span.anchor is not None and f"*{span.anchor}" in self._text
            if is_merged or is_shared or span.target:
                raise CannotEditError
        if len(trail) > len(path) and trail[-1][1].anchor:
            raise CannotEditError
        return trail

    def _existing(self, path: FieldPath) -> list[tuple[Span | None, Span]]:
        trail = self._trail(path)
        if len(trail) <= len(path):
            raise CannotEditError
        return trail

    def _add(self, trail: list[tuple[Span | None, Span]], name: str, value: Any) -> Replacement:
        key, mapping = trail[-1]
        if mapping.entries is None:
            if key is None or mapping.start != mapping.end or _in_flow(trail):
                raise CannotEditError
            at = self._line_end(key.end)
            return Replacement(at, at, self._block(name, value, self._column(key.start) + 2))
        if mapping.style != "flow":
            at = self._after_last_entry(mapping)
            column = self._column(mapping.entries[0][0].start)
            return Replacement(at, at, self._block(name, value, column))
        entry = f"{self._render(name, True)}: {self._render(value, True)}"
        if not mapping.entries:
            return Replacement(mapping.end - 1, mapping.end - 1, entry)
        last_key, last = mapping.entries[-1]
        lead = self._text[self._line_start(last_key.start) : last_key.start]
        separator = ", " if lead.strip() else f",{self._newline}{lead}"
        return Replacement(last.end, last.end, separator + entry)

    def _after_last_entry(self, mapping: Span) -> int:
        return self._line_end(self._end(mapping))

    def _block(self, name: str, value: Any, column: int) -> str:
        head = f"{self._newline}{' ' * column}{self._render(name, False)}:"
        if isinstance(value, dict) and value:
            return head + "".join(self._block(k, item, column + 2) for k, item in value.items())
        return f"{head} {self._render(value, False)}"

    def _render(self, value: Any, in_flow: bool, style: str = "") -> str:
        if isinstance(value, dict):
            pairs = (f"{self._render(k, True)}: {self._render(v, True)}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        if isinstance(value, list | tuple):
            return "[" + ", ".join(self._render(item, True) for item in value) + "]"
        if isinstance(value, str) and value.isprintable() and not self._is_json:
            if style == "'":
                return "'" + value.replace("'", "''") + "'"
            if style != '"' and _reads_as_itself(value, in_flow):
                return value
        return json.dumps(value, ensure_ascii=False)

    def _end(self, span: Span) -> int:
        """A block scalar's span takes in the line breaks after it."""
        end = min(span.end, len(self._text))
        while end > span.start and self._text[end - 1] in " \r\n":
            end -= 1
        return end

    def _line_start(self, offset: int) -> int:
        return self._text.rfind("\n", 0, offset) + 1

    def _line_end(self, offset: int) -> int:
        found = self._text.find(self._newline, offset)
        return len(self._text) if found < 0 else found

    def _column(self, offset: int) -> int:
        return offset - self._line_start(offset)


def _in_flow(trail: list[tuple[Span | None, Span]]) -> bool:
    return any(span.style == "flow" for _, span in trail[:-1])


def _reads_as_itself(text: str, in_flow: bool) -> bool:
    try:
        is_plain = re.fullmatch(_PLAIN_IN_FLOW if in_flow else _PLAIN_IN_BLOCK, text)
        # Other readers, kustomize among them, take a date for more than text.
        return bool(is_plain) and resolve(text) == text and not re.match(r"\d+[-:]\d", text)
    except NotFiniteError:
        return False
