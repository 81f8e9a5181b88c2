"""Folders of plain files that a deployer applies."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from kpreflight.findings import NotChecked
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Texts
from kpreflight.units.entry import Entry
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.sources import PlainFiles, Rendered, Source
from kpreflight.units.stream import Located
from kpreflight.units.workspace import Workspace


def listing(workspace: Workspace, folder: str) -> list[tuple[str, bool]]:
    """The paths in a folder, unsaved ones too, and whether each is a folder."""
    _, folders, names = next(os.walk(folder), (folder, [], []))
    found = {os.path.join(folder, name): name in folders for name in (*names, *folders)}
    found.update((p, False) for p in workspace.files.overlay if os.path.dirname(p) == folder)
    return [
        (path, is_folder)
        for path, is_folder in sorted(found.items())
        if os.path.basename(path) != ".git"
        and (not os.path.islink(path) or (not is_folder and workspace.may_read(path, folder)))
    ]


def files_below(workspace: Workspace, folder: str, recurse: bool) -> Iterator[str]:
    for path, is_folder in listing(workspace, folder):
        if not is_folder:
            yield path
        elif recurse:
            yield from files_below(workspace, path, recurse)


def plain_source(
    workspace: Workspace, folder: str, paths: list[str], entry: Entry, notes: Sequence[NotChecked]
) -> Source:
    if workspace.remotes.copy_holding(folder):
        return _FetchedFiles(workspace, folder, paths, entry)
    return PlainFiles(folder, paths, notes)


class _FetchedFiles(Source):
    def __init__(self, workspace: Workspace, root: str, paths: list[str], entry: Entry) -> None:
        super().__init__("plain", root)
        self._workspace, self._paths, self._entry = workspace, paths, entry

    def render(self) -> Rendered:
        from kpreflight.units.secrets import blank_secrets

        texts = {path: blank_secrets(self._workspace.text(path)) for path in self._paths}
        return Rendered(
            [_FetchedStream(*each, self._entry) for each in texts.items()], complete=True
        )


class _FetchedStream(RenderedStream):
    """Nobody edits a fetched copy, so its findings are shown where it is named."""

    def __init__(self, path: str, text: str, entry: Entry) -> None:
        super().__init__(path, text)
        self.strict, self._entry = False, entry

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        return Located(self._entry.at("path").excerpt(texts))
