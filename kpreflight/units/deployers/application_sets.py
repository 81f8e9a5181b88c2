"""The Applications that an ApplicationSet generates."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from kpreflight.kube.resource import Resource
from kpreflight.source.paths import dig
from kpreflight.units.data import list_at, mapping_at, merged, text_at
from kpreflight.units.deployers.checkouts import Checkouts
from kpreflight.units.deployers.parameters import filled, normalized
from kpreflight.units.layout import joined
from kpreflight.units.workspace import Workspace

Parameters = dict[str, Any]


def applications(
    workspace: Workspace, checkouts: Checkouts, appset: Resource
) -> Iterator[Resource]:
    """A generator that asks a cluster or a service gives one, with those parameters unknown."""
    spec = mapping_at(appset.data, "spec")
    generators = _Generators(workspace, checkouts, appset)
    for generator in list_at(spec, "generators"):
        own = (dig(settings, "template") for settings in mapping_at(generator).values())
        template = merged([spec.get("template"), *own])
        for parameters in generators.run(generator):
            data = {**filled(template, parameters), "apiVersion": appset.api_version}
            app = Resource({**data, "kind": "Application"}, (*appset.prefix, "spec", "template"))
            app.start, app.end, app.settings = appset.start, appset.end, appset.settings
            app.stream, app.unit = appset.stream, appset.unit
            yield app


class _Generators:
    def __init__(self, workspace: Workspace, checkouts: Checkouts, appset: Resource) -> None:
        self._workspace, self._checkouts, self._appset = workspace, checkouts, appset

    def run(self, generator: Any) -> Iterator[Parameters]:
        wanted = mapping_at(generator, "selector", "matchLabels").items()
        for parameters in self._unselected(mapping_at(generator)):
            if all(parameters.get(key, value) == value for key, value in wanted):
                yield parameters

    def _unselected(self, generator: dict[str, Any]) -> Iterator[Parameters]:
        if dig(generator, "list", "elements"):
            yield from map(mapping_at, list_at(generator, "list", "elements"))
        elif "git" in generator:
            yield from self._git(mapping_at(generator, "git"))
        elif len(pair := list_at(generator, "matrix", "generators")) == 2:
            for first in self.run(pair[0]):
                for second in self.run(filled(pair[1], first, keep_unknown=True)):
                    yield merged([second, first])
        else:
            yield {"values": mapping_at(generator, "clusters", "values")}

    def _git(self, git: dict[str, Any]) -> Iterator[Parameters]:
        wants_files = bool(git.get("files"))
        items = list_at(git, "files" if wants_files else "directories")
        patterns = [text_at(item, "path").removeprefix("./") for item in items]
        included = [p for p, item in zip(patterns, items, strict=True) if not dig(item, "exclude")]
        excluded = [pattern for pattern in patterns if pattern not in included]
        for pattern in included:
            fixed = re.split(r"[*?\[{]", pattern)[0].rpartition("/")[0]
            start = self._checkouts.local(self._appset, text_at(git, "repoURL"), fixed)
            if start is None or "{{" in pattern:
                yield {}
                continue
            for path, is_folder in self._below(joined(start, fixed)):
                relative = os.path.relpath(path, start).replace(os.sep, "/")
                is_wanted = is_folder != wants_files and _matches(pattern, relative, wants_files)
                if is_wanted and not any(_matches(x, relative, wants_files) for x in excluded):
                    yield from self._parameters(git, path, relative, wants_files)

    def _below(self, folder: str) -> Iterator[tuple[str, bool]]:
        for path, is_folder in self._workspace.listing(folder):
            if not os.path.basename(path).startswith(".") or not is_folder:
                yield path, is_folder
                if is_folder:
                    yield from self._below(path)

    def _parameters(
        self, git: Any, path: str, relative: str, is_file: bool
    ) -> Iterator[Parameters]:
        folder, _, filename = relative.rpartition("/") if is_file else (relative, "", "")
        names = {"basename": folder.rpartition("/")[2], "filename": filename}
        names |= {f"{key}Normalized": normalized(name) for key, name in names.items()}
        about: Parameters = {"path": {"path": folder, "segments": folder.split("/"), **names}}
        if prefix := text_at(git, "pathParamPrefix"):
            about = {prefix: about}
        content = self._workspace.first_document(path) if is_file else None
        for each in content if isinstance(content, list) else [content]:
            parameters = merged([each, about])
            yield {"values": filled(mapping_at(git, "values"), parameters), **parameters}


def _matches(pattern: str, path: str, is_file: bool) -> bool:
    """For files `*` crosses `/`; for folders it does not."""
    if is_file:
        return fnmatchcase(path, pattern) or fnmatchcase(path, pattern.replace("**/", ""))
    return pattern.count("/") == path.count("/") and fnmatchcase(path, pattern)
