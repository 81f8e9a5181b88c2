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


@pytest.fixture
def theirs(project, monkeypatch, tmp_path_factory):
    # Each try-repo installs afresh, so share the downloads and skip byte-compiling.
    monkeypatch.setenv("PIP_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pip"))
    monkeypatch.setenv("PIP_COMPILE", "false")
    git("init")
    return project


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("text", "status", "verdict"),
    [
        (greedy(), 1, f"web.yaml:16:32: error[{RULE}]"),
        (greedy().replace("512Mi", "1Gi"), 0, "Passed"),
    ],
    ids=["bad", "good"],
)
def test_try_repo(ours, theirs, text, status, verdict):
    theirs.write({"web.yaml": text, "compose.yaml": "services: {}\n"})
    git("add", ".")
    done = run("pre-commit", "try-repo", ours, "kpreflight")
    assert done.returncode == status, done.stdout + done.stderr
    assert verdict in done.stdout


def test_prek_blocks_fixes_and_then_commits(ours, theirs):
    hooks = [{"id": "kpreflight-fix"}, {"id": "kpreflight"}]
    config = {"repos": [{"repo": str(ours), "rev": "v1", "hooks": hooks}]}
    theirs.write({".pre-commit-config.yaml": yaml.safe_dump(config), "settings.yaml": UNQUOTED})
    assert run("prek", "install").returncode == 0
    git("add", ".")
    blocked = git("commit", "-m", "Add settings")
    assert (blocked.returncode, "Fixed 1 finding" in blocked.stdout) == (1, True), blocked.stdout
    git("add", ".")
    assert git("commit", "-m", "Add settings").returncode == 0
    assert '"8080"' in git("show", "HEAD:settings.yaml").stdout


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_hook_is_one_process_and_triggers_on_every_kind_of_input(hook):
    inputs = ["a.yml", "a.json", "c/templates/_helpers.tpl", "c/values.yaml", "k/Kustomization"]
    names = [*inputs, "README.md", "main.go"]
    assert [name for name in names if re.search(hook["files"], name)] == inputs
    assert hook["require_serial"]
