"""Checks each distinct document once: within a run, and for renders also between runs.

Ten overlays print much the same documents, and print them again tomorrow.
"""

from __future__ import annotations

import io
import os
import pickle
from collections import Counter
from functools import cache
from typing import Any

import kpreflight
from kpreflight.cache import Cache, digest
from kpreflight.engine.reading import Checked, Job
from kpreflight.settings import Settings
from kpreflight.shipped import shipped_path
from kpreflight.source.documents import Document
from kpreflight.source.files import STDIN

_Key = tuple[str, bool]
# A smaller document is checked about as fast as it is read back.
_WORTH_CACHING = 5_000
_STORED_CLASSES = ("Resource", "Finding", "Label")


class DocumentStore:
    def __init__(self, settings: Settings, streams: list[tuple[Job, list[Document]]]) -> None:
        self._settings = settings
        self._cache = Cache("documents", settings.cache)
        self._uses: Counter[_Key] = Counter()
        self._fresh: dict[_Key, Checked] = {}
        self._packed: dict[_Key, bytes] = {}
        self._cache_keys: dict[_Key, str] = {}
        self.unchecked: list[tuple[Document, Job]] = []
        for job, documents in streams:
            without_text = job._replace(text=None)
            for document in documents:
                key = _key(document, job)
                self._uses[key] += 1
                if self._uses[key] == 1 and not self._recall(key, job):
                    self.unchecked.append((document, without_text))

    def _recall(self, key: _Key, job: Job) -> bool:
        text = key[0]
        is_render = job.text is not None and job.path != STDIN
        if not (self._settings.cache and is_render and _may_be_cached(text)):
            return False
        name = digest(_installation(), repr(self._settings._replace(jobs=0)), *map(str, key))
        if packed := self._cache.get(name):
            self._packed[key] = packed
        else:
            self._cache_keys[key] = name
        return packed is not None

    def fill(self, results: list[Checked]) -> None:
        """`results` are those of `unchecked`."""
        for work, checked in zip(self.unchecked, results, strict=True):
            key = _key(*work)
            self._fresh[key] = checked
            if self._uses[key] > 1 or key in self._cache_keys:
                self._packed[key] = pickle.dumps(checked, pickle.HIGHEST_PROTOCOL)
            if key in self._cache_keys:
                self._cache.put(self._cache_keys[key], self._packed[key])

    def take(self, job: Job, documents: list[Document]) -> list[Checked]:
        """Each use gets objects of its own."""
        keys = [_key(document, job) for document in documents]
        return [
            self._fresh.pop(k)
            if k in self._fresh
            else _Unpacker(io.BytesIO(self._packed[k])).load()
            for k in keys
        ]


def _key(document: Document, job: Job) -> _Key:
    return document.text, job.variables and "${" in document.text


def _may_be_cached(text: str) -> bool:
    """Only CRDs: they are most of the work, and cannot hold a credential."""
    return len(text) > _WORTH_CACHING and "\nkind: CustomResourceDefinition" in text


@cache
def _installation() -> str:
    """Changes with any file of ours. A version number would miss installs from git."""
    stamps = []
    for top in (os.path.dirname(kpreflight.__file__), shipped_path("rules")):
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if not name.startswith("_"))
            paths = (
                os.path.join(folder, name) for name in sorted(names) if not name.endswith(".md")
            )
            stamps += [(status.st_mtime_ns, status.st_size) for status in map(os.stat, paths)]
    return repr(stamps)


class _Unpacker(pickle.Unpickler):
    """A cache may be restored from elsewhere, so it can name nothing but our own data classes."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("kpreflight.") and not module.endswith("__main__") and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and (issubclass(found, tuple) or name in _STORED_CLASSES):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} does not belong in the cache")
