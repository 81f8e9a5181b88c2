"""Resource quantities such as `500m` and `1Gi`."""

from __future__ import annotations

import re
from functools import lru_cache

UNIT = 10**9
_FORM = re.compile(
    r"([-+]?)([0-9]{0,999})(?:\.([0-9]{0,999}))?(?:[eE]([-+]?[0-9]{1,18})|([KMGTPE]i|[numkMGTPE]?))"
)
_POWERS_OF_TEN = dict(zip(("n", "u", "m", "", *"kMGTPE"), range(-9, 19, 3), strict=True))
_LARGEST_EXPONENT = 2000


@lru_cache(maxsize=4096)
def parse_quantity(value: str | float) -> int | None:
    """The value in billionths, rounded away from zero as the API server does; None if invalid."""
    text = str(value).strip()
    match = _FORM.fullmatch(text)
    if not match or not text:
        return None
    sign, whole, fraction, exponent, suffix = match.groups("")
    amount = int(whole + fraction or "0")
    if suffix.endswith("i"):
        amount <<= 10 * ("KMGTPE".index(suffix[0]) + 1)
    power = int(exponent) if exponent else _POWERS_OF_TEN.get(suffix, 0)
    power = max(-_LARGEST_EXPONENT, min(power + 9 - len(fraction), _LARGEST_EXPONENT))
    scale: int = 10 ** abs(power)
    amount = amount * scale if power >= 0 else -(-amount // scale)
    return -amount if sign == "-" else amount
