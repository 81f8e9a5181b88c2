"""Command lines as messages and the lock file show them: without credentials."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

MASK = "***"
_SECRET_NAME = (
    r"(?:pass(?:word|wd)?|secret|token|credentials?|auth|(?:api|access|private)[-_.]?key)"
)
_LONGEST_ITEM, _MOST_ITEMS = 60, 8


def masked(argv: Iterable[str]) -> list[str]:
    """Hides a URL's password, and what follows a name such as `--password` or `TOKEN=`."""
    words, follows_name = [], False
    for word in argv:
        safe = re.sub(r"(://[^/:@\s]*:)[^/@\s]+@", rf"\1{MASK}@", word)
        value = r"""(?:"[^"]*"|'[^']*'|\S+)"""
        safe = re.sub(
            rf"(?i)({_SECRET_NAME}[=:\s]\s*(?:bearer |basic )?){value}", rf"\1{MASK}", safe
        )
        safe = re.sub(r"(?i)\b(bearer )\S+", rf"\1{MASK}", safe)
        words.append(MASK if follows_name and not word.startswith("-") else safe)
        follows_name = bool(re.fullmatch(rf"(?i)-[\w.-]*{_SECRET_NAME}", word))
    return words


def shown(argv: Sequence[str], around: int = 0) -> str:
    """`[a, 'b c']`, cut down to the items near the one at `around`."""
    first = max(0, min(around - _MOST_ITEMS // 2, len(argv) - _MOST_ITEMS))
    words = [_item(word) for word in masked(argv)[first : first + _MOST_ITEMS]]
    more = len(argv) > first + _MOST_ITEMS
    return f"[{', '.join(['...'] * (first > 0) + words + ['...'] * more)}]"


def _item(word: str) -> str:
    short = word if len(word) <= _LONGEST_ITEM else f"{word[:_LONGEST_ITEM]}..."
    return short if re.fullmatch(r"[\w./=:@*+-]+", short) else repr(short)
