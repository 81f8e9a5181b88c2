"""Maps the output of helm to template lines and values."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.entry import Entry
from kpreflight.units.helm.job import Job
from kpreflight.units.layout import CHART, joined
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.stream import Located

if TYPE_CHECKING:
    from kpreflight.units.helm.tracing import Tracer

_SOURCE = "---\n# Source: "


def template_at(output: str, offset: int) -> str:
    """The template behind the document at an offset. Only a CRD file's first one names it."""
    start = output.rfind(_SOURCE, 0, offset + len(_SOURCE))
    return (
        "" if start < 0 else output[start + len(_SOURCE) : output.find("\n", start + len(_SOURCE))]
    )


class HelmStream(RenderedStream):
    def __init__(self, job: Job, entry: Entry, text: str) -> None:
        super().__init__(joined(job.chart.folder, CHART), text)
        self._job, self._entry = job, entry
        self.variables = job.chart.has_unknown_names

    @cached_property
    def _tracer(self) -> Tracer:
        from kpreflight.units.helm.tracing import Tracer

        return Tracer(self._job, self._entry, self.output)

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        return self._tracer.locate(texts, document, path, on_key)

    def trace_text(self, texts: Texts, document: Document, offset: int) -> Excerpt:
        return self._tracer.locate_text(texts, document, offset)

    def is_early_crd(self, resource: Resource) -> bool:
        template = template_at(self.output.content, resource.start)
        return bool(re.match(r"[^/]+/(charts/[^/]+/)*crds/", template))
