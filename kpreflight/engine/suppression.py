"""Which findings a comment or an annotation silences, and which of those silence nothing."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from kpreflight.engine.results import Diagnostic
from kpreflight.engine.suppression_comments import Comment, comments_in
from kpreflight.findings import Field
from kpreflight.kube.pods import CONTAINER_LISTS
from kpreflight.rules.selection import names_of
from kpreflight.source.paths import dig
from kpreflight.source.texts import Excerpt, Texts

ANNOTATION = "kpreflight/ignore"  # With `.NAME` after it, for one container.
_ANNOTATIONS = ("metadata", "annotations")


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
    keys = [ANNOTATION]
    for depth, step in enumerate(path[:-1]):
        if step in CONTAINER_LISTS:
            keys.append(f"{ANNOTATION}.{resource.at(*path[: depth + 2], 'name').raw}")
    value = resource.data
    for depth in range(len(path) + 1):
        if type(value) is dict and "metadata" in value:
            for key in keys:
                if written := dig(value, *_ANNOTATIONS, key):
                    where = Field(resource, (*path[:depth], *_ANNOTATIONS, key))
                    yield where, annotated_names(written)
        value = dig(value, *path[depth : depth + 1])
