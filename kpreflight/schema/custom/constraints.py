"""The keywords that limit one value: enums, bounds, lengths, patterns and formats."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from kpreflight.schema.custom.spec import InvalidSchemaError, Spec
from kpreflight.wording import counted, listed, quoted

# Gives the end of a message, such as "must be at least 1", for a value that it refuses.
Constraint = Callable[[Any], str | None]

_SIZES = {"Length": (str, "character"), "Items": (list, "item"), "Properties": (dict, "field")}
_INT32_SINCE = 36
_LOWER, _UPPER = 1, -1  # The side of a bound on which values must lie.
_NEVER_SHOWN = ("password", "byte")


def constraints_of(spec: Spec, minor: int) -> list[Constraint]:
    if minor not in spec.memo:
        spec.memo[minor] = list(_compile(spec.raw, minor))
    found: list[Constraint] = spec.memo[minor]
    return found


def _compile(raw: dict[str, Any], minor: int) -> Iterator[Constraint]:
    form = raw.get("format", "")
    show = _hidden if form in _NEVER_SHOWN else _shown
    if raw.get("enum"):
        yield partial(_enum, raw["enum"], show)
    for suffix, (kind, noun) in _SIZES.items():
        least, most = raw.get(f"min{suffix}"), raw.get(f"max{suffix}")
        if least or most is not None:
            yield partial(_size, kind, noun, least or 0, most)
    if "minimum" in raw:
        yield partial(_bound, raw["minimum"], _LOWER, raw.get("exclusiveMinimum", False))
    if "maximum" in raw:
        yield partial(_bound, raw["maximum"], _UPPER, raw.get("exclusiveMaximum", False))
    if raw.get("multipleOf", 0) > 0:
        yield partial(_multiple, raw["multipleOf"])
    if raw.get("pattern"):
        yield _pattern(raw["pattern"], show)
    if raw.get("type") not in ("integer", "number"):
        if form:
            yield from _format(form, minor, show)
    elif form == "int32" and raw["type"] == "integer" and minor >= _INT32_SINCE:
        yield partial(_bound, -(2**31), _LOWER, False)
        yield partial(_bound, 2**31 - 1, _UPPER, False)


def _literal(value: Any) -> str:
    return quoted(value) if type(value) is str else json.dumps(value)


def _shown(value: Any) -> str:
    return "" if type(value) in (dict, list) else f", not {_literal(value)}"


def _hidden(value: Any) -> str:
    return ""


def _enum(choices: list[Any], show: Callable[[Any], str], value: Any) -> str | None:
    if value is not None and value in choices:
        return None
    allowed = [_literal(choice) for choice in choices if choice is not None]
    return f"must be {listed(allowed, 'or', most=8)}{show(value)}"


def _size(kind: type[Any], noun: str, least: int, most: int | None, value: Any) -> str | None:
    if type(value) is not kind:
        return None
    size = len(value)
    if size < least:
        return f"must have at least {counted(least, noun)}, not {size}"
    if most is not None and size > most:
        return f"must have at most {counted(most, noun)}, not {size}"
    return None


def _bound(limit: float, sign: int, is_exclusive: bool, value: Any) -> str | None:
    if type(value) not in (int, float):
        return None
    # The server cuts off the limit's fraction when the value is an integer.
    room = sign * (value - (int(limit) if type(value) is int else limit))
    if room > 0 or (room == 0 and not is_exclusive):
        return None
    lower, upper = ("above", "below") if is_exclusive else ("at least", "at most")
    return f"must be {lower if sign == _LOWER else upper} {limit}, not {value}"


def _multiple(factor: float, value: Any) -> str | None:
    if type(value) is int and type(factor) is int:
        fits = value % factor == 0
    elif type(value) in (int, float):
        times = abs(value / factor)
        fits = min(times % 1, -times % 1) <= 2e-9 * times
    else:
        return None
    return None if fits else f"must be a multiple of {factor}, not {value}"


def _pattern(pattern: str, show: Callable[[Any], str]) -> Constraint:
    from kpreflight.schema.patterns import PatternError, is_found

    def check(value: Any) -> str | None:
        try:
            fits = type(value) is not str or is_found(pattern, value)
        except PatternError:
            raise InvalidSchemaError from None
        return None if fits else f"must match the pattern {quoted(pattern)}{show(value)}"

    return check


def _format(name: str, minor: int, show: Callable[[Any], str]) -> Iterator[Constraint]:
    from kpreflight.schema.custom.formats import format_test

    if test := format_test(name, minor):
        words = f"must have the format `{name}`"
        yield lambda value: None if type(value) is not str or test(value) else words + show(value)
