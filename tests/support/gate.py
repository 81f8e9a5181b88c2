"""Faulty manifests, and the command as a process, for the tests of the CI gate."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema

from kpreflight.report.formats import FORMATS
from support.project import workload

ROOT = Path(__file__).resolve().parents[2]
RULE = "api/request-exceeds-limit"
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


def kpreflight(*arguments, stdin=b"", options=()):
    command = [sys.executable, *options, "-m", "kpreflight", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, check=False)
