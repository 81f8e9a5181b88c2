"""Which findings a comment or an annotation silences, and which of those silence nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from kpreflight.engine.results import Diagnostic
from kpreflight.engine.suppression_comments import Comment, comments_in
from kpreflight.findings import Field
from kpreflight.rules.selection import names_of
from kpreflight.source.texts import Excerpt, Texts

ANNOTATION = "kpreflight/ignore"  # With `.NAME` after it, for one container.
_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")


def annotated_names(value: object) -> list[str]:
    """`image/mutable-tag, args; the reason`"""
    return re.findall(r"[^\s,]+", value.partition(";")[0]) if isinstance(value, str) else []


class Suppressions:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._by_line: dict[str, dict[int, list[Comment]]] = {}
        self.used: set[tuple[Excerpt | Field, str]] = set()

    def silence(self, finding: Diagnostic) -> bool:
        covering: list[tuple[Excerpt | Field, Iterable[str]]] = [
            (comment.excerpt, comment.names)
            for comment in self._comments(finding.place.file).get(finding.place.line, ())
        ]
        if finding.origin:
            covering += _annotations_over(finding.origin)
        wanted = names_of(finding.rule)
        matches = {(where, name) for where, names in covering for name in names if name in wanted}
        self.used |= matches
        return bool(matches)

    def _comments(self, file: str) -> dict[int, list[Comment]]:
        if file not in self._by_line:
            by_line = self._by_line[file] = defaultdict(list)
            for comment in comments_in(self._texts[file]):
                for line in comment.lines:
                    by_line[line].append(comment)
        return self._by_line[file]


def _annotations_over(field: Field) -> Iterator[tuple[Field, list[str]]]:
    """Those of the object, and of each template on the way to the field."""
    resource, path = field
    if ANNOTATION.encode() not in resource.fingerprint:
        return
    keys = [ANNOTATION]
    for depth, step in enumerate(path[:-1]):
        if step in _CONTAINER_LISTS:
            keys.append(f"{ANNOTATION}.{resource.at(*path[: depth + 2], 'name').raw}")
    for depth in range(len(path) + 1):
        annotations = resource.at(*path[:depth], "metadata", "annotations")
        if annotations.raw:
            for node in map(annotations.__getitem__, keys):
                yield Field(resource, node.path), annotated_names(node.raw)
