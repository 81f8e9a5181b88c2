"""Patterns in `.gitignore` syntax."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from functools import cached_property
from typing import Any

_WILDCARD = r"[*?\[]"
# Escapes, leading blanks, and all but the simplest brackets.
_UNLIKE_FNMATCH = r"\\|^!?\s|\[(?![\w.-]+\])"


class Globs:
    """Patterns relative to a folder.

    Importing pathspec takes as long as checking 200 objects, so it waits for a path that comes
    close to some pattern. Most `.gitignore` files are about other files than manifests.
    """

    def __init__(self, folder: str, patterns: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._patterns = [each for each in patterns if each.strip() and each[0] != "#"]
        segments = set(map(_telling_segment, self._patterns))
        self._names = {each for each in segments if not re.search(_WILDCARD, each)}
        wild = "|".join(map(translate, segments - self._names))
        self._fits_a_wildcard = re.compile(wild or "(?!)").match

    @cached_property
    def _spec(self) -> Any:
        from pathspec import GitIgnoreSpec

        compiled: list[Any] = []
        for pattern in self._patterns:
            with suppress(ValueError):  # Git passes over a malformed pattern too.
                compiled += GitIgnoreSpec.from_lines([pattern], backend="simple").patterns
        return GitIgnoreSpec(compiled, backend="simple")

    def verdict(self, path: str) -> bool | None:
        """None when no pattern speaks of the path. A folder's path ends in a separator."""
        if not path.startswith(self._prefix):
            return None
        relative = path[len(self._prefix) :]
        names = relative.split(os.sep)
        if self._names.isdisjoint(names) and not any(map(self._fits_a_wildcard, names)):
            return None
        included: bool | None = self._spec.check_file(relative).include
        return included

    def __contains__(self, path: str) -> bool:
        return bool(self.verdict(path))


def _telling_segment(pattern: str) -> str:
    """A glob that some part of every matching path fits."""
    if re.search(_UNLIKE_FNMATCH, pattern):
        return "*"
    segments = pattern.removeprefix("!").rstrip().split("/")
    return max(segments, key=lambda segment: len(segment.strip("*"))) or "*"
