"""Small insertions in an expression's text, after which cel-cpp computes what the server does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product

from kpreflight.schema.cel.syntax import Expr
from kpreflight.schema.cel.types import Type

# A function that cel-cpp has too cannot get another overload, so ours has a longer name.
_SUFFIXES = {
    **dict.fromkeys(product(("indexOf", "lastIndexOf"), ("list", "dyn", "unknown")), "Item"),
    ("getMilliseconds", "duration"): "InAll",
}
# Python can return a list, but not an optional.
LISTS_FOR_OPTIONALS = ("validate", "format.named")
_STRING = r"""[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")|('''|\"\"\"|'|")(?:\\.|.)*?\1"""
_BRACKETS = rf"(?s){_STRING}|//[^\n]*|[][()]"


class Patches:
    def __init__(self, text: str) -> None:
        self._text = text
        self._insertions: dict[int, str] = {}
        self.suffice = True  # False once cel-cpp would compute something else all the same.

    def applied(self) -> str:
        text = self._text
        for offset, insertion in sorted(self._insertions.items(), reverse=True):
            text = text[:offset] + insertion + text[offset:]
        return text

    def function(self, expr: Expr, name: str, arguments: Sequence[Type]) -> str:
        """The name of the function to call."""
        if name in LISTS_FOR_OPTIONALS:
            self._append(expr, ".first()")
            return name
        for argument in arguments:
            self.require_plain(argument.inner if name not in ("size", "hasValue") else argument)
        suffix = _SUFFIXES.get((name, arguments[0].kind), "") if arguments else ""
        if suffix:
            self._insertions[len(self._text[: expr.offset].rstrip())] = suffix
        return name + suffix

    def parsed(self, expr: Expr, type: Type) -> Type:
        """The bindings take no durations or timestamps as data, so the expression parses them."""
        self._append(expr, ".toDuration()" if type.kind == "duration" else ".toTimestamp()")
        return type._replace(is_text=False)

    def _append(self, expr: Expr, insertion: str) -> None:
        if expr.form in ("name", "select"):
            word = re.compile(rf"\.?\s*{re.escape(expr.name)}\b").match(self._text, expr.offset)
            end = word and word.end()
        else:
            end = self._closing(expr.offset)
        if end:
            self._insertions[end] = insertion
        else:
            self.suffice = False

    def _closing(self, start: int) -> int | None:
        depth = 0
        for token in re.compile(_BRACKETS).finditer(self._text, start):
            depth += (token[0] in "([") - (token[0] in ")]")
            if depth <= 0:
                return token.end() if token[0] in ")]" and depth == 0 else None
        return None

    def compared(self, one: Type, other: Type) -> None:
        self.suffice &= not one.is_unordered
        self.require_plain(other if other.is_text else other.inner)

    def require_plain(self, type: Type) -> None:
        """For a value that is used where no insertion reaches it."""
        self.suffice &= not type.is_text
