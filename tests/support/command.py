"""Faulty manifests, and the command as a process."""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema

from kpreflight.report.formats import FORMATS
from support.project import workload

ROOT = Path(__file__).resolve().parents[2]
RULE = "api/request-exceeds-limit"
ENCODED = base64.b64encode(b"hunter2-x").decode()
GREEDY = """\
resources:
  requests: {memory: 1Gi}
  limits: {memory: 512Mi}
"""
# It breaks schema/type, and has a safe fix.
UNQUOTED = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  port: 8080
"""


def greedy(name="web"):
    """A Deployment that breaks RULE on line 16."""
    return workload(GREEDY).replace("  name: web\nspec", f"  name: {name}\nspec")


def validator(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def every_report(project, *arguments):
    """One run's report in each format."""
    folder = project.root.parent / "reports"
    flags = [f"--report={name}={folder / name}" for name in FORMATS]
    run = project.run("check", *flags, *arguments)
    assert run.status in (0, 1), run.err or run.out
    return {name: (folder / name).read_text(encoding="utf-8") for name in FORMATS}


def assert_nothing_leaks(project, *arguments):
    assert project.findings(*arguments)
    reports = every_report(project, "--select", "all", *arguments)
    diff = project.run("check", "--diff", "--unsafe-fixes", *arguments)
    project.run("check", "--update-baseline", *arguments)
    baseline = (project.root / "kpreflight-baseline.json").read_text()
    for name, text in {**reports, "diff": diff.out + diff.err, "baseline": baseline}.items():
        for secret in ("hunter2", "908172", ENCODED):
            assert secret not in text, f"in {name}:\n{text}"


def kpreflight(*arguments, stdin=b"", options=()):
    command = [sys.executable, *options, "-m", "kpreflight", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, check=False)


def git(*arguments):
    """With no settings of the machine's, and with a hook's output in `stdout`."""
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *arguments],
        env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def examples(page, language):
    """The code blocks of a page under docs/."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text)
