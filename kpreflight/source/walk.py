"""Finds the files below a folder that may hold manifests."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from kpreflight.source.files import decode, read_bytes
from kpreflight.source.globs import Globs

SUFFIXES = (".yaml", ".yml", ".json")
_OTHER_NAMES = frozenset({"Kustomization"})
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", "node_modules"})


def ancestors(folder: str) -> Iterator[str]:
    """The folder, its parent, and so on."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield parent
        folder = parent


def repository_root(folder: str) -> str | None:
    return next((up for up in ancestors(folder) if os.path.exists(os.path.join(up, ".git"))), None)


def _gitignore(folder: str) -> list[Globs]:
    path = os.path.join(folder, ".gitignore")
    with suppress(OSError):
        if os.path.isfile(path):
            return [Globs(folder, decode(read_bytes(path)).splitlines())]
    return []


def _is_ignored(path: str, nearest_first: Sequence[Globs]) -> bool:
    for globs in nearest_first:
        if (verdict := globs.verdict(path)) is not None:
            return verdict
    return False


def is_git_ignored(path: str) -> bool:
    """Whether a `.gitignore` of the repository keeps the file, or a folder above it, out."""
    folder = os.path.dirname(path)
    return _is_ignored(path, _gitignore(folder) + _gitignores_above(folder))


def _gitignores_above(folder: str) -> list[Globs]:
    root = repository_root(folder)
    if root is None:
        return []
    above = [up for up in ancestors(folder) if len(root) <= len(up) < len(folder)]
    return [globs for up in above for globs in _gitignore(up)]


def _inherited_gitignores(folder: str) -> list[Globs]:
    ignores = _gitignores_above(folder)
    # Whoever names an ignored folder wants it checked.
    return [] if _is_ignored(os.path.join(folder, ""), ignores) else ignores


def walk(top: str, excluded: Sequence[Globs] = ()) -> Iterator[str]:
    """Yield files in the order of `kubectl apply -R`.

    A folder that cannot be listed is yielded too, so that reading it reports why. Like kubectl,
    the walk follows links to files and not links to folders.
    """

    def enter(folder: str, inherited: list[Globs]) -> Iterator[str]:
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError:
            yield folder
            return
        if "pyvenv.cfg" in entries:
            return
        ignores = _gitignore(folder) + inherited if ".gitignore" in entries else inherited
        filters = [*excluded, *ignores]
        for name in sorted(entries):
            entry = entries[name]
            if entry.is_dir(follow_symlinks=False):
                if name not in _NEVER_ENTERED and not _is_ignored(entry.path + os.sep, filters):
                    yield from enter(entry.path, ignores)
            elif (
                (name.endswith(SUFFIXES) or name in _OTHER_NAMES)
                and _is_file_or_broken_link(entry)
                and not (filters and _is_ignored(entry.path, filters))
            ):
                yield entry.path

    return enter(top, _inherited_gitignores(top))


def _is_file_or_broken_link(entry: os.DirEntry[str]) -> bool:
    """False for pipes and devices, where a read might never end."""
    if entry.is_symlink():
        return os.path.isfile(entry.path) or not os.path.exists(entry.path)
    return entry.is_file()
