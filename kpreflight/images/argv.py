"""Command lines as messages and the lock file show them: without credentials."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from kpreflight.kube import credentials

_MASK = "***"
_LONGEST_ITEM, _MOST_ITEMS = 60, 8


def masked(argv: Iterable[str]) -> list[str]:
    """Hides a credential in an item, and the item after a flag such as `--password`."""
    words, follows_name = [], False
    for word in argv:
        hidden = credentials.masked(word, credentials.credential_spans(word))
        is_value = follows_name and not word.startswith(("-", "$"))
        words.append(_MASK if is_value else re.sub(r"\*{4,}", _MASK, hidden))
        follows_name = bool(re.fullmatch(r"-[\w.-]+", word)) and credentials.names_credential(word)
    return words


def shown(argv: Sequence[str], around: int = 0) -> str:
    """`[a, 'b c']`, cut down to the items near the one at `around`."""
    first = max(0, min(around - _MOST_ITEMS // 2, len(argv) - _MOST_ITEMS))
    start = max(first - 1, 0)  # The item before says whether the first is a credential.
    words = [_item(word) for word in masked(argv[start : first + _MOST_ITEMS])[first - start :]]
    before = ["..."] if first else []
    after = ["..."] if len(argv) > first + _MOST_ITEMS else []
    return f"[{', '.join(before + words + after)}]"


def _item(word: str) -> str:
    short = word if len(word) <= _LONGEST_ITEM else f"{word[:_LONGEST_ITEM]}..."
    return short if re.fullmatch(r"[\w./=:@*+-]+", short) else repr(short)
