"""A loader that checks again only the files and documents that changed."""

from __future__ import annotations

import os
import pickle
from collections.abc import Hashable, Sequence
from typing import Any

from kpreflight.engine.loader import Loader
from kpreflight.engine.objects import ObjectChecker
from kpreflight.engine.reading import Checked, Job, Reader, Result
from kpreflight.settings import Settings
from kpreflight.source.documents import Document
from kpreflight.source.files import Files


class _Memory:
    """Values are kept pickled: later phases change objects, so each run needs its own copy."""

    def __init__(self) -> None:
        self._used: dict[Hashable, bytes] = {}
        self._unused: dict[Hashable, bytes] = {}

    def get(self, key: Hashable) -> Any:
        if key in self._unused:
            self._used[key] = self._unused.pop(key)
        return pickle.loads(self._used[key]) if key in self._used else None

    def put(self, key: Hashable, value: object) -> None:
        self._used[key] = pickle.dumps(value)

    def forget_unused(self) -> None:
        self._used, self._unused = {}, self._used


class _RememberingReader(Reader):
    def __init__(self, objects: ObjectChecker, memory: _Memory) -> None:
        super().__init__(objects)
        self._memory = memory

    def check_documents(self, work: Sequence[tuple[Document, Job]]) -> list[Checked]:
        keys = [(job._replace(text=document.text), document.is_item) for document, job in work]
        results: list[Checked] = list(map(self._memory.get, keys))
        new = [index for index, result in enumerate(results) if result is None]
        for i, checked in zip(new, super().check_documents([work[i] for i in new]), strict=True):
            self._memory.put(keys[i], checked)
            results[i] = checked
        return results


class RememberingLoader(Loader):
    """Saved files are known by their status, and buffers and renders by each document's text."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, Files())
        self._memory = _Memory()
        self._text_reader = _RememberingReader(self.objects, self._memory)

    def begin(self, files: Files) -> None:
        """Start a run. What the last one did not need is forgotten."""
        self.files = files
        self._memory.forget_unused()

    def read(self, jobs: list[Job]) -> list[Result]:
        keys = {i: _status(job) for i, job in enumerate(jobs) if job.text is None}
        results: list[Any] = [
            self._memory.get(keys[i]) if i in keys else self._text_reader.read_all([job])[0]
            for i, job in enumerate(jobs)
        ]
        unread = [i for i in keys if results[i] is None]
        for i, result in zip(unread, super().read([jobs[i] for i in unread]), strict=True):
            self._memory.put(keys[i], result)
            results[i] = result
        return results


def _status(job: Job) -> Hashable:
    try:
        status = os.stat(job.path)
    except OSError as error:
        return job, error.errno
    return job, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
