"""A scratch repository, and the command run on it."""

import contextlib
import io
import json
import textwrap
from pathlib import Path
from typing import NamedTuple

from kpreflight.cli.main import main

_WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
"""
_PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: web
"""
_CONTAINER = {"name": "web", "image": "registry.example.com/web:1.0.0"}


def workload(fragment):
    """Wrap the fields of a pod (it has `containers`) or of a container in a Deployment."""
    fragment = textwrap.dedent(fragment).lstrip("\n")
    keys = {line.partition(":")[0] for line in fragment.splitlines()}
    if "containers" in keys:
        return _WORKLOAD + textwrap.indent(fragment, " " * 6)
    defaults = "".join(f"{key}: {value}\n" for key, value in _CONTAINER.items() if key not in keys)
    body = textwrap.indent(defaults + fragment, " " * 10)
    return f"{_WORKLOAD}      containers:\n        - {body[10:]}"


def patch(fragment):
    """A strategic merge patch that sets these fields of the container of a `workload`."""
    return _PATCH + textwrap.indent(textwrap.dedent(fragment).lstrip("\n"), " " * 10)


class Run(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    """The working directory of a test."""

    def __init__(self, root: Path):
        self.root = root

    def write(self, files):
        """Write `{path: text or bytes}`. Text is dedented."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)
        return self

    def run(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                status = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                status = stop.code
        return Run(status, out.getvalue(), err.getvalue())

    def report(self, *arguments):
        run = self.run("check", "--format", "json", *arguments)
        assert run.status in (0, 1), run.err or run.out
        return json.loads(run.out)

    def findings(self, *arguments):
        return self.report(*arguments)["findings"]

    def rules(self, *arguments):
        return [finding["rule"] for finding in self.findings(*arguments)]

    def places(self, *arguments):
        """`(rule, path, line)` of each finding."""
        return [(f["rule"], f["path"], f["line"]) for f in self.findings(*arguments)]
