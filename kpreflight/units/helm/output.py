"""The documents that helm prints, by the template that each comes from."""

from __future__ import annotations

import re
from collections import defaultdict

from kpreflight.source.documents import Document
from kpreflight.source.texts import Text
from kpreflight.units.data import kind_and_name

_SOURCE = "---\n# Source: "


def template_at(output: str, offset: int) -> str:
    """The template behind the document at an offset. Only a CRD file's first one names it."""
    start = output.rfind(_SOURCE, 0, offset + len(_SOURCE))
    if start < 0:
        return ""
    start += len(_SOURCE)
    return output[start : output.find("\n", start)]


class Twins:
    """Pairs the documents of a render with those of a second one that differs a little."""

    def __init__(self, original: Text, second: str) -> None:
        self._output = original.content
        self._originals, self._seconds = _by_template(original), _by_template(Text("", second))

    def of(self, document: Document) -> Document | None:
        template = template_at(self._output, document.start)
        starts = [each.start for each in self._originals[template]]
        seconds = self._seconds[template]
        if len(starts) == len(seconds):
            return dict(zip(starts, seconds, strict=True)).get(document.start)
        wanted = kind_and_name(document.read())
        return next((each for each in seconds if kind_and_name(each.read()) == wanted), None)


def _by_template(output: Text) -> dict[str, list[Document]]:
    found = defaultdict(list)
    for document in output.documents:
        if re.search(r"(?m)^\s*[^#\s]", document.text):
            found[template_at(output.content, document.start)].append(document)
    return found
