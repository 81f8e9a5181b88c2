"""The hooks, installed from a repository and run by the real pre-commit and prek."""

import re
import shutil
import subprocess

import pytest
import yaml

from support.command import ROOT, RULE, UNQUOTED, git, greedy

PARTS = ("kpreflight", "rules", "schemas", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml")
HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """This project as it is now, committed in a repository of its own."""
    folder = tmp_path_factory.mktemp("kpreflight")
    for part in PARTS:
        (shutil.copytree if (ROOT / part).is_dir() else shutil.copy)(ROOT / part, folder / part)
    (folder / ".gitignore").write_text("__pycache__\n")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"], ["tag", "v1"]):
        assert git("-C", folder, *arguments).returncode == 0
    return folder


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_hooks_block_fix_and_then_let_the_commit_through(ours, project, monkeypatch, runner):
    hooks = [{"id": "kpreflight-fix"}, {"id": "kpreflight"}]
    config = {"repos": [{"repo": str(ours), "rev": "v1", "hooks": hooks}]}
    project.write({".pre-commit-config.yaml": yaml.safe_dump(config), "settings.yaml": UNQUOTED})
    project.write({"web.yaml": greedy(), "compose.yaml": "services: {}\n"})
    git("init")
    monkeypatch.setenv("PIP_COMPILE", "false")  # Byte-compiling is the slow part of the install.
    subprocess.run([runner, "install"], check=True)

    git("add", ".")
    blocked = git("commit", "-m", "Add web")
    assert blocked.returncode == 1, blocked.stdout
    assert "Fixed 1 finding" in blocked.stdout
    assert f"web.yaml:16:32: error[{RULE}]" in blocked.stdout

    project.write({"web.yaml": greedy().replace("512Mi", "1Gi")})
    git("add", ".")
    assert git("commit", "-m", "Add web").returncode == 0
    assert '"8080"' in git("show", "HEAD:settings.yaml").stdout


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_hook_is_one_process_and_triggers_on_every_kind_of_input(hook):
    inputs = ["a.yml", "a.json", "c/templates/_helpers.tpl", "c/values.yaml", "k/Kustomization"]
    names = [*inputs, "README.md", "main.go"]
    assert [name for name in names if re.search(hook["files"], name)] == inputs
    assert hook["require_serial"]
