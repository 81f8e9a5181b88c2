"""Builds a kustomization."""

from __future__ import annotations

import os
import re
from functools import cached_property

from kpreflight.findings import NotChecked, Outcome
from kpreflight.units.failures import missing_renderer, unbuilt, without_verdict
from kpreflight.units.kustomize.charts import chart_sources
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.kustomize.stream import KustomizeStream
from kpreflight.units.kustomize.unused_images import unused_images
from kpreflight.units.sandbox import Output
from kpreflight.units.sources import Rendered, Source

# The copy holds only what may be read, and Flux and many users build without the restriction.
_OPTIONS = ("--load-restrictor=LoadRestrictionsNone", os.curdir)
_LARGE = 200  # Files.


class KustomizeSource(Source):
    def __init__(
        self, kustomization: Kustomization, is_partial: bool = False, is_for_a_bundle: bool = False
    ) -> None:
        super().__init__("kustomize", kustomization.folder)
        self.head, self.is_partial = kustomization.file, is_partial
        self.kustomization, self._workspace = kustomization, kustomization.workspace
        self._is_for_a_bundle = is_for_a_bundle

    @cached_property
    def inputs(self) -> frozenset[str]:
        family = self.kustomization.family()
        charts = [source.inputs for member in family for source in chart_sources(member)]
        return frozenset().union(*(member.own_files for member in family), *charts)

    def narrowed(self, paths: frozenset[str]) -> KustomizeSource:
        """Of a large build that only lists others, just those that read one of the paths."""
        whole = self.kustomization
        if len(self.inputs) < _LARGE or not whole.only_lists or whole.file in paths:
            return self
        part = whole.copy()
        part.data.update(resources=[], bases=[])
        for link in whole.links:
            member = link.target if link.is_remote else whole.local(link)
            if isinstance(member, str) or not paths.isdisjoint(KustomizeSource(member).inputs):
                part.append("resources", link.target, whole.entry(*link.path))
        return KustomizeSource(part, is_partial=True)

    def render(self) -> Rendered:
        file = self.kustomization.file
        is_unread = not self.kustomization.data and re.search(r"\{[{%]", self._workspace.text(file))
        if is_unread or "{{" in file:
            return Rendered(outcomes=[NotChecked("that a tool fills in", file, "kustomization")])
        command = self._command()
        if command is None:
            where = self.kustomization.entry().excerpt(self._workspace.texts)
            return Rendered(outcomes=missing_renderer("kustomize", where, self.root))
        staged = Staged.of(self.kustomization)
        family = list(staged.family())
        outcomes: list[Outcome] = [note for each in family for note in each.notes]
        if faults := [fault for each in family for fault in each.faults]:
            return Rendered(outcomes=[*outcomes, *faults, unbuilt(self.root)])
        files = {path: content for each in family for path, content in each.files.items()}
        output = self._workspace.sandbox.render(command, self.root, files)
        charts = tuple(name for each in family for name in each.missing_charts)
        if output.error is not None:
            failed = self._failed(staged, output)
            return failed._replace(outcomes=[*outcomes, *failed.outcomes], missing_charts=charts)
        outcomes += unused_images(staged, output.text)
        stream = KustomizeStream(staged, output, self._is_for_a_bundle)
        return Rendered([stream], outcomes, not staged.has_gaps, charts)

    def _command(self) -> list[str] | None:
        for name, verb in (("kustomize", "build"), ("kubectl", "kustomize")):
            if program := self._workspace.programs.find(name):
                return [program, verb, *_OPTIONS]
        return None

    def _failed(self, staged: Staged, output: Output) -> Rendered:
        from kpreflight.units.kustomize.failure import explain, needs_an_overlay

        if not output.is_verdict:
            where = self.kustomization.entry().excerpt(self._workspace.texts)
            return Rendered(outcomes=without_verdict("kustomize", output, where, self.root))
        culprit, findings = explain(staged, output.error or "")
        # A component acts on the whole build, so a gap anywhere in that may fail it.
        has_gaps = culprit.has_gaps or (culprit.source.is_component and staged.has_gaps)
        if not (has_gaps or needs_an_overlay(output.error or "")):
            return Rendered(outcomes=[*findings, unbuilt(self.root)])
        note = NotChecked("that cannot be built from what is here", self.root, "kustomization")
        bases = (each.source for each in staged.folders_under(("resources", "bases")))
        local = (base for base in bases if not self._workspace.remotes.copy_holding(base.folder))
        parts = [KustomizeSource(base, is_partial=True) for base in local]
        return Rendered(outcomes=[note], parts=parts)
