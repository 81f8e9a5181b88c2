"""Argo CD Applications."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from kpreflight.findings import NotChecked
from kpreflight.kube.resource import Resource
from kpreflight.kube.unknowns import PLACEHOLDER
from kpreflight.source.paths import dig
from kpreflight.source.walk import SUFFIXES
from kpreflight.units.data import list_at, mapping_at, merged, text_at, texts_at
from kpreflight.units.deployers.checkouts import Checkouts
from kpreflight.units.deployers.deployment import Deployment, known
from kpreflight.units.deployers.folders import files_below, plain_source
from kpreflight.units.deployers.overrides import with_argo_overrides
from kpreflight.units.entry import Entry
from kpreflight.units.helm.release import Release, Values
from kpreflight.units.helm.source import HelmSource, RemoteChart
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.kustomize.source import KustomizeSource
from kpreflight.units.layout import is_chart, joined
from kpreflight.units.remotes import UnavailableError, without_credentials
from kpreflight.units.sources import Approximation, Opaque, Source
from kpreflight.units.workspace import Workspace

_MOST_CHOICES = 5  # In one glob. Their combinations multiply.
_SKIP = b"+argocd:skip-file"
_IN_CLUSTER = ("", "in-cluster", "https://kubernetes.default.svc", "https://kubernetes.default")
# Argo CD fills in its own variables, and we mark what a generator leaves open.
_VARIABLE = r"\$\{?ARGOCD_|\$\{generated"


def deployments(workspace: Workspace, checkouts: Checkouts, app: Resource) -> Iterator[Deployment]:
    reader = _Application(workspace, checkouts, app)
    target = mapping_at(app.data, "spec", "destination")
    server = (text_at(target, "server") or text_at(target, "name")).rstrip("/")
    is_here = server.removesuffix(":443").removesuffix(".cluster.local") in _IN_CLUSTER
    for entry, source in reader.sources:
        if any(dig(source, field) for field in ("path", "chart")) or not dig(source, "ref"):
            has_plugin = dig(source, "plugin") is not None
            yield Deployment(
                reader.source(entry, source),
                app,
                known(text_at(target, "namespace")),
                None if is_here else without_credentials(server),
                variables=has_plugin or bool(re.search(_VARIABLE, repr(source))),
                substitute=partial(re.sub, PLACEHOLDER, "${placeholder}") if has_plugin else None,
            )


class _Application:
    def __init__(self, workspace: Workspace, checkouts: Checkouts, app: Resource) -> None:
        self._workspace, self._checkouts, self._app = workspace, checkouts, app
        spec = Entry(app, ("spec",))
        several = enumerate(list_at(app.data, "spec", "sources"))
        self.sources = [(spec.at("sources", index), source) for index, source in several]
        if not self.sources and (single := mapping_at(app.data, "spec", "source")):
            self.sources = [(spec.at("source"), single)]

    def source(self, entry: Entry, source: Any) -> Source:
        url, path = text_at(source, "repoURL"), text_at(source, "path")
        chart = text_at(source, "chart")
        if chart or url.startswith("oci://"):
            if not chart:
                url, _, chart = url.rpartition("/")
            repository = url if "://" in url else f"oci://{url}"
            remote = RemoteChart(repository, chart, str(dig(source, "targetRevision") or ""))
            return HelmSource(self._workspace, remote, self._release(entry, source, None, None))
        try:
            start = self._start(source, path)
        except UnavailableError as error:
            name = os.path.basename(path) if dig(source, "helm") is not None else None
            revision = text_at(source, "targetRevision")
            missing = self._checkouts.missing_path(url, revision, path, entry.at("path"))
            address = without_credentials(f"{url}/{path}")
            return Opaque(address, missing or error.note, chart=name)
        folder = joined(start, path.lstrip("/"))
        # Argo CD Image Updater writes its overrides to these files.
        names = (".argocd-source.yaml", f".argocd-source-{self._app.name}.yaml")
        overrides = (self._workspace.first_document(joined(folder, name)) for name in names)
        found = self._in_folder(entry, merged([source, *overrides]), start, folder)
        if dig(source, "plugin") is None:
            return found
        return Approximation(found, NotChecked("that a plugin renders", folder, "source"))

    def _in_folder(self, entry: Entry, source: Any, start: str, folder: str) -> Source:
        is_directory = any(mapping_at(source, "directory").values())
        kustomization = Kustomization.at(self._workspace, self._workspace.real(folder))
        has_chart = is_chart(folder, self._workspace.files)
        if kustomization and not is_directory and not (has_chart and dig(source, "helm")):
            options, at = dig(source, "kustomize"), entry.at("kustomize")
            return KustomizeSource(with_argo_overrides(kustomization, options, at))
        if has_chart and not is_directory:
            return HelmSource(self._workspace, folder, self._release(entry, source, start, folder))
        return self._directory(entry, folder, dig(source, "directory"))

    def _start(self, source: Any, path: str) -> str:
        url, revision = text_at(source, "repoURL"), text_at(source, "targetRevision")
        return self._checkouts.start(self._app, url, revision, path)

    def _directory(self, entry: Entry, folder: str, options: Any) -> Source:
        include, exclude = text_at(options, "include"), text_at(options, "exclude")
        paths, notes = [], []
        for path in files_below(self._workspace, folder, dig(options, "recurse") is True):
            relative = os.path.relpath(path, folder).replace(os.sep, "/")
            if (include and not _glob_matches(include, relative)) or _glob_matches(
                exclude, relative
            ):
                continue
            if path.endswith(".jsonnet"):
                notes.append(NotChecked("written in Jsonnet", path, "file"))
            elif path.endswith(SUFFIXES) and not self._workspace.holds(path, _SKIP):
                paths.append(path)
        return plain_source(self._workspace, folder, paths, entry, notes)

    def _release(self, entry: Entry, source: Any, start: str | None, folder: str | None) -> Release:
        chart_entry = entry.at("chart" if folder is None else "path")
        helm, entry = dig(source, "helm"), entry.at("helm")
        values = []
        for index, name in enumerate(list_at(helm, "valueFiles")):
            if text_at(name):
                found = self._values_file(entry, name, start, folder)
                values.append(found._replace(asked_at=entry.at("valueFiles", index)))
        if dig(helm, "ignoreMissingValueFiles") is True:
            values = [v for v in values if v.entry.file is None or os.path.exists(v.entry.file)]
        if inline := mapping_at(helm, "valuesObject"):
            values.append(Values.inline(inline, entry.at("valuesObject")))
        elif text := text_at(helm, "values"):
            values.append(Values.of_text(text, entry.at("values")))
        if dig(helm, "fileParameters"):
            values.append(Values(None, entry))
        destination = text_at(self._app.data, "spec", "destination", "namespace")
        return Release(
            chart_entry,
            name=text_at(helm, "releaseName") or self._app.name,
            namespace=text_at(helm, "namespace") or destination,
            values=values,
            settings=[_flag(item) for item in list_at(helm, "parameters") if text_at(item, "name")],
            api_versions=texts_at(helm, "apiVersions"),
            include_crds=dig(helm, "skipCrds") is not True,
            check_schema=dig(helm, "skipSchemaValidation") is not True,
        )

    def _values_file(
        self, entry: Entry, name: str, start: str | None, folder: str | None
    ) -> Values:
        first, _, rest = name.partition("/")
        for _, source in self.sources:
            if first == f"${text_at(source, 'ref')}":
                try:
                    start = self._start(source, rest)
                except UnavailableError:
                    start = None
                name, folder = f"/{rest}", start
        if start is None or folder is None or re.search(r"://|[*?]", name):
            return Values(None, entry)
        path = joined(start, name[1:]) if name.startswith("/") else joined(folder, name)
        return Values.of_file(self._workspace, path, folder)


def _flag(parameter: Any) -> str:
    value = text_at(parameter, "value")
    if not (value.startswith("{") and value.endswith("}")):
        value = re.sub(r"(?<!\\),", r"\\,", value)
    value = re.sub(r"\$(ARGOCD_\w+)", r"${\1}", value)
    flag = "--set-string" if dig(parameter, "forceString") is True else "--set"
    return f"{flag}={parameter['name']}={value}"


def _glob_matches(pattern: str, path: str) -> bool:
    """`*` crosses `/`, and `{a,b}` offers choices."""
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if choice and pattern.count("{") <= _MOST_CHOICES:
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return any(_glob_matches(before + each + after, path) for each in choice[1].split(","))
    return fnmatchcase(path, pattern)
