"""Finds the keys whose values kubectl drops without a word."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.source.problems import Problem
from kpreflight.source.spans import Span, parse_spans


def duplicate_keys(text: str) -> list[Problem]:
    mappings = (span.entries for span in parse_spans(text).walk() if span.entries)
    return [problem for entries in mappings for problem in _clashes(entries)]


def _clashes(entries: list[tuple[Span, Span]]) -> Iterator[Problem]:
    seen: dict[str, Span] = {}
    for key, value in entries:
        if key.is_merge_key:
            for name in [name for name in seen if any(s.entry(name) for s in value.merged())]:
                message = f"kubectl lets this merge override `{name}`, which is set above it"
                yield _problem(key, seen.pop(name), message, "move `<<` to the top of the mapping")
            continue
        name = key.key_name
        if name in seen:
            message = f"`{name}` is set twice; kubectl silently drops the first value"
            yield _problem(key, seen[name], message, "merge the two, or remove one")
        seen[name] = key


def _problem(key: Span, first: Span, message: str, advice: str) -> Problem:
    earlier = (first.start, first.end)
    return Problem("yaml/duplicate-key", key.start, key.end, message, advice, False, earlier)
