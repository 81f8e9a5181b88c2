"""The one cel-cpp environment, and its errors."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from cel_expr_python import cel  # type: ignore[import-untyped]

from kpreflight.schema.cel.functions import FUNCTIONS

_EXTENSIONS = """
extensions:
  - {name: optional}
  - {name: strings, version: 2}
  - {name: sets}
  - {name: lists, version: 2}
  - {name: two-var-comprehensions}
"""


class CompileError(Exception):
    """The API server would refuse the expression."""


class UnsupportedError(Exception):
    """What the API server makes of the expression cannot be known here."""


@cache
def environment() -> cel.Env:
    declarations = [
        cel.FunctionDecl(name, [_overload(name, *row) for row in overloads.items()])
        for name, overloads in FUNCTIONS.items()
    ]
    config = cel.NewEnvConfigFromYaml(_EXTENSIONS)
    return cel.NewEnv(config=config, functions=declarations)


def _overload(name: str, signature: str, function: Any) -> cel.Overload:
    *parameters, _arrow, result = re.sub("opaque|text", "string", signature).lstrip(".").split()
    types = [cel.Type.LIST if each == "list" else cel.Type(each) for each in parameters]
    is_member = signature.startswith(".")
    return cel.Overload(f"{name} {signature}", cel.Type(result), types, is_member, function)


def parse(text: str) -> cel.Expression:
    try:
        return environment().compile(text.encode(errors="replace").decode(), disable_check=True)
    except RuntimeError as error:
        fault = re.match(r"INVALID_ARGUMENT: ERROR: <input>:(\d+):(\d+): (.*)", str(error))
        if not fault or re.search("recursion|limit", fault[3]):
            raise UnsupportedError from None
        words = fault[3].removeprefix("Syntax error: ").partition(" expecting {")[0]
        line = f"line {fault[1]}, " if "\n" in text.strip() else ""
        raise CompileError(f"{words} ({line}column {fault[2]})") from None
