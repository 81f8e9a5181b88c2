"""The paths on the command line, and the tree in which they have their meaning."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile

from kpreflight.errors import UsageError
from kpreflight.findings import NotChecked
from kpreflight.settings import Settings
from kpreflight.source.files import STDIN, Files
from kpreflight.source.globs import Globs
from kpreflight.source.walk import ancestors, repository_root, walk
from kpreflight.units.layout import CHART, KUSTOMIZATIONS, is_within

# Inputs and expected outputs of tests, which are often wrong on purpose.
_TEST_DATA = frozenset({"testdata", "test-data", "test_data", "__snapshots__", "__fixtures__"})


class CommittedFiles(Files):
    """The overlay holds what the named files were, not what an editor has made of them."""


class Request:
    """The named paths that lie in one tree. `top` is None for those that lie in none."""

    def __init__(self, top: str | None, settings: Settings, files: Files) -> None:
        self.top, self.settings, self.files = top, settings, files
        self.excluded = [Globs(settings.root, settings.exclude)] if settings.exclude else []
        self.named_files: list[str] = []
        self.named_folders: list[str] = []
        self.found: dict[str, None] = {}  # In order.
        self._passed_over: set[str] = set()

    def add(self, path: str) -> None:
        if os.path.isdir(path):
            self.named_folders.append(path)
            self.found.update(dict.fromkeys(self.below(path)))
        elif not self.is_excluded(path):
            self.named_files.append(path)
            self.found[path] = None

    def below(self, top: str) -> Iterator[str]:
        """The files below a folder, without test data and other projects' sources."""
        paths = [(path, *path.rpartition(os.sep)[::2]) for path in walk(top, self.excluded)]
        cases = {folder for _, folder, name in paths if _is_of_a_test_case(name)}

        @cache
        def outermost_aside(folder: str) -> str | None:
            if len(folder) <= len(top):
                return None
            is_marked = folder in cases or _is_not_for_deploying(folder)
            return outermost_aside(folder.rpartition(os.sep)[0]) or (folder if is_marked else None)

        for path, folder, _ in paths:
            if (outermost := outermost_aside(folder)) is None:
                yield path
            elif top in self.named_folders:
                self._passed_over.add(outermost)

    def passed_over(self) -> list[NotChecked]:
        reason, advice = "of test data or vendored code", "name one to check it"
        folders = self._passed_over.difference(self.named_folders)
        return [NotChecked(reason, folder, "folder", advice) for folder in folders]

    def is_excluded(self, path: str) -> bool:
        return any(path in globs for globs in self.excluded)

    @property
    def is_whole(self) -> bool:
        return self.top in self.named_folders

    @property
    def is_in_repository(self) -> bool:
        return self.top is not None and os.path.exists(os.path.join(self.top, ".git"))

    @property
    def is_from_editor(self) -> bool:
        """An editor remembers what it has read, so the whole tree is worth reading once."""
        if isinstance(self.files, CommittedFiles):
            return False
        return any(path != STDIN and path in self.files.overlay for path in self.named_files)

    def builds_above(self) -> list[str]:
        """The `Chart.yaml` and kustomization files at or above the named paths."""
        folders = {*self.named_folders, *map(os.path.dirname, self.named_files)}
        above = {up for folder in folders for up in ancestors(folder)}
        inside = sorted(up for up in above if self.top and is_within(up, self.top))
        return [path for folder in inside for path in _build_files(folder, self.files)]


def requests(paths: Sequence[str], settings: Settings, files: Files) -> list[Request]:
    by_top: dict[str | None, Request] = {}
    tops: dict[tuple[str, bool], str | None] = {("", False): None}  # Standard input has no folder.
    for given in paths:
        path = given if given == STDIN else os.path.abspath(given)
        is_folder = os.path.isdir(path)
        if not (is_folder or files.is_file(path) or os.path.lexists(path)):
            raise UsageError(f"no such file or folder: {given}")
        place = path if is_folder else os.path.dirname(path), is_folder
        if place not in tops:
            tops[place] = _top(*place, files)
        top = tops[place]
        if top not in by_top:
            by_top[top] = Request(top, settings, files)
        by_top[top].add(path)
    return list(by_top.values())


def _is_of_a_test_case(name: str) -> bool:
    """KUTTL, Chainsaw and Kyverno compare with parts of objects, and apply faulty ones."""
    number, _, rest = name.partition("-")
    is_step = number.isdecimal() and rest.startswith(("assert", "errors."))
    return is_step or name in ("chainsaw-test.yaml", "kyverno-test.yaml")


def _is_not_for_deploying(folder: str) -> bool:
    name = folder.rpartition(os.sep)[2]
    is_go_vendor = name == "vendor" and os.path.isfile(os.path.join(folder, "modules.txt"))
    return name in _TEST_DATA or is_go_vendor


def _build_files(folder: str, files: Files) -> list[str]:
    paths = (os.path.join(folder, name) for name in (CHART, *KUSTOMIZATIONS))
    return list(filter(files.is_file, paths))


def _top(folder: str, is_named: bool, files: Files) -> str | None:
    """The repository, else the working directory, else the outermost chart or kustomization."""
    above = list(_private_ancestors(folder))
    if (root := repository_root(folder)) in above:
        return root
    if os.getcwd() in above:
        return os.getcwd()
    outermost = next((up for up in reversed(above) if _build_files(up, files)), None)
    return outermost or (folder if is_named else None)


def _private_ancestors(folder: str) -> Iterator[str]:
    """Up to a folder that holds all sorts of things, and that nobody wants walked."""
    shared = {os.path.expanduser("~"), "/tmp", os.environ.get("TMPDIR", "").rstrip(os.sep)}
    return takewhile(lambda up: up not in shared and os.path.dirname(up) != up, ancestors(folder))
