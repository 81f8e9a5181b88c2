"""Where each value of a document is written. Built only for documents that need it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from yaml import (
    AliasEvent,
    CollectionEndEvent,
    MappingStartEvent,
    NodeEvent,
    ScalarEvent,
    YAMLError,
)
from yaml._yaml import CParser

from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import MAX_DEPTH
from kpreflight.source.scalars import NotFiniteError, key_text, resolve
from kpreflight.source.syntax_errors import FORBIDDEN

# What JSON or kubectl allows and libyaml does not. Masking it keeps every offset.
_UNPARSABLE = rf"\\(?=u[dD][89a-fA-F]|')|{FORBIDDEN}"


class Span:
    """A value's offsets in its document. `start` includes an anchor or a tag."""

    __slots__ = ("anchor", "end", "entries", "items", "start", "style", "target", "text")

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.text: str | None = None  # A scalar's content.
        self.style = ""  # A scalar's `'`, `"`, `|` or `>`; `flow` for `[...]` and `{...}`.
        self.entries: list[tuple[Span, Span]] | None = None  # A mapping's own keys and values.
        self.items: list[Span] | None = None
        self.anchor: str | None = None
        self.target: Span | None = None  # What an alias stands for.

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

    def merged(self) -> Iterator[Span]:
        """The mappings that this value of a merge key brings in, the winning one first."""
        value = self.target or self
        return (item.target or item for item in value.items or [value])

    def entry(self, name: str) -> tuple[Span, Span] | None:
        """The key and value that take effect, through aliases and merge keys."""
        pending, seen = [iter(reversed((self.target or self).entries or ()))], set()
        while pending:
            for key, value in pending[-1]:
                if key.is_merge_key:
                    sources = [source for source in value.merged() if source not in seen]
                    seen.update(sources)
                    pending += [iter(reversed(s.entries or ())) for s in reversed(sources)]
                    break
                if name in (key.text, key.key_name):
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
    holder = Span(0, 0)
    holder.items = []
    open_spans = [holder]
    keys: list[Span | None] = [None]
    anchors: dict[str, Span] = {}
    take: Any = CParser(re.sub(_UNPARSABLE, "_", text)).get_event
    with suppress(YAMLError):
        while (event := take()) and len(open_spans) <= MAX_DEPTH + 1:
            if isinstance(event, CollectionEndEvent):
                keys.pop()
                _close(open_spans.pop(), event)
            elif isinstance(event, NodeEvent):
                span = _open(event, anchors)
                parent, key = open_spans[-1], keys[-1]
                if parent.items is not None:
                    parent.items.append(span)
                elif key is None:
                    keys[-1] = span
                elif parent.entries is not None:
                    parent.entries.append((key, span))
                    keys[-1] = None
                if span.entries is not None or span.items is not None:
                    open_spans.append(span)
                    keys.append(None)
    return holder.items[0] if holder.items else Span(0, 0)


def _open(event: Any, anchors: dict[str, Span]) -> Span:
    span = Span(event.start_mark.index, event.end_mark.index)
    kind = type(event)
    if kind is AliasEvent:
        span.target = anchors.get(event.anchor)
        return span
    if kind is ScalarEvent:
        span.text, span.style = event.value, event.style
    else:
        span.style = "flow" if event.flow_style else ""
        if kind is MappingStartEvent:
            span.entries = []
        else:
            span.items = []
    if event.anchor:
        span.anchor = event.anchor
        anchors[event.anchor] = span
    return span


def _close(span: Span, event: Any) -> None:
    """A block collection ends with its last value, not at the next token."""
    if span.style == "flow":
        span.end = event.end_mark.index
    elif span.entries:
        span.end = span.entries[-1][1].end
    elif span.items:
        span.end = span.items[-1].end
