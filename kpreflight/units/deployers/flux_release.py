"""What a Flux HelmRelease installs."""

from __future__ import annotations

import os
from typing import Any

from kpreflight.findings import NotChecked
from kpreflight.source.paths import dig
from kpreflight.units.data import list_at, mapping_at, nested, text_at
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.deployers.flux import FluxObject
from kpreflight.units.entry import Entry
from kpreflight.units.helm.release import UNKNOWN_VALUE, Release, Values
from kpreflight.units.helm.source import HelmSource, RemoteChart
from kpreflight.units.layout import joined
from kpreflight.units.remotes import UnavailableError, without_credentials
from kpreflight.units.sources import Opaque, Source

_LONGEST_NAME = 53


class FluxRelease(FluxObject):
    def deployment(self) -> Deployment:
        deployment = self._deployment(self._source(), self._owner.namespace)
        return deployment._replace(variables=self._owner.stream.variables)

    def _source(self) -> Source:
        settings = mapping_at(self._spec, "chart", "spec")
        entry = self._entry.at("chart", "spec", "chart")
        if reference := self._spec.get("chartRef"):
            # A HelmChart has the fields of `chart.spec`; an OCIRepository is the chart itself.
            settings, entry = self._spec_of(reference), self._entry.at("chartRef", "name")
            if url := text_at(settings, "url"):
                repository, _, name = url.rpartition("/")
                version = text_at(settings, "ref", "tag") or text_at(settings, "ref", "semver")
                return self._helm(RemoteChart(repository, name, version), entry, [])
        if dig(settings, "sourceRef", "kind") in ("GitRepository", "Bucket"):
            return self._from_folder(settings, entry)
        name = text_at(settings, "chart")
        if url := text_at(self._spec_of(settings.get("sourceRef")), "url"):
            chart = RemoteChart(url, name, str(settings.get("version") or ""))
            unread = [Values(None, entry)] if settings.get("valuesFiles") else []
            return self._helm(chart, entry, unread)
        name = without_credentials(name or text_at(reference, "name"))
        note = NotChecked("with a source that is not here", repr(self._owner), "release")
        return Opaque(name, note, chart=name or self._owner.name)

    def _from_folder(self, settings: dict[str, Any], entry: Entry) -> Source:
        chart = text_at(settings, "chart")
        try:
            folder = self._path_in(settings["sourceRef"], chart)
        except UnavailableError as error:
            return Opaque(error.name, error.note, chart=os.path.basename(chart))
        start = folder.removesuffix(os.path.normpath(chart.lstrip("/")))
        paths = [joined(start, text_at(each)) for each in list_at(settings, "valuesFiles")]
        if settings.get("ignoreMissingValuesFiles"):
            paths = list(filter(os.path.exists, paths))
        values = [Values.of_file(self._workspace, path, start) for path in paths]
        return self._helm(folder, entry, values)

    def _helm(self, chart: str | RemoteChart, entry: Entry, values: list[Values]) -> Source:
        spec, owner = self._spec, self._owner
        values += map(self._values_from, list_at(spec, "valuesFrom"))
        if inline := mapping_at(spec, "values"):
            values.append(Values.inline(inline, self._entry.at("values")))
        if spec.get("postRenderers"):
            values.append(Values(None, entry))
        target = text_at(spec, "targetNamespace")
        name = text_at(spec, "releaseName") or "-".join(filter(None, (target, owner.name)))
        release = Release(
            entry,
            name=name[:_LONGEST_NAME].rstrip("-"),
            namespace=target or owner.namespace or "",
            values=values,
            include_crds=dig(spec, "install", "crds") != "Skip",
            check_schema=dig(spec, "install", "disableSchemaValidation") is not True,
        )
        return HelmSource(self._workspace, chart, release)

    def _values_from(self, reference: Any) -> Values:
        if target := text_at(reference, "targetPath"):
            unknown = nested(target.split("."), UNKNOWN_VALUE)
            return Values.inline(unknown, self._entry.at("valuesFrom"))
        source = self._config_map(reference)
        if source is None:
            return Values(None, self._entry)
        path = ("data", text_at(reference, "valuesKey") or "values.yaml")
        return Values.of_text(text_at(source.data, *path), Entry(source, path))
