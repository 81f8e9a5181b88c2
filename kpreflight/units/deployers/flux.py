"""Flux Kustomizations and HelmReleases."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from kpreflight.findings import NotChecked
from kpreflight.kube.resource import Resource
from kpreflight.units.data import dig, list_at, mapping_at, nested, text_at
from kpreflight.units.deployers.checkouts import Checkouts
from kpreflight.units.deployers.deployment import Deployment, known
from kpreflight.units.deployers.folders import listing
from kpreflight.units.deployers.substitution import Substitution
from kpreflight.units.entry import Entry
from kpreflight.units.helm.release import Release, Values
from kpreflight.units.helm.source import HelmSource, RemoteChart
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.kustomize.source import KustomizeSource
from kpreflight.units.layout import KUSTOMIZATIONS, is_chart, joined
from kpreflight.units.remotes import UnavailableError, without_credentials
from kpreflight.units.sources import Opaque, Source
from kpreflight.units.workspace import Workspace

# Finds an object of the deployer's cluster by kind, name and namespace.
Find = Callable[[str, str, str | None], Resource | None]


class Flux:
    def __init__(
        self, workspace: Workspace, checkouts: Checkouts, find: Find, owner: Resource
    ) -> None:
        self._workspace, self._checkouts, self._find = workspace, checkouts, find
        self._owner, self._spec = owner, mapping_at(owner.data, "spec")
        self._entry = Entry(owner, ("spec",))

    def kustomization(self) -> Deployment:
        substitution = self._substitution()
        return self._deployment(self._kustomize_source(), None)._replace(
            variables=substitution is not None, substitute=substitution
        )

    def helm_release(self) -> Deployment:
        deployment = self._deployment(self._helm_source(), self._owner.namespace)
        has_unknowns = any(dig(each, "targetPath") for each in list_at(self._spec, "valuesFrom"))
        return deployment._replace(variables=has_unknowns or self._owner.stream.variables)

    def _deployment(self, source: Source, namespace: str | None) -> Deployment:
        target = text_at(self._spec, "targetNamespace")
        config = mapping_at(self._spec, "kubeConfig")
        cluster = text_at(config, "secretRef", "name") or text_at(config, "configMapRef", "name")
        return Deployment(
            source, self._owner, known(target) if target else namespace, cluster or None
        )

    def _referred(self, reference: Any, kind: str = "") -> Resource | None:
        namespace = text_at(reference, "namespace") or self._owner.namespace
        return self._find(text_at(reference, "kind") or kind, text_at(reference, "name"), namespace)

    def _path_in(self, reference: Any, path: str) -> str:
        """Where a path of a source is on this machine. Raises `UnavailableError`."""
        source, path = self._referred(reference), path.lstrip("/")
        spec = mapping_at(source.data, "spec") if source else {}
        (url, revision), name = _address(spec), text_at(reference, "name")
        if dig(reference, "kind") == "GitRepository":
            if not source and name != "flux-system" and not path.strip("./"):
                raise UnavailableError(repr(self._owner), "its repository is not known")
            return joined(self._checkouts.start(self._owner, url, revision, path), path)
        is_generated = dig(reference, "kind") == "ExternalArtifact"
        for alias, original in _copied_from(spec, name, path) if is_generated else ():
            origins = (each for each in list_at(spec, "sources") if dig(each, "alias") == alias)
            if dig(origin := next(origins, None), "kind") in ("GitRepository", "OCIRepository"):
                return self._path_in(origin, original)
        if start := self._checkouts.pushed_from(
            self._owner, f"{name} {url.rpartition('/')[2]}", path
        ):
            return joined(start, path)
        raise UnavailableError(url or repr(self._owner), "Flux artifacts are not fetched")

    def _kustomize_source(self) -> Source:
        spec, entry, workspace = self._spec, self._entry, self._workspace
        path = text_at(spec, "path")
        try:
            folder = workspace.real(self._path_in(spec.get("sourceRef"), path))
        except UnavailableError as error:
            source = self._referred(spec.get("sourceRef"))
            url, revision = _address(mapping_at(source.data, "spec") if source else {})
            missing = self._checkouts.missing_path(url, revision, path, entry.at("path"))
            return Opaque(error.name, *missing or [error.note])
        original = Kustomization.at(workspace, folder) or self._generated(folder)
        result = original.copy()
        for field, own in (
            ("namespace", "targetNamespace"),
            ("namePrefix",) * 2,
            ("nameSuffix",) * 2,
        ):
            if text_at(spec, own):
                result.set(field, spec[own], entry.at(own))
        for index, image in enumerate(list_at(spec, "images")):
            result.set_image(image, entry.at("images", index))
        for field in ("patches", "components"):
            for index, item in enumerate(list_at(spec, field)):
                is_optional = field == "components" and spec.get("ignoreMissingComponents")
                if not is_optional or os.path.exists(joined(folder, text_at(item))):
                    result.append(field, item, entry.at(field, index))
        if labels := mapping_at(spec, "commonMetadata", "labels"):
            result.append("labels", {"pairs": labels}, entry.at("commonMetadata", "labels"))
        if workspace.remotes.copy_holding(folder):
            result.home = entry.at("path")
        return KustomizeSource(result)

    def _generated(self, folder: str) -> Kustomization:
        members = [os.path.relpath(path, folder) for path in self._members(folder)]
        data = {"metadata": {"name": "generated"}, "resources": members}
        file = joined(folder, KUSTOMIZATIONS[0])
        return Kustomization(self._workspace, file, data, self._entry.at("path"))

    def _members(self, folder: str) -> Iterator[str]:
        """Other YAML fails in Flux, unless `.sourceignore` or the source's `ignore` hides it."""
        for path, is_folder in listing(self._workspace, folder):
            if not is_folder:
                if path.endswith((".yaml", ".yml")) and b"apiVersion" in (
                    self._workspace.read(path) or b""
                ):
                    yield path
            elif Kustomization.at(self._workspace, path):
                yield path
            elif not is_chart(path, self._workspace.files):
                yield from self._members(path)

    def _substitution(self) -> Substitution | None:
        settings = mapping_at(self._spec, "postBuild")
        if not any(settings.values()):
            return None
        substitution = Substitution()
        for reference in list_at(settings, "substituteFrom"):
            source = self._referred(reference) if dig(reference, "kind") == "ConfigMap" else None
            substitution.add(mapping_at(source.data, "data") if source else None)
        substitution.add(mapping_at(settings, "substitute"))
        return substitution

    def _helm_source(self) -> Source:
        settings, entry = (
            mapping_at(self._spec, "chart", "spec"),
            self._entry.at("chart", "spec", "chart"),
        )
        if reference := self._spec.get("chartRef"):
            entry = self._entry.at("chartRef", "name")
            source = self._referred(reference)
            settings = mapping_at(source.data, "spec") if source else {}
            if url := text_at(settings, "url"):
                repository, _, name = url.rpartition("/")
                version = text_at(settings, "ref", "tag") or text_at(settings, "ref", "semver")
                return self._helm(RemoteChart(repository, name, version), entry, [])
        name, source_reference = text_at(settings, "chart"), settings.get("sourceRef")
        if dig(source_reference, "kind") in ("GitRepository", "Bucket"):
            try:
                folder = self._path_in(source_reference, name)
            except UnavailableError as error:
                return Opaque(error.name, error.note, chart=os.path.basename(name))
            start = folder.removesuffix(os.path.normpath(name.lstrip("/")))
            paths = [joined(start, text_at(each)) for each in list_at(settings, "valuesFiles")]
            if settings.get("ignoreMissingValuesFiles"):
                paths = list(filter(os.path.exists, paths))
            values = [Values.of_file(self._workspace, path, start) for path in paths]
            return self._helm(folder, entry, values)
        source = self._referred(source_reference)
        if source and (url := text_at(source.data, "spec", "url")):
            unread = [Values(None, entry)] if settings.get("valuesFiles") else []
            return self._helm(
                RemoteChart(url, name, str(settings.get("version") or "")), entry, unread
            )
        name = without_credentials(name or text_at(reference, "name"))
        note = NotChecked("with a source that is not here", repr(self._owner), "release")
        return Opaque(name, note, chart=name or self._owner.name)

    def _helm(self, chart: str | RemoteChart, entry: Entry, values: list[Values]) -> Source:
        spec, owner = self._spec, self._owner
        values += map(self._values_from, list_at(spec, "valuesFrom"))
        if inline := mapping_at(spec, "values"):
            values.append(Values.inline(inline, self._entry.at("values")))
        if spec.get("postRenderers"):
            values.append(Values(None, entry))
        target = text_at(spec, "targetNamespace")
        release = Release(
            entry,
            name=(text_at(spec, "releaseName") or "-".join(filter(None, (target, owner.name))))[
                :53
            ].rstrip("-"),
            namespace=target or owner.namespace or "",
            values=values,
            include_crds=dig(spec, "install", "crds") != "Skip",
            check_schema=dig(spec, "install", "disableSchemaValidation") is not True,
        )
        return HelmSource(self._workspace, chart, release)

    def _values_from(self, reference: Any) -> Values:
        if target := text_at(reference, "targetPath"):
            return Values.inline(
                nested(target.split("."), "${value}"), self._entry.at("valuesFrom")
            )
        source = self._referred(reference) if dig(reference, "kind") == "ConfigMap" else None
        if source is None:
            return Values(None, self._entry)
        path = ("data", text_at(reference, "valuesKey") or "values.yaml")
        return Values(
            text_at(source.data, *path).encode(errors="replace"), Entry(source, path), True
        )


def _address(source: Any) -> tuple[str, str]:
    """The URL and the revision in a source's spec."""
    revisions = (text_at(source, "ref", f) for f in ("commit", "name", "semver", "tag", "branch"))
    return text_at(source, "url"), next(filter(None, revisions), "")


def _copied_from(generator: Any, artifact: str, path: str) -> Iterator[tuple[str, str]]:
    """The source's alias and the path in it, for a path of an ArtifactGenerator's artifact."""
    wanted = posixpath.normpath(f"/{path}").rstrip("/") + "/"
    artifacts = (each for each in list_at(generator, "artifacts") if dig(each, "name") == artifact)
    for copy in (copy for each in artifacts for copy in list_at(each, "copy")):
        source = re.fullmatch(r"@([^/]+)/([^*]*/|)(?:\*\*)?", text_at(copy, "from"))
        home = text_at(copy, "to").removeprefix("@artifact").rstrip("/") + "/"
        if source and wanted.startswith(home):
            yield source[1], source[2] + wanted.removeprefix(home)
