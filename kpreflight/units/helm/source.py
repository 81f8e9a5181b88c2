"""Renders a chart."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from kpreflight.findings import NotChecked, Outcome
from kpreflight.source.files import display_path
from kpreflight.source.paths import dig
from kpreflight.source.walk import is_git_ignored
from kpreflight.units.data import merged, text_at
from kpreflight.units.entry import Entry
from kpreflight.units.failures import build_failure, missing_renderer, unbuilt, without_verdict
from kpreflight.units.helm.chart import Chart
from kpreflight.units.helm.folder import HELM_FOLDERS, chart_files, local_dependencies
from kpreflight.units.helm.hooks import dropped_hooks
from kpreflight.units.helm.job import Job
from kpreflight.units.helm.release import Release, Values
from kpreflight.units.helm.samples import GIVE_VALUES, SAMPLE_NAME, samples_in, with_blanks_filled
from kpreflight.units.helm.stream import HelmStream
from kpreflight.units.layout import CHART, is_within, joined
from kpreflight.units.remotes import UnavailableError, without_credentials
from kpreflight.units.sandbox import Output
from kpreflight.units.sources import Rendered, Source
from kpreflight.units.workspace import Workspace
from kpreflight.wording import quoted

_OWNED_FOLDERS = (*HELM_FOLDERS, "ci", "tests", "unittests")
_MOST_SAMPLES = 3


class RemoteChart(NamedTuple):
    repository: str
    name: str
    version: str


class HelmSource(Source):
    def __init__(self, workspace: Workspace, chart: str | RemoteChart, release: Release) -> None:
        if isinstance(chart, str):
            name = text_at(workspace.first_document(joined(chart, CHART)), "name")
            super().__init__("helm", chart, name or os.path.basename(chart))
            self.head = joined(chart, CHART)
        else:
            address = without_credentials(f"{chart.repository.rstrip('/')}/{chart.name}")
            super().__init__("helm", address, chart.name)
        self._workspace, self._chart, self._release = workspace, chart, release

    @cached_property
    def inputs(self) -> frozenset[str]:
        paths = {each.entry.file for each in self._release.values}
        if isinstance(self._chart, str):
            for folder in (self._chart, *local_dependencies(self._workspace, self._chart)):
                paths.update(_owned(self._workspace, folder))
        return frozenset(filter(None, paths))

    def render(self) -> Rendered:
        workspace, release = self._workspace, self._release
        try:
            folder = self._folder()
        except UnavailableError as error:
            return Rendered(outcomes=[error.note])
        if unread := [each for each in release.values if each.content is None]:
            # Without some of its values, a chart shows faults that the real release lacks.
            note = NotChecked("with values or patches that cannot be read", self.root, "release")
            return Rendered(outcomes=[note, *(f for each in unread for f in self._absence(each))])
        program = workspace.programs.find("helm")
        if program is None:
            where = self._entry.excerpt(workspace.texts)
            return Rendered(outcomes=missing_renderer("helm", where, self.root))
        chart = Chart.at(workspace, folder)
        if chart.metadata.get("type") == "library":
            note = NotChecked("without a chart that uses it", folder, "library")
            return Rendered(outcomes=[note])
        job = Job(workspace, program, chart, release)
        job, output = _with_guesses(job) if release.is_guessed else (job, job.render())
        return self._concluded(job, output)

    def _folder(self) -> str:
        chart = self._chart
        return chart if isinstance(chart, str) else self._workspace.remotes.chart(*chart)

    @property
    def _entry(self) -> Entry:
        return self._release.entry or Entry(joined(self.root, CHART), ("name",))

    def _absence(self, values: Values) -> Iterator[Outcome]:
        path, workspace = values.entry.file, self._workspace
        if not (values.asked_at and path and is_within(path, workspace.top)):
            return
        if not (workspace.files.is_file(path) or "$" in path or is_git_ignored(path)):
            where = values.asked_at.excerpt(workspace.texts)
            name = quoted(display_path(path))
            yield build_failure(where, f"the values file {name} does not exist")

    def _concluded(self, job: Job, output: Output) -> Rendered:
        chart, release = job.chart, job.release
        missing = chart.missing
        if missing:
            values = merged([chart.defaults, *(each.data for each in release.values)])
            missing = [each for each in missing if release.settings or _is_enabled(each[0], values)]
        notes: list[Outcome] = [*chart.notes, *(note for _, note in missing)]
        names = tuple(text_at(item, "name") for item, _ in missing)
        if output.error is None:
            notes += _left_aside(job, output.text) if release.entry is None else ()
            notes += dropped_hooks(job, self._entry, output.remarks)
            return Rendered([HelmStream(job, self._entry, output)], notes, not missing, names)
        if not output.is_verdict:
            where = self._entry.excerpt(self._workspace.texts)
            return Rendered(outcomes=without_verdict("helm", output, where, self.root))
        from kpreflight.units.helm.failure import excuse, explain

        if reason := excuse(job, output.error):
            advice = GIVE_VALUES if release.is_guessed else None
            notes.append(NotChecked(reason, self.root, "chart", advice))
        else:
            notes += [*explain(job, self._entry, output.error), unbuilt(self.root)]
        return Rendered(outcomes=notes, missing_charts=names)


def _left_aside(job: Job, output: str) -> Iterator[NotChecked]:
    """What a render with the default values says nothing about."""
    if "kind" not in output:
        yield NotChecked("without output for its values", job.chart.folder, "chart", GIVE_VALUES)
    used = {each.entry.file for each in job.release.values}
    for path in samples_in(job.chart):
        if path not in used:
            yield NotChecked("that no release uses", path, "values file", GIVE_VALUES)


def _with_guesses(job: Job) -> tuple[Job, Output]:
    """For a chart that nothing deploys. Our guesses must cause no fault of their own."""
    output = job.render()
    if output.error is not None and output.is_verdict:
        tries = ((each, each.render()) for each in _with_samples(job))
        job, output = next((pair for pair in tries if pair[1].error is None), (job, output))
    is_too_long = re.search(r"""\n  name: ["']?release-name[\w.-]{52}""", output.text)
    namespace = _own_namespace(job.chart, output.text)
    if is_too_long or namespace:
        job = job.with_release(name="r" if is_too_long else "", namespace=namespace)
        output = job.render()
    return job, output


