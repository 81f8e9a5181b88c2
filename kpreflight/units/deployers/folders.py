"""Folders of plain files that a deployer applies."""

from __future__ import annotations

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


def files_below(workspace: Workspace, folder: str, recurse: bool) -> Iterator[str]:
    for path, is_folder in workspace.listing(folder):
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

        streams = [
            _FetchedStream(path, blank_secrets(self._workspace.text(path)), self._entry)
            for path in self._paths
        ]
        return Rendered(streams, complete=True)


class _FetchedStream(RenderedStream):
    """Nobody edits a fetched copy, so its findings are shown where it is named."""

    def __init__(self, path: str, text: str, entry: Entry) -> None:
        super().__init__(path, text)
        self.strict, self._entry = False, entry

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        return Located(self._entry.at("path").excerpt(texts))
