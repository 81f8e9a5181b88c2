"""Recognises failures in a log, by the symptoms that the rule pages list."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from kpreflight.rules.pages import page, rule_ids
from kpreflight.shipped import table

_LONGEST_GAP = 600
_LONGEST_NAME = 320


class Cause(NamedTuple):
    rule: str | None  # None: the cause is not in the manifests.
    summary: str
    confirm: str
    seen: tuple[str, ...]  # The symptoms, as the page words them.


def symptoms_of(id: str) -> list[str]:
    items = re.findall(r"(?ms)^- (`+)(.+?)\1", page(id).section("Symptoms"))
    return [" ".join(text.split()) for _, text in items]


def recognise(log: str) -> list[Cause]:
    """Other causes first, then the rules, the one with the most telling symptom first."""
    squashed = _squashed(log)
    others, explained = [], set[str]()
    for row in table("other-causes")["causes"]:
        if seen := tuple(each for each in row["symptoms"] if _occurs(each, squashed)):
            others.append(Cause(None, row["summary"], row["confirm"], seen))
            explained.update(map(_squashed, row["explains"]))
    rules = []
    for rule in map(page, rule_ids()):
        unexplained = (each for each in symptoms_of(rule.id) if _squashed(each) not in explained)
        if seen := tuple(each for each in unexplained if _occurs(each, squashed)):
            rules.append(Cause(rule.id, rule.summary, rule.section("Confirm"), seen))
    return others + sorted(rules, key=lambda cause: -max(map(len, cause.seen)))


def _squashed(text: str) -> str:
    """Without what a paste changes: JSON escapes at any depth, colours, case and all spacing."""
    text = re.sub(r"(?<!\\)\\+u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), text)
    text = re.sub(r"\x1b\[[0-9;]*m|\\+[nrt]?|\s+", "", text)
    return re.sub("['`\u2018\u2019\u201c\u201d]", '"', text).lower()


def _occurs(symptom: str, squashed: str) -> bool:
    pieces = _squashed(symptom).split("...")
    if not all(piece in squashed for piece in pieces):
        return False
    pattern = re.escape(pieces[0])
    for before, piece in pairwise(pieces):
        is_name = before.endswith('"') and piece.startswith('"')
        gap = f'[^"]{{0,{_LONGEST_NAME}}}' if is_name else f".{{0,{_LONGEST_GAP}}}?"
        pattern += f"(?>{gap}{re.escape(piece)})"
    return bool(re.search(pattern, squashed))
