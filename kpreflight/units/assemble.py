"""From the paths on the command line to units. Plain files need none of the renderers' code."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from kpreflight.findings import Outcome
from kpreflight.kube.kinds import CRD, WEBHOOK_CONFIGURATIONS
from kpreflight.settings import Settings
from kpreflight.source.files import Files
from kpreflight.units.assembly import Assembly
from kpreflight.units.layout import CHART, DEPLOYERS, KUSTOMIZATIONS
from kpreflight.units.plain import (
    broken_neighbours,
    empty_input,
    excuse_forms,
    folder_units,
    neighbours,
    plain_streams,
)
from kpreflight.units.request import Request, requests
from kpreflight.units.stream import Load, Loaded

# Text whose meaning depends on what deploys the file.
_HINTS = ("${", "argocd.argoproj.io/", "toolkit.fluxcd.io/")
_DEPLOYER_GROUPS = ("argoproj.io/v1alpha1", "kustomize.toolkit.fluxcd.io/")
_APPLIED_FIRST = ("core/Namespace", CRD, *WEBHOOK_CONFIGURATIONS)
_MOST_FILES_SEARCHED = 200
_MOST_OTHERS_SEARCHED = 2000


def assemble(paths: Sequence[str], settings: Settings, files: Files, load: Load) -> Assembly:
    wanted = requests(paths, settings, files)
    parts = [_assemble(request, load) for request in wanted]
    if len(parts) == 1:
        shows_all = wanted[0].is_whole and not settings.exclude
        return parts[0]._replace(shown=None) if shows_all else parts[0]
    return Assembly(
        [unit for part in parts for unit in part.units],
        [loaded for part in parts for loaded in part.loaded],
        [outcome for part in parts for outcome in part.outcomes],
        sum(part.files for part in parts),
        frozenset().union(*(part.shown or () for part in parts)),
        [path for part in parts for path in part.found],
    )


def _assemble(request: Request, load: Load) -> Assembly:
    names = {path.rpartition(os.sep)[2] for path in request.found}
    is_built = not names.isdisjoint((CHART, *KUSTOMIZATIONS)) or request.builds_above()
    if request.top is None or not (is_built or request.is_from_editor):
        others, partial = neighbours(request)
        loaded = load(plain_streams([*request.found, *others], request.settings))
        named = loaded[: len(request.found)]
        if request.top is None or not _needs_the_tree(request, named, loaded):
            return _of_plain_files(request, loaded, partial)
    from kpreflight.units.repository import assemble_tree

    return assemble_tree(request, request.top, load)


def _of_plain_files(request: Request, loaded: list[Loaded], partial: set[str]) -> Assembly:
    """In `loaded`, the neighbours follow the named files. `partial` folders were read in part."""
    excuse_forms(request, loaded)
    units = folder_units(loaded, request.files)
    for folder in partial.intersection(units):
        units[folder].complete = False
    found = list(request.found)
    counted = loaded[: len(found)] + broken_neighbours(loaded[len(found) :])
    notes: list[Outcome] = [*request.passed_over(), *empty_input(counted)]
    return Assembly(list(units.values()), counted, notes, len(found), frozenset(found), found)


def _needs_the_tree(request: Request, loaded: list[Loaded], near: list[Loaded]) -> bool:
    if DEPLOYERS & {resource.gk for each in loaded for resource in each.resources}:
        return True
    if request.is_whole:
        return False
    named = set(request.named_files)
    if any(e.stream.path in named and not (e.resources or e.problems) for e in loaded):
        return True  # It may hold values.
    suspects = [*islice(loaded, _MOST_FILES_SEARCHED), *(each for each in loaded if each.outcomes)]
    if any(_mentions(request, each.stream.path, _HINTS) for each in suspects):
        return True
    has_order = any(r.gk in _APPLIED_FIRST for each in near for r in each.resources)
    return bool(has_order or request.named_folders) and _has_deployers_elsewhere(request)


def _has_deployers_elsewhere(request: Request) -> bool:
    """Argo CD and Flux apply a folder in another order than kubectl does."""
    if not (request.top and request.is_in_repository):
        return False
    others = (path for path in request.below(request.top) if path not in request.found)
    return any(
        _mentions(request, path, _DEPLOYER_GROUPS) for path in islice(others, _MOST_OTHERS_SEARCHED)
    )


def _mentions(request: Request, path: str, hints: Sequence[str]) -> bool:
    with suppress(OSError):
        text = request.files.read(path)
        return any(hint in text for hint in hints)
    return False
