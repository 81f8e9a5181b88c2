"""Which scalars the API server decodes into each of its types."""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable
from typing import Any

from kpreflight.kube.quantity import parse_quantity

_TIME = r"(\d{4}-\d\d-\d\d)T([01]?\d|2[0-3]):[0-5]\d:[0-5]\d([.,]\d+)?(Z|[-+](\d\d):(\d\d))"


def _is_int32(value: Any) -> bool:
    return type(value) is int and -(2**31) <= value < 2**31


def _is_quantity(value: Any) -> bool:
    # The server trims the JSON text, in which a line break or a tab is an escape.
    is_plain = min(value, default=" ") >= " " if type(value) is str else type(value) in (int, float)
    return is_plain and parse_quantity(value) is not None


def is_base64(value: Any) -> bool:
    if type(value) is not str:
        return False
    text = value.replace("\n", "").replace("\r", "")
    try:
        binascii.a2b_base64(text, strict_mode=True)
    except ValueError:
        return False
    return len(text) % 4 == 0 and not text.endswith("===")


def _is_byte_list(value: Any) -> bool:
    return type(value) is list and all(type(item) is int and 0 <= item < 256 for item in value)


def is_time(value: Any) -> bool:
    from datetime import date

    match = re.fullmatch(_TIME, value, re.ASCII) if type(value) is str else None
    try:
        return bool(match and date.fromisoformat(match[1].replace("0000-", "2000-")))
    except ValueError:
        return False


ACCEPTS: dict[str, Callable[[Any], bool]] = {
    "any": lambda value: True,
    "string": lambda value: type(value) is str,
    "boolean": lambda value: type(value) is bool,
    "number": lambda value: type(value) in (int, float),
    "int32": _is_int32,
    "int64": lambda value: type(value) is int and -(2**63) <= value < 2**63,
    "int-or-string": lambda value: type(value) is str or _is_int32(value),
    "quantity": _is_quantity,
    "byte": lambda value: is_base64(value) or _is_byte_list(value),
    "time": is_time,
    "micro-time": lambda value: is_time(value) and bool(re.search(r"[.,]\d{6}\D", value)),
}

ZERO: dict[str, Callable[[], Any]] = {
    **dict.fromkeys(("struct", "map"), dict),
    **dict.fromkeys(("string", "byte", "time", "micro-time"), str),
    **dict.fromkeys(("number", "int32", "int64", "int-or-string", "quantity"), int),
    "list": list,
    "boolean": bool,
    "any": lambda: None,
}
