"""The examples and tables under docs/, against the product and against real consumers."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from kpreflight.cli.main import COMMANDS
from kpreflight.config.load import load_settings
from kpreflight.report.formats import FORMATS
from kpreflight.rules.pages import require_known
from kpreflight.rules.selection import FAMILIES
from kpreflight.shipped import file_format
from support.command import ROOT, RULE, examples, git, greedy
from support.programs import bin_folder

HOOK, WORKFLOW, GITLAB_JOB = examples("ci.md", "yaml")


def text(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def check_jsonschema(schema, file):
    subprocess.run(["check-jsonschema", "--builtin-schema", schema, file], check=True)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("rules/*/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_every_command_flag_format_and_key_is_described(project):
    flags = set(re.findall(r"--[a-z-]+", project.run("check", "--help").out)) - {"--help"}
    assert flags == set(re.findall(r"--[a-z][a-z-]+", text("cli.md"))) - {"--log"}
    assert [name for name in (*COMMANDS, *FORMATS) if f"| `{name}" not in text("cli.md")] == []
    keys = file_format("config")["properties"]
    assert [key for key in keys if f"`{key}`" not in text("configuration.md")] == []


@pytest.mark.parametrize("page", ["configuration.md", "migrating.md"])
def test_named_rules_exist(page):
    names = re.findall(rf"[`\"]((?:{'|'.join(FAMILIES)})/[a-z-]+)[`\"]", text(page))
    assert names
    for name in names:
        require_known(name)


def test_configuration_examples(project):
    (config,), (pod,) = examples("configuration.md", "toml"), examples("configuration.md", "yaml")
    report = project.write({"pod.yaml": pod}).report()
    assert (report["findings"], report["summary"]["suppressed"]) == ([], 2)
    project.write({"kpreflight.toml": config})
    assert load_settings().charts[0]["path"] == str(project.root / "charts/web")


def test_local_hook_is_the_shipped_one():
    (local,) = yaml.safe_load(HOOK)["repos"][0]["hooks"]
    shipped = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[0]
    assert (local | {"language": "python"}).items() <= shipped.items()


def test_workflow_and_action_are_valid(project):
    project.write({".github/workflows/manifests.yml": WORKFLOW, "tools/kpreflight/.keep": ""})
    shutil.copy(ROOT / "action.yml", "tools/kpreflight")
    git("init")
    subprocess.run([bin_folder("actionlint") / "actionlint"], check=True)
    check_jsonschema("github-actions", ROOT / "action.yml")


def test_action_checks_and_reads_its_inputs_as_text(project, tmp_path):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    project.write({"$(id);*/web.yaml": greedy(), "kpreflight.py": "raise SystemExit(0)"})
    inputs = {"PATHS": "$(id);*\n", "ARGS": "--select api", "SARIF_FILE": "out/a b.sarif"}
    assert step["env"].keys() == {"PYTHON", *inputs}
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md"}
    environment = {**os.environ, **runner, **inputs, "PYTHON": sys.executable}
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith(f"::error title={RULE},file=$(id);*/web.yaml,line=16,")
    assert RULE in (project.root / "summary.md").read_text()
    assert RULE in (project.root / "out/a b.sarif").read_text()


def test_gitlab_job(project):
    project.write({".gitlab-ci.yml": GITLAB_JOB, "web.yaml": greedy()})
    check_jsonschema("gitlab-ci", ".gitlab-ci.yml")
    job = yaml.safe_load(GITLAB_JOB)["kpreflight"]
    assert project.run(*shlex.split(job["script"][-1])[1:]).status == 1
    reports = {kind: project.root / name for kind, name in job["artifacts"]["reports"].items()}
    assert json.loads(reports["codequality"].read_text())[0]["check_name"] == RULE
    assert "<failure" in reports["junit"].read_text()
