"""Where each value of a document is written. Built only for documents that need it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from yaml import (
    AliasEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceStartEvent,
    YAMLError,
)
from yaml._yaml import CParser

from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import MAX_DEPTH
from kpreflight.source.scalars import NotFiniteError, is_printable, key_text, resolve
from kpreflight.source.syntax_errors import FORBIDDEN

# What JSON or kubectl allows and libyaml does not. Masking it keeps every offset.
_UNPARSABLE = rf"\\(?=u[dD][89a-fA-F]|')|{FORBIDDEN}"
_FEW_ENTRIES = 32  # Scanning these is quicker than indexing them.
_NODE_EVENTS = frozenset({ScalarEvent, MappingStartEvent, SequenceStartEvent, AliasEvent})


class Span:
    """A value's offsets in its document. `start` includes an anchor or a tag."""

    text: str | None = None  # A scalar's content.
    style = ""  # A scalar's `'`, `"`, `|` or `>`; `flow` for `[...]` and `{...}`.
    entries: list[tuple[Span, Span]] | None = None  # A mapping's own keys and values.
    items: list[Span] | None = None
    anchor: str | None = None
    target: Span | None = None  # What an alias stands for.

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end

    @property
    def key_name(self) -> str:
        """The name that this scalar has as a key."""
        text = (self.target or self).text or ""
        with suppress(NotFiniteError):
            return text if self.style else key_text(resolve(text))
        return text

    @property
    def is_merge_key(self) -> bool:
        return self.text == "<<" and not self.style

    def walk(self) -> Iterator[Span]:
        """This value and every key and value in it, in the order of the text."""
        pending = [self]
        while pending:
            yield (span := pending.pop())
            pending += reversed(span.items or [*chain(*span.entries or ())])

    def merged(self) -> Iterator[Span]:
        """The mappings that this value of a merge key brings in, the winning one first."""
        value = self.target or self
        return (item.target or item for item in value.items or [value])

    @cached_property
    def _by_name(self) -> dict[str | None, tuple[Span, Span]]:
        entries = self.entries or ()
        return {name: entry for entry in entries for name in (entry[0].text, entry[0].key_name)}

    def entry(self, name: str) -> tuple[Span, Span] | None:
        """The key and value that take effect, through aliases and merge keys."""
        mapping = self.target or self
        if len(mapping.entries or ()) > _FEW_ENTRIES and "<<" not in mapping._by_name:
            return mapping._by_name.get(name)
        pending, seen = [iter(reversed(mapping.entries or ()))], set()
        while pending:
            for key, value in pending[-1]:
                if key.is_merge_key:
                    sources = [source for source in value.merged() if source not in seen]
                    seen.update(sources)
                    pending += [iter(reversed(s.entries or ())) for s in reversed(sources)]
                    break
                if name == key.text or name == key.key_name:
                    return key, value
            else:
                pending.pop()
        return None

    def trail(self, path: FieldPath) -> list[tuple[Span | None, Span]]:
        """The key and value at the root and at each step of the path, as far as it exists."""
        trail: list[tuple[Span | None, Span]] = [(None, self)]
        for step in path:
            current = trail[-1][1].target or trail[-1][1]
            if isinstance(step, int):
                if step >= len(current.items or ()):
                    break
                trail.append((None, (current.items or [])[step]))
            elif entry := current.entry(step):
                trail.append(entry)
            else:
                break
        return trail

    def find(self, path: FieldPath) -> Span | None:
        trail = self.trail(path)
        return trail[-1][1] if len(trail) > len(path) else None

    def marked(self, path: FieldPath, on_key: bool = False) -> tuple[int, int]:
        """What to underline: a scalar, else its key. For an absent field, its nearest parent."""
        trail = self.trail(path)
        key, value = trail[-1]
        is_scalar = value.entries is None and value.items is None and value.end > value.start
        is_block = value.style in ("|", ">")
        if key and (on_key or len(trail) <= len(path) or is_block or not is_scalar):
            return key.start, key.end
        if value.entries and value.style != "flow":
            first = value.entries[0][0]
            return first.start, first.end
        return value.start, value.end


def parse_spans(text: str) -> Span:
    """The spans of one document, as far as it can be parsed."""
    if "\\" in text or not is_printable(text):
        text = re.sub(_UNPARSABLE, "_", text)
    top: list[Span] = []
    with suppress(YAMLError, RecursionError):
        take: Any = CParser(text).get_event
        take(), take()  # The stream and the document start.
        _read_children(take, top, {}, 0)
    return top[0] if top else Span(0, 0)


def _read_children(take: Any, into: list[Span], anchors: dict[str, Span], depth: int) -> Any:
    """Add the values up to the end of the open collection. Returns the event that ends it."""
    while (kind := type(event := take())) in _NODE_EVENTS:
        span = Span(event.start_mark.index, event.end_mark.index)
        into.append(span)
        if kind is AliasEvent:
            span.target = anchors.get(event.anchor)
            continue
        if event.anchor:
            span.anchor = event.anchor
            anchors[event.anchor] = span
        if kind is ScalarEvent:
            span.text, span.style = event.value, event.style
            continue
        if depth >= MAX_DEPTH:
            raise RecursionError
        span.style = "flow" if event.flow_style else ""
        children: list[Span] = []
        try:
            last = _read_children(take, children, anchors, depth + 1)
        finally:
            if kind is MappingStartEvent:
                span.entries = list(zip(children[::2], children[1::2], strict=False))
            else:
                span.items = children
        # A block collection ends with its last value, not at the next token.
        span.end = last.end_mark.index if event.flow_style else children[-1].end
    return event
