"""Maps the output of helm to template lines and values."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from kpreflight.findings import ERROR, Field, Finding, NotChecked
from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.entry import Entry
from kpreflight.units.helm.job import Job
from kpreflight.units.helm.output import Twins, template_at
from kpreflight.units.helm.samples import GIVE_VALUES, with_blanks_filled
from kpreflight.units.layout import CHART, joined
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.sandbox import Output
from kpreflight.units.stream import Located

if TYPE_CHECKING:
    from kpreflight.units.helm.tracing import Tracer


class HelmStream(RenderedStream):
    def __init__(self, job: Job, entry: Entry, output: Output) -> None:
        super().__init__(joined(job.chart.folder, CHART), output.text, output.digest)
        self._job, self._entry = job, entry
        self.variables = job.chart.has_unknown_names or job.release.has_unknown_values

    @cached_property
    def _tracer(self) -> Tracer:
        from kpreflight.units.helm.tracing import Tracer

        return Tracer(self._job, self._entry, self.output)

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        return self._tracer.locate(texts, document, path, on_key)

    def trace_text(self, texts: Texts, document: Document, offset: int) -> Excerpt:
        return self._tracer.locate_text(texts, document, offset)

    def excuse(self, finding: Finding, field: Field) -> NotChecked | None:
        """A default that is left empty is no fault where some values file fills it in."""
        if finding.severity != ERROR or not self._job.release.is_guessed:
            return None
        document, path = self.place_of(field)
        value, twin = dig(document.read(), *path), self._filled_in.of(document)
        if twin is None or isinstance(value, dict | list) or dig(twin.read(), *path) == value:
            return None
        reason = "with values that only a values file sets"
        return NotChecked(reason, self._job.chart.folder, "chart", GIVE_VALUES, field.resource)

    @cached_property
    def _filled_in(self) -> Twins:
        filled = with_blanks_filled(self._job)
        return Twins(self.output, filled.render().text if filled else "")

    def is_early_crd(self, resource: Resource) -> bool:
        template = template_at(self.output.content, resource.start)
        return bool(re.match(r"[^/]+/(charts/[^/]+/)*crds/", template))
