"""Finds the sources of a tree that no other source takes in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from kpreflight.errors import UsageError
from kpreflight.source.files import display_path
from kpreflight.source.walk import SUFFIXES
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.entry import Entry
from kpreflight.units.helm.release import Release, Values
from kpreflight.units.helm.source import HelmSource
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.kustomize.source import KustomizeSource
from kpreflight.units.layout import CHART, KUSTOMIZATIONS, is_chart, joined
from kpreflight.units.sources import PlainFiles
from kpreflight.units.workspace import Workspace

_ARGO = rb"(?m)^[ \t-]{0,6}\"?kind\"?: *[\"']?Application(Set)?[\"']?,?\s*(#.*)?$"
_FLUX = rb"apiVersion\"?: *[\"']?(kustomize|helm|source)\.(toolkit|extensions)\.fluxcd\.io/"


class Survey:
    def __init__(self, workspace: Workspace, paths: Iterable[str]) -> None:
        self._workspace = workspace
        self.paths = list(paths)
        self._deploys: dict[str, bool] = {}
        folders = [os.path.dirname(p) for p in self.paths if os.path.basename(p) == CHART]
        self._charts = [each for folder in folders for each in self._releases(folder)]
        self._in_charts = frozenset().union(*(each.source.inputs for each in self._charts))
        files = (path for path in self.paths if os.path.basename(path) in KUSTOMIZATIONS)
        own = (path for path in files if path not in self._in_charts)
        found = (Kustomization.at(workspace, os.path.dirname(path)) for path in own)
        self.kustomizations = list(dict.fromkeys(filter(None, found)))

    def _releases(self, folder: str) -> Iterator[Deployment]:
        workspace, settings = self._workspace, self._workspace.settings
        tables = [table for table in settings.charts if table["path"] == folder]
        for number, table in enumerate(tables or [{}], 1):
            paths = (*table.get("values", ()), *settings.values)
            if missing := [path for path in paths if workspace.read(path) is None]:
                raise UsageError(f"no such values file: {display_path(missing[0])}")
            release = Release(
                Entry(joined(folder, CHART), ("name",)) if table else None,
                table.get("release", ""),
                table.get("namespace", ""),
                [Values.of_file(workspace, path) for path in paths],
                api_versions=table.get("api-versions", ()),
            )
            source = HelmSource(workspace, folder, release)
            source.is_requested = bool(table or paths)
            source.cluster = f"{folder} (release {number})"
            yield Deployment(source, namespace=table.get("namespace"))

    @cached_property
    def roots(self) -> list[Deployment]:
        for table in self._workspace.settings.charts:
            if not is_chart(table["path"], self._workspace.files):
                raise UsageError(f"[[charts]]: no {CHART} in {display_path(table['path'])}")
        applied = [each for each in self.kustomizations if not each.makes_a_bundle]
        used = {child for each in applied for child in each.children}
        tops = [each for each in applied if each not in used and not each.is_component]
        # The scaffold's `make deploy` applies `default` too.
        bundled = (c for each in self.kustomizations if each.makes_a_bundle for c in each.children)
        only_bundled = {each for each in bundled if os.path.basename(each.folder) != "default"}
        builds = [Deployment(KustomizeSource(k, is_for_a_bundle=k in only_bundled)) for k in tops]
        sources = [each.source for each in (*builds, *self._charts)]
        # A subchart is judged through its parent, and a chart of `helmCharts` through the build.
        taken = {p for s in sources for p in s.inputs if p.endswith(CHART) and p != s.head}
        charts = [c for c in self._charts if c.source.is_requested or c.source.head not in taken]
        return builds + charts

    @cached_property
    def plain(self) -> list[str]:
        """The files that belong to no kustomization and no chart."""
        owned = self._in_charts.union(*(each.own_files for each in self.kustomizations))
        owned = owned.union(*(each.source.inputs for each in self.roots))
        return [path for path in self.paths if path not in owned]

    def deploying(self) -> list[Deployment]:
        """The sources that may hold objects of Argo CD or Flux."""
        files = map(PlainFiles.of_one, self.deployer_files(self.plain))
        roots = [each for each in self.roots if self.deployer_files(each.source.inputs)]
        return roots + [Deployment(source) for source in files]

    def deployer_files(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._mentions_deployer(path)]

    def _mentions_deployer(self, path: str) -> bool:
        if path not in self._deploys:
            is_text = path.endswith((*SUFFIXES, ".tpl"))
            content = (is_text and self._workspace.read(path)) or b""
            is_argo = b"argoproj.io/v1alpha1" in content and re.search(_ARGO, content)
            is_flux = b".fluxcd.io/" in content and re.search(_FLUX, content)
            self._deploys[path] = bool(is_argo or is_flux)
        return self._deploys[path]

    @cached_property
    def has_variables(self) -> bool:
        """Whether Flux substitutes in this tree. Then it may in what we cannot link to it, too."""
        return any(self._workspace.holds(p, b"postBuild") for p in self.deployer_files(self.paths))
