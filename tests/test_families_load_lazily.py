"""The rollout and olm families cost nothing where their kinds are absent."""

import subprocess
import sys

from support.project import workload

PROGRAM = """
import sys, kpreflight
kpreflight.check(".")
families = tuple(f"kpreflight.rules.{name}." for name in ("rollout", "olm", "hardening"))
print(*(name for name in sys.modules if name.startswith(families)))
"""


def loaded():
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True
    )
    return {name.split(".")[2] for name in run.stdout.split()}


def test_a_family_loads_only_for_its_kinds(project):
    project.write({"web.yaml": workload("args: []")})
    assert loaded() == set()
    project.write({"rollout.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, spec: {}}"})
    assert loaded() == {"rollout"}
