"""What Flux's Kustomizations and HelmReleases share: their sources and their target."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from kpreflight.kube.resource import Resource
from kpreflight.source.paths import dig
from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.deployers.checkouts import Checkouts
from kpreflight.units.deployers.deployment import Deployment, known
from kpreflight.units.entry import Entry
from kpreflight.units.layout import joined
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.sources import Source
from kpreflight.units.workspace import Workspace

# Finds an object of the deployer's cluster by kind, name and namespace.
Find = Callable[[str, str, str | None], Resource | None]


class FluxObject:
    def __init__(
        self, workspace: Workspace, checkouts: Checkouts, find: Find, owner: Resource
    ) -> None:
        self._workspace, self._checkouts, self._find = workspace, checkouts, find
        self._owner, self._spec = owner, mapping_at(owner.data, "spec")
        self._entry = Entry(owner, ("spec",))

    def _deployment(self, source: Source, namespace: str | None) -> Deployment:
        target = text_at(self._spec, "targetNamespace")
        config = mapping_at(self._spec, "kubeConfig")
        cluster = text_at(config, "secretRef", "name") or text_at(config, "configMapRef", "name")
        namespace = known(target) if target else namespace
        return Deployment(source, self._owner, namespace, cluster or None)

    def _spec_of(self, reference: Any) -> dict[str, Any]:
        found = self._referred(reference)
        return mapping_at(found.data, "spec") if found else {}

    def _config_map(self, reference: Any) -> Resource | None:
        """None for a Secret too, which is never read."""
        return self._referred(reference) if dig(reference, "kind") == "ConfigMap" else None

    def _referred(self, reference: Any) -> Resource | None:
        namespace = text_at(reference, "namespace") or self._owner.namespace
        return self._find(text_at(reference, "kind"), text_at(reference, "name"), namespace)

    def _path_in(self, reference: Any, path: str) -> str:
        """Where a path of a source is on this machine. Raises `UnavailableError`."""
        spec, path = self._spec_of(reference), path.lstrip("/")
        (url, revision), name = address_in(spec), text_at(reference, "name")
        if dig(reference, "kind") == "GitRepository":
            if not spec and name != "flux-system" and not path.strip("./"):
                raise UnavailableError(repr(self._owner), "its repository is not known")
            return joined(self._checkouts.start(self._owner, url, revision, path), path)
        is_generated = dig(reference, "kind") == "ExternalArtifact"
        for alias, original in _copied_from(spec, name, path) if is_generated else ():
            origins = (each for each in list_at(spec, "sources") if dig(each, "alias") == alias)
            if dig(origin := next(origins, None), "kind") in ("GitRepository", "OCIRepository"):
                return self._path_in(origin, original)
        names = f"{name} {url.rpartition('/')[2]}"
        if start := self._checkouts.pushed_from(self._owner, names, path):
            return joined(start, path)
        raise UnavailableError(url or repr(self._owner), "Flux artifacts are not fetched")


def address_in(source: Any) -> tuple[str, str]:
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
