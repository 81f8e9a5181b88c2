"""Lets ryaml, which is several times faster, read the documents that it reads as kubectl does.

It has libyaml's grammar, but its own scalars, no limits, and no word for a duplicate key. Cheap
tests keep out every document where that could matter. A property test holds it to `builder`.
"""

from __future__ import annotations

import re
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, cast


def _compiled_part() -> Any:
    """ryaml's own `__init__` imports PyYAML, which takes a fifth of a one-file run."""
    package = cast(ModuleSpec, PathFinder.find_spec("ryaml"))
    spec: Any = PathFinder.find_spec("ryaml._ryaml", package.submodule_search_locations)
    module = spec.loader.create_module(spec)
    spec.loader.exec_module(module)
    return module


_loads = _compiled_part().loads
# Reduces a text to the shapes of its words, so that a few searches find the doubtful ones.
_SHAPES = bytes.maketrans(b"\n\r,[]{}23456789YnN+E'", b'       11111111yyy-e"')
# Words that may be a number or a boolean to only one of the two.
_DOUBTFUL = (
    re.compile(rb"1(?<= 1)(?:[01]{17}|[01.]*[e_:])").search,
    re.compile(rb"0(?<= 0)(?:[01oOxXbB]|[01.]*[e_:])").search,
    re.compile(rb"y(?<= y)[ :]").search,
    re.compile(rb"-(?<= -)[01._]").search,
    re.compile(rb"\.(?<= \.)[01_]").search,
)
# Aliases, tags, merges, explicit keys, unusual escapes and unusual white space, by first byte.
_SPECIAL = {
    ord("*"): r"\*[\w-]",
    ord("!"): r"!(?<![^\s,\[{:]!)",
    ord("?"): r"\?(?<![^\s,\[{:]\?)",
    ord("<"): "<<",
    ord("\\"): r"\\[/xuU]",
    ord("\t"): "\t",
    0xC2: "\x85",
    0xE2: "[\u2028\u2029]",
    0xEF: "\ufeff",
}
_ORDINARY = bytes(byte for byte in range(256) if byte not in _SPECIAL and byte not in b"#[{")
# With fewer brackets, and less indentation, no document nests past the limit.
_MOST_BRACKETS, _DEEP_INDENT = 70, " " * 60
_HEADING = r"(?:#[ -~]*\r?\n|\r?\n)+"  # A licence is full of doubtful words.


def read_quickly(text: str) -> Any:
    """The document's value, or None to decline. `text` ends with a line break."""
    if text[0] == "#" and (heading := re.match(_HEADING, text)):
        text = text[heading.end() :]
    data = text.encode(errors="replace")
    rare = data.translate(None, _ORDINARY)
    if rare and any(re.search(_SPECIAL[byte], text) for byte in _SPECIAL.keys() & rare):
        return None
    shapes = b" " + data.translate(_SHAPES)
    mappings = 0
    if brackets := rare.count(b"[") + rare.count(b"{"):
        mappings = rare.count(b"{") - text.count("{}")
        shapes = shapes.replace(b'":', b'": ').replace(b" :", b" : ")  # As in `{"a":1}`.
    if brackets > _MOST_BRACKETS or _DEEP_INDENT in text or "- - -" in text:
        return None
    for search in _DOUBTFUL:
        if search(shapes):
            return None
    try:
        value = _loads(text)
        keys, strings = _contents(value, has_flow_mapping=mappings > 0)
    except Exception:  # The exact reader will say what is wrong.
        return None
    # Each colon ends a key or lies in a string, unless a duplicate key was dropped.
    colons = (text if b"#" not in rare or "#" in strings else re.sub("#.*", "", text)).count(":")
    return value if colons == keys + strings.count(":") else None


def _contents(value: Any, has_flow_mapping: bool) -> tuple[int, str]:
    """The number of keys, and all strings joined. Raises `TypeError` for a doubtful value."""
    keys, strings, pending = 0, [], [value]
    for item in pending:
        kind = type(item)
        if kind is str:
            strings.append(item)
        elif kind is dict:
            keys += len(item)
            strings += item
            pending += item.values()
        elif kind is list:
            pending += item
        elif item is None:
            if has_flow_mapping:  # `{a}` is a key with no colon.
                raise TypeError
        elif not (kind is int or kind is bool or (kind is float and item % 1 > 0)):
            raise TypeError
    return keys, "".join(strings)
