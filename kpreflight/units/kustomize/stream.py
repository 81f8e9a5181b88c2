"""Maps the output of kustomize to the base, patch or entry that set each field."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from kpreflight.findings import Field
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Texts
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.stream import Located, Written

if TYPE_CHECKING:
    from kpreflight.units.kustomize.tracing import Tracer


class KustomizeStream(RenderedStream):
    def __init__(self, staged: Staged, text: str) -> None:
        super().__init__(staged.source.file, text)
        self._staged = staged
        self.variables = any(chart.variables for each in staged.family() for chart in each.charts)

    @cached_property
    def _tracer(self) -> Tracer:
        from kpreflight.units.kustomize.tracing import Tracer

        return Tracer(self._staged, self.output)

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        return self._tracer.locate(texts, document, path, on_key)

    def written(self, texts: Texts, field: Field) -> Written | None:
        resource = field.resource
        document = self.output.document(resource.start, resource.end)
        return self._tracer.written(texts, document, resource.prefix + field.path)
