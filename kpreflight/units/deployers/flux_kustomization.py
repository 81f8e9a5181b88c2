"""What a Flux Kustomization builds."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.deployers.flux import FluxObject, address_in
from kpreflight.units.deployers.overrides import with_flux_overrides
from kpreflight.units.deployers.substitution import Substitution
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.kustomize.source import KustomizeSource
from kpreflight.units.layout import KUSTOMIZATIONS, is_chart, joined
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.sources import Opaque, Source


class FluxKustomization(FluxObject):
    def deployment(self) -> Deployment:
        deployment, substitution = self._deployment(self._source(), None), self._substitution()
        return deployment._replace(variables=substitution is not None, substitute=substitution)

    def _source(self) -> Source:
        spec, entry, workspace = self._spec, self._entry, self._workspace
        path = text_at(spec, "path")
        try:
            folder = workspace.real(self._path_in(spec.get("sourceRef"), path))
        except UnavailableError as error:
            url, revision = address_in(self._spec_of(spec.get("sourceRef")))
            missing = self._checkouts.missing_path(url, revision, path, entry.at("path"))
            return Opaque(error.name, missing or error.note)
        original = Kustomization.at(workspace, folder) or self._generated(folder)
        result = with_flux_overrides(original, spec, entry)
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
        for path, is_folder in self._workspace.listing(folder):
            if not is_folder:
                if path.endswith((".yaml", ".yml")) and self._workspace.holds(path, b"apiVersion"):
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
            source = self._config_map(reference)
            substitution.add(mapping_at(source.data, "data") if source else None)
        substitution.add(mapping_at(settings, "substitute"))
        return substitution
