"""Go durations such as `1h30m`."""

from __future__ import annotations

import re

_SECONDS = {"ns": 1e-9, "us": 1e-6, "\xb5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3}
_SECONDS |= {"s": 1, "m": 60, "h": 3600}
_TERM = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})"
_LONGEST = 2**63 / 1e9


def parse_duration(text: str) -> float | None:
    """The seconds, or None where Go's `time.ParseDuration` fails."""
    if not re.fullmatch(rf"[-+]?(?:0|(?:{_TERM})+)", text):
        return None
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_TERM, text))
    if seconds > _LONGEST:
        return None
    return -seconds if text.startswith("-") else seconds
