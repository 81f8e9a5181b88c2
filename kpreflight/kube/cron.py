"""The schedules that a CronJob accepts."""

from __future__ import annotations

import re

from kpreflight.kube.duration import parse_duration

_MACROS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
# What a field holds, its lowest and highest value, and names for the values from the lowest on.
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)


def schedule(text: str) -> str | None:
    """What is wrong with a schedule, apart from the time zone that it may start with."""
    if text.startswith(("TZ=", "CRON_TZ=")):
        text = text.partition(" ")[2].strip()
    if text.startswith("@every "):
        is_duration = parse_duration(text.removeprefix("@every ")) is not None
        return None if is_duration else "needs a duration such as 90m after '@every'"
    if text.startswith("@"):
        return None if text in _MACROS else f"must be one of {', '.join(_MACROS)}"
    parts = text.split()
    if len(parts) != len(_FIELDS):
        return f"must have 5 fields (minute, hour, day, month, weekday), not {len(parts)}"
    for part, (what, low, high, names) in zip(parts, _FIELDS, strict=True):
        for item in filter(None, part.split(",")):
            if not _is_range(item.lower(), low, high, names.split()):
                return f"has an invalid {what} (use {low} to {high}, '*', ranges and steps)"
    return None


def _is_range(item: str, low: int, high: int, names: list[str]) -> bool:
    span, slash, step = item.partition("/")
    if slash and _number(step) < 1:
        return False
    ends = span.split("-")
    if ends[0] in ("*", "?"):
        return True
    values = [names.index(end) + low if end in names else _number(end) for end in ends]
    return len(ends) <= 2 and low <= values[0] <= values[-1] <= high


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"\+?[0-9]{1,18}", text) else -1
