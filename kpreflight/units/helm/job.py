"""One run of `helm template`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from kpreflight.units.helm.capabilities import with_true_capabilities
from kpreflight.units.helm.chart import Chart
from kpreflight.units.helm.release import Release
from kpreflight.units.layout import joined
from kpreflight.units.sandbox import Output
from kpreflight.units.workspace import Workspace

_FOLDER = os.path.join(os.sep, "release")


class Job:
    def __init__(self, workspace: Workspace, program: str, chart: Chart, release: Release) -> None:
        self.workspace, self.chart, self.release = workspace, chart, release
        self._program = program
        minor = workspace.settings.minor
        self.files, kinds = with_true_capabilities(chart.files, minor)
        if not release.check_schema:
            self.files = {
                n: c for n, c in self.files.items() if not n.endswith("values.schema.json")
            }
        contents = [each.content for each in release.values if each.content is not None]
        self._values = {f"values-{index}.yaml": each for index, each in enumerate(contents)}
        self._command = [program, "template", "--skip-tests", f"--kube-version=1.{minor}.0"]
        self._command += [f"--namespace={release.namespace or 'default'}", *release.settings]
        self._command += [f"--api-versions={each}" for each in (*kinds, *release.api_versions)]
        self._command += [f"--values={name}" for name in self._values]
        self._command += ["--include-crds"] if release.include_crds else []

    def with_release(self, **changes: Any) -> Job:
        return Job(self.workspace, self._program, self.chart, self.release._replace(**changes))

    def render(self, files: Mapping[str, bytes] | None = None, debug: bool = False) -> Output:
        """With `debug`, helm also prints YAML that it cannot parse."""
        copies = {joined(_FOLDER, "chart", n): c for n, c in (files or self.files).items()}
        copies.update({joined(_FOLDER, name): content for name, content in self._values.items()})
        # A name that a variable sets is unknown, and any valid one shows the objects.
        name = re.sub(r"\$\{.*?\}", "x", self.release.name) or "release-name"
        operands = ["--", name, os.path.join(os.curdir, "chart")]
        sandbox = self.workspace.sandbox
        if debug:
            return sandbox.run([*self._command, "--debug", *operands], _FOLDER, copies)
        return sandbox.render([*self._command, *operands], _FOLDER, copies)

    def file_named(self, reported: str) -> tuple[str, tuple[str, ...]]:
        """For a path as helm prints it: the path in the chart, and the subcharts on the way."""
        rest, prefix, keys = reported.partition("/")[2], "", []
        while step := re.match(r"charts/([^/]+)/", rest):
            prefix = self.chart.subcharts(prefix).get(step[1], prefix + step[0])
            rest = rest[step.end() :]
            keys.append(step[1])
        return prefix + rest, tuple(keys)

    def editable(self, name: str) -> str | None:
        """The user's own file behind a path in the chart."""
        path = self.chart.origins.get(name)
        return None if path is None or self.workspace.remotes.copy_holding(path) else path
