"""Keeps the first phase's results between runs, for the texts where that pays."""

from __future__ import annotations

import io
import os
import pickle
from functools import cache
from typing import Any

import kpreflight
from kpreflight.cache import Cache, digest
from kpreflight.engine.reading import Checked, Result
from kpreflight.engine.running import INTERNAL_ERROR
from kpreflight.settings import Settings
from kpreflight.shipped import shipped_path

_STORED_CLASSES = ("Resource", "Finding", "Label")


class ResultCache:
    """Renders come with their Secrets blanked, and CRDs hold none. Nothing else may be stored."""

    def __init__(self, settings: Settings) -> None:
        self._cache = Cache("checked", settings.cache)
        self._settings = settings

    def key(self, *parts: str) -> str:
        """Empty when the cache is off."""
        if not self._settings.cache:
            return ""
        return digest(_installation(), repr(self._settings._replace(jobs=0)), *parts)

    def get(self, key: str) -> Any:
        packed = self._cache.get(key)
        return None if packed is None else _Unpacker(io.BytesIO(packed)).load()

    def put(self, key: str, result: Result | Checked) -> None:
        if key and all(getattr(each, "rule", None) != INTERNAL_ERROR for each in result.outcomes):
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
