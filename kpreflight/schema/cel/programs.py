"""An expression that is ready to be evaluated."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from cel_expr_python import cel  # type: ignore[import-untyped]

from kpreflight.schema.cel.checker import Checker, Scope
from kpreflight.schema.cel.environment import CompileError, UnsupportedError, parse
from kpreflight.schema.cel.growth import is_affordable, may_be_costly
from kpreflight.schema.cel.syntax import tree_of

# Errors that the server's CEL raises as well, in our words: cel-cpp's may quote the data.
_SHARED_ERRORS = {
    "Key not found": "a field or key that it reads is absent",
    "Index error": "an index is out of range",
    "OUT_OF_RANGE|[Cc]onver": "a value is malformed or out of range",
    "by zero": "it divides by zero",
    "dereference": "an optional value is absent",
    "substring|charAt|index out of": "a position is outside its string",
    "invalid regular expression": "a regular expression is invalid",
}
_parsed = lru_cache(maxsize=4096)(parse)


class EvaluationError(Exception):
    """The expression ends in an error on the API server too."""


class Program:
    """One that does not compile is made all the same, and `evaluate` calls it unsupported."""

    def __init__(self, text: str, variables: Scope) -> None:
        self.text = text
        self._expression: cel.Expression | None = None
        self.variables_read: set[str] = set()
        try:
            checked = Checker(text, variables)
            self.variables_read = checked.variables_read
            if checked.patches.suffice:
                self._expression = _parsed(_without_old_self(checked))
        except (CompileError, UnsupportedError):
            return
        self._reads_dyn = checked.reads_dyn
        self._may_be_costly = may_be_costly(text)

    def evaluate(self, data: dict[str, Any]) -> Any:
        """Raises `EvaluationError` or `UnsupportedError`."""
        if self._expression is None:
            raise UnsupportedError
        if self._may_be_costly and not is_affordable(self.text, data):
            raise UnsupportedError
        try:
            result = self._expression.eval(data=data)
            value = result.value()
        except (RuntimeError, UnicodeError):  # Such as more than 10,000 steps of a loop.
            raise UnsupportedError from None
        if type(value) is str and result.type() == cel.Type.ERROR:
            raise self._error(value, data)
        return value

    def _error(self, message: str, data: dict[str, Any]) -> Exception:
        is_about_micros = "Duration" in message and _has_micro_sign(self.text, data)
        if is_about_micros or "Non-CEL value" in message:
            return UnsupportedError()
        if self._reads_dyn and "No matching overloads" in message:
            return EvaluationError("a value is not of the type that it expects")
        for pattern, words in _SHARED_ERRORS.items():
            if re.search(pattern, message):
                return EvaluationError(words)
        return UnsupportedError()


def _has_micro_sign(text: str, data: dict[str, Any]) -> bool:
    """Go reads it in a duration, and cel-cpp does not."""
    return bool(re.search("[\u00b5\u03bc]s", repr((tree_of(text), data))))


def _without_old_self(checked: Checker) -> str:
    """A new object has no old one, and the bindings take no empty optional as data."""
    text = checked.patches.applied()
    if "oldSelf" not in checked.variables_read:
        return text
    return f"[optional.none()].map(oldSelf, {text}\n)[0]"
