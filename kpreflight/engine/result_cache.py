"""Keeps the first phase's results between runs, for the texts where that pays."""

from __future__ import annotations

import io
import os
import pickle
from functools import cache
from typing import Any

import kpreflight
from kpreflight.cache import Cache, digest
from kpreflight.engine.reading import Job, Result
from kpreflight.engine.running import INTERNAL_ERROR
from kpreflight.kube.kinds import CRD
from kpreflight.settings import Settings
from kpreflight.shipped import shipped_path

_STORED_CLASSES = ("Resource", "Finding", "Label")


class ResultCache:
    def __init__(self, settings: Settings) -> None:
        self._cache = Cache("checked")
        self._context = digest(_installation(), repr(settings._replace(jobs=0)))

    def key(self, job: Job, text: str) -> str:
        return digest(self._context, repr(job._replace(text=None)), text)

    def get(self, key: str) -> Result | None:
        packed = self._cache.get(key)
        return None if packed is None else Result(*_Unpacker(io.BytesIO(packed)).load())

    def put(self, key: str, job: Job, result: Result) -> None:
        """Renders come with their Secrets blanked, and CRDs hold none. Nothing else is stored."""
        is_public = job.is_render or all(resource.gk == CRD for resource in result.resources)
        if is_public and all(getattr(o, "rule", None) != INTERNAL_ERROR for o in result.outcomes):
            self._cache.put(key, pickle.dumps(result, pickle.HIGHEST_PROTOCOL))


@cache
def _installation() -> str:
    """Changes with any file of ours. A version number would miss installs from git."""
    stamps = []
    for top in (os.path.dirname(kpreflight.__file__), shipped_path("rules")):
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(name for name in folders if not name.startswith("_"))
            paths = (os.path.join(folder, n) for n in sorted(names) if not n.endswith(".md"))
            stamps += [(status.st_mtime_ns, status.st_size) for status in map(os.stat, paths)]
    return repr(stamps)


class _Unpacker(pickle.Unpickler):
    """A cache may be restored from elsewhere, so it can name nothing but our own data classes."""

    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("kpreflight.") and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and (issubclass(found, tuple) or name in _STORED_CLASSES):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} does not belong in the cache")
