"""What a unit's objects are made from."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from kpreflight.findings import NotChecked, Outcome
from kpreflight.kube.unit import UnitKind
from kpreflight.units.stream import Stream


class Rendered(NamedTuple):
    streams: Sequence[Stream] = ()
    outcomes: Sequence[Outcome] = ()
    complete: bool = False
    missing_charts: tuple[str, ...] = ()
    parts: Sequence[Source] = ()  # What can be rendered alone, when the whole cannot.


class Source:
    """Cheap to make: nothing is run or fetched before `render`."""

    def __init__(self, kind: UnitKind, root: str, chart: str | None = None) -> None:
        self.kind, self.root, self.chart = kind, root, chart
        self.cluster = root  # For when nothing deploys it.
        self.head = ""  # The file that stands for it. A source that reads this takes it in.
        self.is_requested = False  # The user asked for it, so it is rendered even then.
        self.is_partial = False  # It is only a part of what is applied.

    @property
    def inputs(self) -> frozenset[str]:
        """The local files that it is made from. They are judged through it, never alone."""
        return frozenset()

    def render(self) -> Rendered:
        """Runs in a thread."""
        raise NotImplementedError


class Opaque(Source):
    """Something is applied, and there is no telling what."""

    def __init__(self, root: str, why: Outcome, chart: str | None = None) -> None:
        super().__init__("helm" if chart else "plain", root, chart)
        self._why = why

    def render(self) -> Rendered:
        return Rendered(outcomes=[self._why])


class Approximation(Source):
    """What a plugin starts from. It does more, so a failure to build without it is no fault."""

    def __init__(self, source: Source, note: NotChecked) -> None:
        super().__init__(source.kind, source.root, source.chart)
        self._source, self._note = source, note

    @property
    def inputs(self) -> frozenset[str]:
        return self._source.inputs

    def render(self) -> Rendered:
        # Plain files are a plugin's templates.
        rendered = Rendered() if self.kind == "plain" else self._source.render()
        if not rendered.streams:
            return Rendered(outcomes=[self._note])
        return rendered._replace(complete=False)


class PlainFiles(Source):
    def __init__(self, root: str, paths: Sequence[str], notes: Sequence[NotChecked] = ()) -> None:
        super().__init__("plain", root)
        self._paths, self._notes = paths, notes

    @classmethod
    def of_one(cls, path: str) -> PlainFiles:
        source = cls(os.path.dirname(path), [path])
        source.head = path
        return source

    @property
    def inputs(self) -> frozenset[str]:
        return frozenset(self._paths)

    def render(self) -> Rendered:
        return Rendered([Stream(path) for path in self._paths], self._notes, not self._notes)
