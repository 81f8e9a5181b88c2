"""Bounds the size of what an expression builds. cel-cpp limits loops, but not memory."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from kpreflight.schema.cel.syntax import Expr, tree_of

_LARGEST = 10**8
_MULTIPLYING = ("replace", "join")
_SHRINKING = ("_==_", "_!=_", "_&&_", "_||_", "!_", "size", "matches", "@in")
_LONGEST_RANGE = 10**6


class _TooLargeError(Exception):
    pass


@lru_cache(maxsize=4096)
def may_grow(text: str) -> bool:
    """Whether a value can outgrow the data by more than the length of the expression."""
    return any(
        expr.name in (*_MULTIPLYING, "range") or (expr.form == "loop" and _builds(expr))
        for expr in tree_of(text).walk()
    )


def _builds(loop: Expr) -> bool:
    return loop.parts[1].form != "literal"


@lru_cache(maxsize=4096)
def stays_small(text: str, data_size: int) -> bool:
    def size(expr: Expr, scope: Mapping[str, int]) -> int:
        if expr.form == "name":
            return scope.get(expr.name, data_size)
        if expr.form == "loop":
            total, *variables = expr.value
            over, start = (size(part, scope) for part in expr.parts[:2])
            step = size(expr.parts[3], {**scope, total: start, **dict.fromkeys(variables, over)})
            return size(expr.parts[4], {**scope, total: step if _builds(expr) else 1})
        sizes = [size(part, scope) for part in expr.parts]
        found = sum(sizes) + (len(expr.value) if expr.form == "literal" else 0)
        if expr.name in _MULTIPLYING and expr.form == "method" and len(sizes) > 1:
            found = (sizes[0] + 1) * (max(sizes[2:3] or sizes[1:]) + 1)
        elif expr.name == "range" and expr.form == "method":
            found = _LONGEST_RANGE
        if found > _LARGEST:
            raise _TooLargeError
        return 1 if expr.name in _SHRINKING and expr.form != "select" else found

    try:
        size(tree_of(text), {})
    except _TooLargeError:
        return False
    return True
