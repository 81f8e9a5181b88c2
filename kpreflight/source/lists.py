"""Cuts a large `kind: List` into its items, to be read in parallel and located one by one."""

from __future__ import annotations

import json
import re
from itertools import pairwise

from kpreflight.source.documents import Document, read_all

_YAML_ITEMS = r"(?m)^items:[ \t]*\r?\n( *)(?=- )"
_JSON_ITEMS = r'"items"\s*:\s*\[\s*'


def list_items(document: Document) -> list[Document] | None:
    """None unless the document is a plain List whose items stand alone."""
    text = document.text
    is_json = text.lstrip()[:1] == "{"
    starts = _json_starts(text) if is_json else _yaml_starts(text)
    if len(starts) < 2:
        return None
    envelope = read_all(text[: starts[0][0]] + text[starts[-1][1] :])
    if len(envelope) != 1 or envelope[0].get("kind") != "List" or envelope[0].get("items"):
        return None
    return [Document(text[a:b], document.start + a, is_item=True) for a, b in starts]


def _yaml_starts(text: str) -> list[tuple[int, int]]:
    opening = ("\nitems:" in text or text.startswith("items:")) and re.search(_YAML_ITEMS, text)
    if not opening or (re.search(r"\*[\w-]", text) and re.search(r"&(?<=[:-] &)[\w-]", text)):
        return []  # An alias may reach into another item.
    first, indent = opening.start(1), opening[1]
    closing = re.compile(r"\n[^\s#-]").search(text, first)
    end = closing.start() + 1 if closing else len(text)
    dashes = re.compile(rf"\n{indent}-\s").finditer(text, first - 1, end)
    return list(pairwise([*(dash.start() + 1 for dash in dashes), end]))


def _json_starts(text: str) -> list[tuple[int, int]]:
    opening = re.search(_JSON_ITEMS, text)
    spans: list[tuple[int, int]] = []
    decode, comma = json.JSONDecoder().raw_decode, re.compile(r"\s*,\s*")
    while opening:
        try:
            spans.append((opening.end(), decode(text, opening.end())[1]))
        except (ValueError, RecursionError):
            return []
        opening = comma.match(text, spans[-1][1])
    return spans
