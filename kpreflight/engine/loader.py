"""Runs the first phase over many streams."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import cast

from kpreflight.engine.objects import ObjectChecker
from kpreflight.engine.pool import map_in_batches
from kpreflight.engine.reading import Checked, Job, Reader, Result
from kpreflight.settings import Settings
from kpreflight.source.documents import Document
from kpreflight.source.files import Files
from kpreflight.units.stream import Loaded, Stream

_LARGE_FILE = 200_000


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
            Job(s.path, overlay.get(s.path), s.variables, s.strict)
            if s.text is None
            else Job(s.path, s.text, s.variables, s.strict, is_render=True, digest=s.digest)
            for s in streams
        ]
        loaded = []
        for stream, result in zip(streams, self.read(jobs), strict=True):
            for resource in result.resources:
                resource.stream, resource.settings = stream, self.settings
            loaded.append(Loaded(stream, *result))
        return loaded

    def read(self, jobs: list[Job]) -> list[Result]:
        """Small files are the unit of work. Large files and renders are shared out by document."""
        files = [job for job in jobs if job.text is None]
        small = iter(map_in_batches(self._read_if_small, files, self.settings.jobs))
        results = [next(small) if job.text is None else None for job in jobs]
        left = [job for job, result in zip(jobs, results, strict=True) if result is None]
        if not left:
            return cast("list[Result]", results)
        from kpreflight.engine.large_streams import read_by_document

        by_document = iter(read_by_document(left, self._check_documents, self.settings))
        return [result or next(by_document) for result in results]

    def _read_if_small(self, jobs: Sequence[Job]) -> list[Result | None]:
        return self.reader.read_all(jobs, _LARGE_FILE)

    def _check_documents(self, work: Sequence[tuple[Document, Job]]) -> list[Checked]:
        return self.reader.check_documents(work)

    def __reduce__(self) -> tuple[type[Loader], tuple[Settings, Files]]:
        return Loader, (self.settings, Files())
