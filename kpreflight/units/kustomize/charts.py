"""A kustomization's `helmCharts`. We render them, because kustomize would pull and write."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import NotChecked
from kpreflight.source.paths import dig
from kpreflight.units.data import mapping_at, text_at, texts_at
from kpreflight.units.helm.release import Release, Values
from kpreflight.units.helm.source import HelmSource, RemoteChart
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.layout import joined
from kpreflight.units.sources import Opaque, Source


def chart_sources(kustomization: Kustomization) -> Iterator[Source]:
    workspace, folder = kustomization.workspace, kustomization.folder
    for _, item in kustomization.items("helmchartinflationgenerator"):
        note = NotChecked("with `helmChartInflationGenerator`", kustomization.file, "kustomization")
        yield Opaque(folder, note, chart=text_at(item, "chartName"))
    for path, item in kustomization.items("helmcharts"):
        entry = kustomization.entry(*path)
        first = [text_at(item, "valuesFile")] if text_at(item, "valuesFile") else []
        later = texts_at(item, "additionalValuesFiles")
        values = [Values.of_file(workspace, joined(folder, name), folder) for name in first + later]
        if inline := mapping_at(item, "valuesInline"):
            position = 0 if dig(item, "valuesMerge") == "merge" else len(first)
            values.insert(position, Values.inline(inline, entry.at("valuesInline")))
        release = Release(
            entry,
            name=text_at(item, "releaseName"),
            namespace=text_at(item, "namespace") or text_at(kustomization.data, "namespace"),
            values=values,
            api_versions=texts_at(item, "apiVersions"),
            include_crds=dig(item, "includeCRDs") is True,
        )
        version = str(dig(item, "version") or "")
        remote = RemoteChart(text_at(item, "repo"), text_at(item, "name"), version)
        yield HelmSource(workspace, kustomization.local_chart(item) or remote, release)
