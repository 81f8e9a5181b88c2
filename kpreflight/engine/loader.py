"""Runs the first phase over many streams."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from kpreflight.engine.objects import ObjectChecker
from kpreflight.engine.pool import map_in_workers
from kpreflight.engine.reading import Job, Reader, Result
from kpreflight.settings import Settings
from kpreflight.source.files import Files
from kpreflight.units.stream import Loaded, Stream


class Loader:
    """The language server subclasses this to remember documents between runs."""

    def __init__(self, settings: Settings, files: Files) -> None:
        self.settings, self.files = settings, files

    @cached_property
    def objects(self) -> ObjectChecker:
        return ObjectChecker(self.settings)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.objects)

    def load(self, streams: Sequence[Stream]) -> list[Loaded]:
        overlay = self.files.overlay
        jobs = [
            Job(s.path, overlay.get(s.path) if s.text is None else s.text, s.variables, s.strict)
            for s in streams
        ]
        loaded = []
        for stream, result in zip(streams, self.read(jobs), strict=True):
            for resource in result.resources:
                resource.stream, resource.settings = stream, self.settings
            loaded.append(Loaded(stream, *result))
        return loaded

    def read(self, jobs: list[Job]) -> list[Result]:
        return map_in_workers(self._read_one, jobs, _size, self.settings.jobs)

    def _read_one(self, job: Job) -> Result:
        return self.reader.read(job)

    def __reduce__(self) -> tuple[type[Loader], tuple[Settings, Files]]:
        return Loader, (self.settings, Files())


def _size(job: Job) -> int:
    try:
        return os.path.getsize(job.path) if job.text is None else len(job.text)
    except OSError:
        return 0
