"""Maps the output of kustomize to the base, patch or entry that set each field."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from kpreflight.findings import Field, Finding, NotChecked
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Texts
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.sandbox import Output
from kpreflight.units.stream import Located, Written

if TYPE_CHECKING:
    from kpreflight.units.kustomize.tracing import Tracer

# OLM gives the webhooks of a bundle a Service and a certificate of its own.
_LEFT_TO_OLM = ("order/webhook-service", "order/webhook-certificate")


class KustomizeStream(RenderedStream):
    def __init__(self, staged: Staged, output: Output, is_for_a_bundle: bool) -> None:
        super().__init__(staged.source.file, output.text, output.digest)
        self._staged, self._is_for_a_bundle = staged, is_for_a_bundle
        self.variables = any(chart.variables for each in staged.family() for chart in each.charts)

    @cached_property
    def _tracer(self) -> Tracer:
        from kpreflight.units.kustomize.tracing import Tracer

        return Tracer(self._staged, self.output)

    def trace(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        return self._tracer.locate(texts, document, path, on_key)

    def written(self, texts: Texts, field: Field) -> Written | None:
        return self._tracer.written(texts, *self.place_of(field))

    def excuse(self, finding: Finding, field: Field) -> NotChecked | None:
        if not (self._is_for_a_bundle and finding.rule in _LEFT_TO_OLM):
            return None
        reason = "with webhooks that OLM wires up"
        return NotChecked(reason, self.path, "kustomization", about=field.resource)
