"""The files of a chart's folder, and the local charts that it depends on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from kpreflight.source.paths import dig
from kpreflight.units.data import list_at, text_at
from kpreflight.units.layout import CHART, is_chart, is_within, joined
from kpreflight.units.workspace import Workspace

HELM_FOLDERS = ("templates", "crds", "charts")
_SKIPPED = frozenset({".git", "node_modules", ".venv", ".terraform"})


def chart_files(workspace: Workspace, folder: str) -> dict[str, str]:
    """The files that helm may read, by their path in the chart."""
    return workspace.once((chart_files, folder), lambda: dict(_listed(workspace, folder)))


def _listed(workspace: Workspace, top: str) -> Iterator[tuple[str, str]]:
    helmignore = workspace.text(joined(top, ".helmignore"))
    ignored = {line.strip(" /") for line in helmignore.splitlines()}
    paths = {path for path in workspace.files.overlay if is_within(path, top)}
    pending: list[tuple[str, tuple[str, ...]]] = [(top, (workspace.real(top),))]
    while pending:
        folder, above = pending.pop()
        _, folders, names = next(os.walk(folder), (folder, [], []))
        paths.update(os.path.join(folder, name) for name in names)
        for name in set(folders) - _SKIPPED - ignored.difference(HELM_FOLDERS):
            path = os.path.join(folder, name)
            # Helm follows links to folders, so one may lead back up.
            if (real := workspace.real(path)) not in above and workspace.may_read(path, top):
                pending.append((path, (*above, real)))
    for path in sorted(paths):
        if not os.path.islink(path) or workspace.may_read(path, top):
            yield path[len(top) + 1 :].replace(os.sep, "/"), path


def local_dependencies(workspace: Workspace, folder: str) -> Iterator[str]:
    """The folders behind `file://` and of libraries beside it, at any depth."""
    pending, seen = [folder], {folder}
    while pending:
        chart = pending.pop()
        for name in (CHART, "requirements.yaml"):
            for item in list_at(workspace.first_document(joined(chart, name)), "dependencies"):
                local = local_dependency(workspace, chart, item)
                local = local or library_beside(workspace, chart, item)
                if local and local not in seen:
                    seen.add(local)
                    pending.append(local)
                    yield local


def local_dependency(workspace: Workspace, folder: str, dependency: Any) -> str | None:
    repository = text_at(dependency, "repository")
    path = joined(folder, repository.removeprefix("file://"))
    is_local = repository.startswith("file://") and workspace.may_read(path, folder)
    return path if is_local and is_chart(path, workspace.files) else None


def library_beside(workspace: Workspace, folder: str, dependency: Any) -> str | None:
    """A collection of charts holds the source of the library that they all name by address."""
    path = joined(folder, os.pardir, os.path.basename(text_at(dependency, "name")))
    if not (is_within(path, workspace.top) and workspace.may_read(path, folder)):
        return None
    library = workspace.first_document(joined(path, CHART))
    if dig(library, "type") != "library":
        return None
    own, wanted = (re.findall(r"\d+", str(dig(each, "version"))) for each in (library, dependency))
    return path if own[:1] == wanted[:1] else None
