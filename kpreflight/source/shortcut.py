"""Lets ryaml, which is several times faster, read the documents that it reads as kubectl does.

It has libyaml's grammar, but its own scalars, no limits, and no word for a duplicate key. Cheap
tests keep out every document where that could matter. A property test holds it to `builder`.
"""

from __future__ import annotations

import json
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
# Numbers and booleans that ryaml reads in its own way, or that are keys. `0.5` is safe.
_DOUBTFUL = (
    re.compile(
        rb"1(?<= 1)(?![01]{0,4}\.[01]{0,4}1 )(?:[01]{17}|[01]*(?:[e_:]|\.[01]*[ e_:]))"
    ).search,
    re.compile(rb"0(?<= 0)(?!\.[01]{0,4}1 )(?:[01oOxXbBe_:]|\.[01]*[ e_:])").search,
    re.compile(rb" y[ :]").search,
    re.compile(rb":(?<= :)").search,
    re.compile(rb" -[01._]").search,
    re.compile(rb" \.[01._iIy]").search,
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
_MOST_BRACKETS, _DEEP_INDENT = 60, " " * 60
_HEADING = r"(?:#[ -~]*\r?\n|\r?\n)+"  # A licence is full of doubtful words.
_END_OF_KEY = "\0"
_flatten = json.JSONEncoder(separators=("", _END_OF_KEY), check_circular=False).encode


def read_quickly(text: str) -> Any:
    """The document's value, or None to decline. `text` ends with a line break."""
    if text[0] == "#" and (heading := re.match(_HEADING, text)):
        text = text[heading.end() :]
    data = text.encode(errors="replace")
    rare = data.translate(None, _ORDINARY)
    if rare and any(re.search(_SPECIAL[byte], text) for byte in _SPECIAL.keys() & rare):
        return None
    shapes = b" " + data.translate(_SHAPES).replace(b'":', b'": ')  # As in `{"a":1}`.
    for search in _DOUBTFUL:
        if search(shapes):
            return None
    mappings = rare.count(b"{") - text.count("{}") if b"{" in rare else 0
    if mappings + rare.count(b"[") > _MOST_BRACKETS or _DEEP_INDENT in text or "- - -" in text:
        return None
    try:
        value = _loads(text)
        flat = _flatten(value)
    except Exception:  # The exact reader will say what is wrong.
        return None
    if 'e"\0' in flat and ('true"\0' in flat or 'false"\0' in flat):
        return None
    if "null" in flat and (mappings or 'null"\0' in flat):  # `{a}` is a key with no colon.
        return None
    # Each colon ends a key or lies in a string, unless a duplicate key was dropped.
    colons = (text if b"#" not in rare or "#" in flat else re.sub("#.*", "", text)).count(":")
    return value if colons == flat.count(_END_OF_KEY) + flat.count(":") else None
