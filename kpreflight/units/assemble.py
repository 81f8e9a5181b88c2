"""From the paths on the command line to units."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from kpreflight.errors import UsageError
from kpreflight.findings import Outcome
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.settings import Settings
from kpreflight.source.files import STDIN, Files
from kpreflight.source.walk import Globs, walk
from kpreflight.units.stream import Load, Loaded, Stream


class Assembly(NamedTuple):
    units: list[Unit]
    loaded: list[Loaded]  # The streams whose findings count.
    outcomes: list[Outcome]  # From discovery and rendering.
    files: int
    # When set, a finding is shown only if it, or a related place, is in one of these files.
    shown: frozenset[str] | None = None


def discover(paths: Sequence[str], settings: Settings, files: Files) -> list[str]:
    excluded = [Globs(settings.root, settings.exclude)] if settings.exclude else []
    found: list[str] = []
    for given in paths:
        path = given if given == STDIN else os.path.abspath(given)
        if os.path.isdir(path):
            found += walk(path, excluded)
        elif not (files.is_file(path) or os.path.lexists(path)):
            raise UsageError(f"no such file or folder: {given}")
        elif not any(path in globs for globs in excluded):
            found.append(path)
    return list(dict.fromkeys(found))


def assemble(paths: Sequence[str], settings: Settings, files: Files, load: Load) -> Assembly:
    found = discover(paths, settings, files)
    loaded = load([Stream(path, strict=path == STDIN) for path in found])
    folders: dict[str, Unit] = {}
    for result in loaded:
        if result.resources:
            folder = os.path.dirname(result.stream.path)
            if folder not in folders:
                folders[folder] = Unit("plain", folder, cluster=LOOSE)
            folders[folder].add(result.resources)
    return Assembly(list(folders.values()), loaded, [], len(found))
