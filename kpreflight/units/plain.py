"""Units of files that are applied as they are: loose folders and OLM bundles."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter

from kpreflight.findings import NotChecked
from kpreflight.kube.pods import CSV
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.settings import Settings
from kpreflight.source.files import STDIN, Files
from kpreflight.source.globs import Globs
from kpreflight.source.walk import SUFFIXES
from kpreflight.units.request import Request
from kpreflight.units.stream import Loaded, Stream

_BUNDLE_FOLDERS = ("manifests", "metadata")
# A named file's neighbours are read for the references between them, while that stays quick.
_MOST_NEIGHBOURS = 100
_LARGEST_NEIGHBOUR = 64_000


def substituted(settings: Settings) -> Globs | tuple[()]:
    """The files whose `${VAR}` the configuration says that a pipeline fills in."""
    return Globs(settings.root, settings.substituted) if settings.substituted else ()


def template_note(path: str) -> NotChecked:
    return NotChecked("with template syntax outside a chart", path, "file")


def empty_input(loaded: Iterable[Loaded]) -> list[NotChecked]:
    """Where a command before the pipe fails, nothing arrives."""
    advice = "did the command that writes it fail?"
    return [
        NotChecked("without any object", STDIN, "input", advice)
        for each in loaded
        if each.stream.path == STDIN and not (each.resources or each.problems)
    ]


def neighbours(request: Request) -> tuple[list[str], set[str]]:
    """The other files in the folders of the named ones, and the folders where some are left out."""
    paths: list[str] = []
    partial: set[str] = set()
    for folder in sorted({os.path.dirname(path) for path in request.named_files} - {""}):
        bundle = _bundle_around(folder, request.files)
        for each in [os.path.join(bundle, n) for n in _BUNDLE_FOLDERS] if bundle else [folder]:
            others = [entry for entry in _manifests_in(each) if entry.path not in request.found]
            taken = [] if request.top is None else others if bundle else _quick_to_read(others)
            paths += sorted(entry.path for entry in taken if not request.is_excluded(entry.path))
            if len(taken) < len(others):
                partial.add(folder)
    return list(dict.fromkeys(paths)), partial


def broken_neighbours(others: Iterable[Loaded]) -> list[Loaded]:
    """They leave their folder incomplete. Their objects are context, and do not count."""
    return [each._replace(resources=[]) for each in others if each.problems]


def _manifests_in(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry for entry in entries if entry.name.endswith(SUFFIXES) and entry.is_file()]
    return []


def _quick_to_read(entries: list[os.DirEntry[str]]) -> list[os.DirEntry[str]]:
    if len(entries) > _MOST_NEIGHBOURS:
        return []
    return [entry for entry in entries if _size(entry) <= _LARGEST_NEIGHBOUR]


def _size(entry: os.DirEntry[str]) -> int:
    with suppress(OSError):
        return entry.stat().st_size
    return 0


def _bundle_around(folder: str, files: Files) -> str | None:
    if folder.rpartition(os.sep)[2] not in _BUNDLE_FOLDERS:
        return None
    parent = os.path.dirname(folder)
    return parent if files.is_file(os.path.join(parent, "metadata", "annotations.yaml")) else None


def _is_flat_bundle(folder: str, results: list[Loaded]) -> bool:
    """The layout before `manifests/`. Scaffolding keeps a stub of the same name in `bases/`."""
    paths = [each.stream.path for each in results for r in each.resources if r.gk == CSV]
    is_named = any("clusterserviceversion" in os.path.basename(path).lower() for path in paths)
    return is_named and os.path.basename(folder) != "bases"


def folder_units(loaded: Iterable[Loaded], files: Files) -> dict[str, Unit]:
    """By root. The objects of a folder come in the order in which kubectl applies them."""
    by_prefix: dict[str, list[Loaded]] = defaultdict(list)
    for result in loaded:
        if result.resources:
            by_prefix[result.stream.path.rpartition(os.sep)[0]].append(result)
    units: dict[str, Unit] = {}
    for results in by_prefix.values():
        folder = os.path.dirname(results[0].stream.path)
        bundle = _bundle_around(folder, files) or (_is_flat_bundle(folder, results) and folder)
        root = bundle or folder
        if root not in units:
            units[root] = (
                Unit("olm", root, cluster=root) if bundle else Unit("plain", root, cluster=LOOSE)
            )
        for result in sorted(results, key=attrgetter("stream.path")):
            units[root].add(result.resources)
    return units


def excuse_forms(request: Request, loaded: list[Loaded]) -> None:
    """What lies outside a repository is taken to be a pipeline's last word."""
    if not request.is_in_repository:
        return
    named = set(request.named_files)
    for each in loaded:
        each.stream.is_form = each.stream.path not in named
        if each.outcomes:
            from kpreflight.units.excuses import excuse_loose_file

            excuse_loose_file(each, request.top or "")


def plain_streams(paths: Iterable[str], settings: Settings) -> list[Stream]:
    variables = substituted(settings)
    return [Stream(path, strict=path == STDIN, variables=path in variables) for path in paths]
