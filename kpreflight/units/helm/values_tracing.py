"""Finds the values entry behind a rendered field, where that can be told."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kpreflight.source.documents import cut
from kpreflight.source.files import decode
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.entry import Entry
from kpreflight.units.helm.job import Job
from kpreflight.units.helm.release import Values
from kpreflight.units.stream import Written

_MOST_ENTRIES = 3


class ValuesTracer:
    def __init__(self, job: Job) -> None:
        self._job = job

    @cached_property
    def _layers(self) -> list[tuple[Values, dict[str, Any]]]:
        """Those that the user can edit, the strongest first."""
        job, layers = self._job, list(self._job.release.values)
        if defaults := job.editable("values.yaml"):
            layers.insert(0, Values(job.files.get("values.yaml"), Entry(defaults)))
        is_fetched = job.workspace.remotes.copy_holding
        return [(v, v.data) for v in reversed(layers) if not is_fetched(v.entry.file or "")]

    def behind(
        self,
        texts: Texts,
        subcharts: tuple[str, ...],
        template: str,
        path: FieldPath,
        rest: FieldPath,
        value: Any,
        on_key: bool,
    ) -> list[Excerpt]:
        """`template` is the text that makes the field; `rest` is what it does not spell out."""
        found = []
        for reference in dict.fromkeys(re.findall(r"\.Values((?:\.\w+)+)", template)):
            steps = tuple(reference[1:].split("."))
            steps = steps if steps[0] == "global" else subcharts + steps
            for values, data in self._layers:
                entry = _holding(dig(data, *steps), rest, value)
                if entry is not None:
                    found.append(_excerpt(texts, values, steps + entry, on_key))
                    break
        if not found and value is not None and (rest or "{{" in template or not template):
            found = self._by_content(texts, path, value, on_key)
        return found[:_MOST_ENTRIES]

    def _by_content(self, texts: Texts, path: FieldPath, value: Any, on_key: bool) -> list[Excerpt]:
        """The one entry that has the field's value, under the field's own key."""
        for values, data in self._layers:
            equal = (at for at, item in _entries(data, ()) if item == value)
            matches = [at for at in equal if _last_key(at) == _last_key(path)]
            if matches:
                return [_excerpt(texts, values, matches[0], on_key)] if len(matches) == 1 else []
        return []


def _holding(entry: Any, rest: FieldPath, value: Any) -> FieldPath | None:
    """The path of the field below a values entry that the template printed."""
    if entry is None or not rest:
        return None if entry is None else ()
    if value is None:
        return rest if dig(entry, *rest[:-1]) is not None else None
    if dig(entry, *rest) == value:
        return rest
    # The template may have put items of its own before those of the entry.
    shifted = ((n, *rest[1:]) for n in range(len(entry) if isinstance(entry, list) else 0))
    return next((path for path in shifted if dig(entry, *path) == value), None)


def _entries(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _entries(item, (*path, key))


def _last_key(path: FieldPath) -> str | None:
    return next((step for step in reversed(path) if isinstance(step, str)), None)


def _excerpt(texts: Texts, values: Values, path: FieldPath, on_key: bool) -> Excerpt:
    if not values.is_text:
        return values.entry.at(*path).excerpt(texts, on_key)
    text = decode(values.content or b"")
    document = next(each for each in cut(text) if each.read() is not None)
    _, start, end = Written("", document, path).excerpt(on_key)
    return values.entry.inner_excerpt(texts, text, start, end)
