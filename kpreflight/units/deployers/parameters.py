"""Fills a generator's parameters into an ApplicationSet's template.

Both template dialects are read as far as they name a parameter and pass it through simple
functions. Anything else becomes a variable, and so counts as unknown.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from kpreflight.source.paths import dig

_UNKNOWN = "${generated}"


def normalized(text: str) -> str:
    return re.sub(r"[^a-z0-9.-]", "-", text.lower()).strip("-.")


_FUNCTIONS: dict[str, Callable[..., str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "toString": str,
    "quote": lambda text: f'"{text}"',
    "base": lambda text: text.rpartition("/")[2],
    "normalize": normalized,
    "default": lambda text, fallback: text or fallback,
    "replace": str.replace,
    "trimPrefix": str.removeprefix,
    "trimSuffix": str.removesuffix,
}


def filled(value: Any, parameters: dict[str, Any], keep_unknown: bool = False) -> Any:
    def evaluated(action: re.Match[str]) -> str:
        result = _evaluate(action[1], parameters)
        return (action[0] if keep_unknown else _UNKNOWN) if result is None else result

    if isinstance(value, str):
        return re.sub(r"\{\{-?([^{}]*?)-?\}\}", evaluated, value)
    if isinstance(value, list):
        return [filled(item, parameters, keep_unknown) for item in value]
    if isinstance(value, dict):
        return {key: filled(item, parameters, keep_unknown) for key, item in value.items()}
    return value


def _evaluate(action: str, parameters: dict[str, Any]) -> str | None:
    first, *calls = map(_words, action.split("|"))
    if len(first) > 1 and first[0] in _FUNCTIONS:  # `f a .x` is `.x | f a`.
        first, calls = first[-1:], [first[:-1], *calls]
    text = _lookup(first, parameters)
    for name, *arguments in filter(None, calls):
        if text is None or name not in _FUNCTIONS or any(a.startswith(".") for a in arguments):
            return None
        try:
            text = _FUNCTIONS[name](text, *arguments)
        except TypeError:
            return None
    return text


def _words(text: str) -> list[str]:
    return [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', text)]


def _lookup(words: list[str], parameters: dict[str, Any]) -> str | None:
    is_index = len(words) > 2 and words[0] == "index"
    if len(words) != 1 and not is_index:
        return None
    name, *keys = words[1:] if is_index else words
    name = re.sub(r"\[(\d+)\]", r".segments.\1", name).lstrip("$.")  # `path[0]`
    steps = [*filter(None, name.split(".")), *keys]
    value = None if is_index else parameters.get(name)  # A key may hold dots.
    if value is None:
        value = dig(parameters, *(int(step) if step.isdecimal() else step for step in steps))
    if isinstance(value, dict):  # The older dialect says `path` for `path.path`.
        value = value.get("path")
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else None
