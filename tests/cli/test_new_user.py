"""From `init` to a fixed commit, by the commands in docs/ci.md."""

import re
import subprocess

import pytest

from kpreflight.config.load import load_settings
from support.command import UNQUOTED, examples, git, greedy
from support.project import workload

OLD_REPOSITORY = {
    "apps/web/base/kustomization.yaml": "resources: [web.yaml]\n",
    "apps/web/base/web.yaml": greedy(),
    "apps/web/prod/kustomization.yaml": "resources: [../base]\npatches: [{path: env.yaml}]\n",
    "apps/web/prod/env.yaml": workload("env:\n  - {name: MODE, value: live}\n"),
    "charts/jobs/Chart.yaml": "apiVersion: v2\nname: jobs\nversion: 1.0.0\n",
    "charts/jobs/values.yaml": "image: registry.example.com/jobs:latest\n",
    "charts/jobs/values-prod.yaml": "image: registry.example.com/jobs:2.1.0\n",
    "charts/jobs/templates/jobs.yaml": workload("image: {{ .Values.image }}\n"),
    "tools/fixtures/settings.yaml": UNQUOTED,
}


def shell(script):
    return subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=False)


def commit():
    git("add", ".")
    return git("commit", "-m", "Change")


def test_old_repository_gets_a_gate(project):
    git("init")
    project.write(OLD_REPOSITORY)
    assert commit().returncode == 0
    assert shell("kpreflight check").returncode == 1

    set_up = shell(examples("ci.md", "sh")[0])
    assert "holds 3 findings" in set_up.stderr
    project.write({".pre-commit-config.yaml": examples("ci.md", "yaml")[0]})
    assert shell("pre-commit install").returncode == 0
    project.write({"apps/web/base/web.yaml": "# Touched, and no worse than before.\n" + greedy()})
    assert commit().returncode == 0

    patch = "apps/web/prod/env.yaml"
    project.write({patch: OLD_REPOSITORY[patch].replace("live", "8080")})
    blocked = commit()
    assert blocked.returncode == 1
    assert re.findall(r"(?m)^(\S+): (?:error|warning)\[(.*?)\]", blocked.stdout) == [
        (f"{patch}:16:35", "schema/type")
    ]

    assert shell("kpreflight check --fix").returncode == 0
    assert commit().returncode == 0
    assert git("show", "--format=", "--name-only").stdout == f"{patch}\n"
    assert 'value: "8080"' in git("show", f"HEAD:{patch}").stdout


def test_suggestions_of_init_work_when_uncommented(project):
    route = "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: a}\nspec: {}\n"
    project.write(OLD_REPOSITORY | {"route.yaml": route})
    assert project.run("init", "--kubernetes-version", "1.33").status == 0
    assert (load_settings().minor, load_settings().exclude) == (33, ())
    file = project.root / "kpreflight.toml"
    file.write_text(re.sub(r"(?m)^# (?=[a-z\[])", "", file.read_text()))
    assert load_settings().openshift
    assert [path for _, path, _ in project.places("--ignore", "hardening")] == [
        "apps/web/base/web.yaml"
    ]


@pytest.mark.parametrize("name", ["kpreflight.toml", "pyproject.toml"])
def test_init_leaves_a_configuration_alone(project, name):
    text = "[tool.kpreflight]\n" if name == "pyproject.toml" else "# Ours.\n"
    assert project.write({name: text}).run("init").status == 2
    assert sorted(path.name for path in project.root.iterdir()) == [".git", name]
