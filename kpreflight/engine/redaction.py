"""Keeps Secret values and credentials out of everything that is shown."""

from __future__ import annotations

import re

from kpreflight.source.texts import Text

_SECRET_KIND = r"""(?i)\bkind["']?\s*:\s*["']?Secret(List)?\b|\bstringData\b"""


def may_show_line(text: Text, line: int) -> bool:
    """False for every line of a document that holds a Secret."""
    start, _ = text.line_range(line)
    first = text.content.rfind("\n---", 0, start) + 1
    last = text.content.find("\n---", start)
    return not re.compile(_SECRET_KIND).search(text.content, first, last if last > 0 else 2**62)


def redact(text: str) -> str:
    """Masks the password in a URL. The length stays, and so do the columns."""
    return re.sub(r"(://[^/:@\s]+:)([^/@\s]+)@", lambda m: f"{m[1]}{'*' * len(m[2])}@", text)