def _with_samples(job: Job) -> Iterator[Job]:
    """A chart that demands values often comes with some."""
    for path in samples_in(job.chart)[:_MOST_SAMPLES]:
        yield job.with_release(values=[Values.of_file(job.workspace, path)])
    if filled := with_blanks_filled(job):
        yield filled


def _own_namespace(chart: Chart, output: str) -> str:
    """Where the values put some of the objects. Users must install the others there too."""
    spaces = set(re.findall(r"""\n  namespace: ["']?(?!kube-)([\w-]+)""", output))
    if len(spaces) != 2 or "default" not in spaces:
        return ""
    (other,) = spaces - {"default"}
    setting = rf"""(?im)^[ \w]*namespace: ["']?{other}\b""".encode()
    values = (content for name, content in chart.files.items() if name.endswith("values.yaml"))
    return other if any(re.search(setting, each) for each in values) else ""


def _is_enabled(dependency: Any, values: dict[str, Any]) -> bool:
    conditions = text_at(dependency, "condition").split(",")
    answers = (dig(values, *condition.strip().split(".")) for condition in conditions)
    return next((answer for answer in answers if isinstance(answer, bool)), True)


def _owned(workspace: Workspace, folder: str) -> Iterator[str]:
    """A chart may share its folder with manifests and examples that are none of its business."""
    files = chart_files(workspace, folder)
    templates = [workspace.read(p) or b"" for n, p in files.items() if n.startswith("templates/")]
    reading = b"".join(content for content in templates if b".Files" in content)
    for name, path in files.items():
        first = name.partition("/")[0]
        is_read = f'"{first}'.encode(errors="replace") in reading
        is_settings = first == name and b"\nkind:" not in b"\n" + (workspace.read(path) or b"")
        if first in _OWNED_FOLDERS or is_read or is_settings or re.fullmatch(SAMPLE_NAME, name):
            yield path
