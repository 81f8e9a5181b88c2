"""Bounds an expression's time and memory before it runs. cel-cpp limits only the steps of loops."""

from __future__ import annotations

import marshal
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from kpreflight.schema.cel.syntax import Expr, tree_of

_MOST_WORK = 10**8  # In bytes that are read or built.
_MOST_STEPS, _LONGEST_RANGE = 10**4, 10**6  # cel-cpp's own limits.
_MULTIPLYING = ("replace", "join")
_PAIRWISE = ("contains", "intersects", "equivalent", "distinct")
_MATCHING = ("matches", "find", "findAll")
_INSTANT = ("_&&_", "_||_", "!_", "size", "_[_]", "_[?_]", "_?._", "_?_:_", "orValue")
_SHRINKING = ("_==_", "_!=_", "_&&_", "_||_", "!_", "size", "matches", "@in")


class _TooMuchWorkError(Exception):
    pass


class _Extent(NamedTuple):
    """The most bytes that a value takes, and the parts of the data that it may be, if known."""

    size: int
    values: list[Any] | None = None

    @classmethod
    def of(cls, values: list[Any]) -> _Extent:
        return cls(max((len(marshal.dumps(value)) for value in values), default=0), values)

    @property
    def length(self) -> int:
        if self.values is None:
            return self.size
        return max((len(v) for v in self.values if type(v) in (list, dict)), default=1)

    def field(self, name: str) -> _Extent:
        if self.values is None:
            return self
        return self.of([v[name] for v in self.values if type(v) is dict and name in v])

    def member(self) -> _Extent:
        if self.values is None:
            return self
        groups = ([*v, *v.values()] if type(v) is dict else v for v in self.values)
        return self.of([each for group in groups if type(group) is list for each in group])


@lru_cache(maxsize=4096)
def may_be_costly(text: str) -> bool:
    """Whether the work can grow faster than the data."""
    costly = (*_MULTIPLYING, *_PAIRWISE, *_MATCHING, "range")
    return any(expr.name in costly or expr.form == "loop" for expr in tree_of(text).walk())


def is_affordable(text: str, data: dict[str, Any]) -> bool:
    # A size that is rounded up lets most calls share one answer.
    size = 2 ** len(marshal.dumps(data)).bit_length()
    return _fits_any_data(text, size) or _Estimate(_Extent(size, [data])).fits(text)


@lru_cache(maxsize=4096)
def _fits_any_data(text: str, size: int) -> bool:
    return _Estimate(_Extent(size)).fits(text)


class _Estimate:
    def __init__(self, variables: _Extent) -> None:
        self._variables = variables
        self._work = 0

    def fits(self, text: str) -> bool:
        try:
            self._extent(tree_of(text), {}, 1)
        except _TooMuchWorkError:
            return False
        return True

    def _extent(self, expr: Expr, scope: Mapping[str, _Extent], times: int) -> _Extent:
        if expr.form == "name":
            return scope.get(expr.name) or self._variables.field(expr.name)
        if expr.form == "literal":
            return _Extent(len(expr.value) + 1)
        if expr.form == "loop":
            return self._loop(expr, scope, times)
        parts = [self._extent(part, scope, times) for part in expr.parts]
        if expr.form in ("select", "has"):
            return parts[0].field(expr.name) if expr.form == "select" else _Extent(1)
        size = _size_of_call(expr, [part.size for part in parts])
        self._work += times * _work_of_call(expr, parts, size)
        if self._work > _MOST_WORK:
            raise _TooMuchWorkError
        return parts[0].member() if expr.name == "_[_]" else _Extent(size)

    def _loop(self, loop: Expr, scope: Mapping[str, _Extent], times: int) -> _Extent:
        total, *variables = loop.value
        over, start = (self._extent(part, scope, times) for part in loop.parts[:2])
        inner = {**scope, total: start, **dict.fromkeys(variables, over.member())}
        steps = min(over.length, _MOST_STEPS)
        step = self._extent(loop.parts[3], inner, min(times * steps, _MOST_STEPS))
        builds = loop.parts[1].form != "literal"
        result = _Extent(steps * step.size if builds else 1)
        return self._extent(loop.parts[4], {**scope, total: result}, times)


def _size_of_call(call: Expr, sizes: list[int]) -> int:
    if call.name in _MULTIPLYING and len(sizes) > 1:
        return (sizes[0] + 1) * (max(sizes[2:3] or sizes[1:]) + 1)
    if call.name == "range":
        return _LONGEST_RANGE
    return 1 if call.name in _SHRINKING else sum(sizes)


def _work_of_call(call: Expr, parts: list[_Extent], size: int) -> int:
    sizes = [part.size for part in parts]
    if call.name in _INSTANT:
        return 1
    if call.name in ("_==_", "_!=_"):
        return min(sizes)
    if call.name == "distinct" or (call.name in _PAIRWISE and call.parts[0].name == "sets"):
        return max(part.length for part in parts) * sum(sizes)
    if call.name in _MATCHING and len(parts) > 1:
        # At worst RE2 follows each state of the pattern, and `findAll` starts over at each byte.
        pattern = call.parts[1].value if call.parts[1].form == "literal" else ""
        states = sizes[1] + sum(map(int, re.findall(r"(\d{1,4}),?}", pattern)))
        return states * sizes[0] ** (2 if call.name == "findAll" else 1)
    return max(size, sum(sizes))
