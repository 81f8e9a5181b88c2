"""Names the cause of a value of the wrong type."""

from __future__ import annotations

import re

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.kube.quantity import parse_quantity
from kpreflight.source.paths import spell
from kpreflight.source.scalars import WORDS
from kpreflight.wording import quoted

_EXPECTED = {
    "string": "a string",
    "boolean": "`true` or `false`",
    "number": "a number",
    "int32": "an integer",
    "int64": "an integer",
    "int-or-string": "an integer or a string",
    "quantity": "a quantity",
    "byte": "base64 text",
    "time": "a time such as '2024-01-31T12:00:00Z'",
    "micro-time": "a time with microseconds, such as '2024-01-31T12:00:00.000000Z'",
    "struct": "a mapping",
    "map": "a mapping",
    "list": "a list",
}
_ACTUAL = {bool: "a boolean", int: "a number", float: "a number", dict: "a mapping", list: "a list"}
_UNITS = {"kb": "k", "mb": "M", "gb": "G", "tb": "T", "k": "k", "g": "G", "t": "T"}

# How the message goes on, the help and the fix.
_Advice = tuple[str, str | None, Fix | None]


def wrong_type(node: Node, form: str) -> Finding:
    """`form` is a key of `_EXPECTED`, and `node.raw` the refused value."""
    start = max((i for i, step in enumerate(node.path) if isinstance(step, str)), default=0)
    # A key such as `tls.crt` reads better after the name of its map.
    if start > 0 and spell(node.path[start:]).startswith("["):
        start -= 1
    subject = f"`{spell(node.path[start:])}` must be {_EXPECTED[form]}"
    cause, advice, fix = _cause(node, form)
    return Finding(node, subject + cause, help=advice, fix=fix, rule="schema/type", severity=ERROR)


def _cause(node: Node, form: str) -> _Advice:
    value = node.raw
    if value is None:
        return ", not null", None, None
    if isinstance(value, dict | list):
        return f", not {_ACTUAL[type(value)]}", _shape_advice(value, form), None
    is_secret = node.resource.kind == "Secret" and node.path[0] != "metadata"
    if form == "byte":
        plain = "stringData" if node.resource.kind == "Secret" else "data"
        return "", f"encode it, or put plain text under `{plain}`", None
    if isinstance(value, str):
        return ("", None, None) if is_secret else _from_string(node, value, form)
    written = "value" if is_secret else f"`{node.resource.written(node.path) or value}`"
    if form == "string":
        cause = f", but YAML reads the unquoted {written} as {_ACTUAL[type(value)]}"
        return cause, "put it in quotes", Fix.safe("put it in quotes", Edit.quote(node))
    if form.startswith("int") and not isinstance(value, bool) and value == value // 1:
        bits = 64 if form == "int64" else 32
        return f" that fits {bits} bits, and {written} does not", None, None
    return f", not {_ACTUAL[type(value)]} ({written})", None, None


def _shape_advice(value: object, form: str) -> str | None:
    if form == "list" and isinstance(value, dict):
        return "start each item with `- `"
    if form in ("struct", "map"):
        return "remove the `- ` before its keys"
    if form == "string" and isinstance(value, dict):
        return "put text that holds `: ` in quotes"
    return None


def _from_string(node: Node, text: str, form: str) -> _Advice:
    cause = f", not the string {quoted(text)}"
    meant: object = None
    if form.startswith("int") and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        meant = int(text)
    elif form == "boolean":
        meant = WORDS.get(text)
    if meant is not None:
        return cause, "remove the quotes", Fix.safe("remove the quotes", Edit.set(node, meant))
    if form == "quantity":
        return _from_quantity(node, text)
    if form == "list":
        return cause, "write a list, with `- ` before each item", None
    if form in ("struct", "map") and re.search(r"[:=]", text):
        return ", not a string", "write `key: value`, with a space after the colon", None
    return cause, None, None


def _from_quantity(node: Node, text: str) -> _Advice:
    cause = f", and {quoted(text)} is none"
    if match := re.fullmatch(r"\s*([0-9.]+)\s*([A-Za-z]+)\s*", text):
        unit = match[2].lower()
        binary = unit[:2].capitalize() if unit[1:] in ("i", "ib") else match[2]
        meant = match[1] + _UNITS.get(unit, binary)
        if parse_quantity(meant) is not None:
            fix = Fix.unsafe(f"write '{meant}'", Edit.set(node, meant))
            return cause, f"did you mean '{meant}'?", fix
    return cause, "write a number with a suffix such as m, k, M, G, Ki, Mi or Gi", None
