"""Small helpers that keep messages alike."""

from __future__ import annotations

from collections.abc import Iterable

_LONGEST_VALUE = 80


def quoted(value: object) -> str:
    """A user's value for a message: in quotes, on one line, and short."""
    text = str(value).replace("\n", "\\n")
    return f"'{text}'" if len(text) <= _LONGEST_VALUE else f"'{text[:_LONGEST_VALUE]}...'"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(items: Iterable[str], conjunction: str = "and", most: int = 6) -> str:
    """`a, b and c`, cut short after `most` items."""
    names = list(items)
    if len(names) > most:
        names[most:] = [f"{len(names) - most} more"]
    return (
        "".join(names) if len(names) < 2 else f"{', '.join(names[:-1])} {conjunction} {names[-1]}"
    )


def closest(word: str, choices: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The choice that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower()[:_LONGEST_VALUE], by_lower, 1, cutoff)
    return by_lower[matches[0]] if matches else None
