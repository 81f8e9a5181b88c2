"""Literal arguments that the API server checks when it compiles an expression."""

from __future__ import annotations

from collections.abc import Sequence

from kpreflight.schema.cel.environment import CompileError
from kpreflight.schema.cel.syntax import Expr
from kpreflight.wording import quoted

_POSITIONS = {"matches": 1, "find": 1, "findAll": 1, "duration": 0, "timestamp": 0}


def require_valid_literal(function: str, arguments: Sequence[Expr]) -> None:
    position = _POSITIONS.get(function, len(arguments))
    if position >= len(arguments) or arguments[position][:2] != ("literal", "string"):
        return
    text = arguments[position].value
    if function == "duration":
        from kpreflight.kube.duration import parse_duration

        if parse_duration(text) is None:
            raise CompileError(f"{quoted(text)} is no duration; the largest unit is `h`")
    elif function == "timestamp":
        from kpreflight.schema.scalar_forms import is_time

        if not is_time(text):
            raise CompileError(f"{quoted(text)} is no time such as '2024-01-31T12:00:00Z'")
    else:
        from kpreflight.schema.patterns import pattern_fault

        if fault := pattern_fault(text):
            raise CompileError(f"invalid regular expression: {fault}")
