import json

import pytest

from support.command import RULE, UNQUOTED, greedy, kpreflight, validator

FILE = "kpreflight-baseline.json"
SIDECAR = "      containers:\n        - {name: proxy, image: 'registry.example.com/proxy:1.0.0'}\n"


@pytest.fixture
def old(project):
    project.write({"web.yaml": greedy(), "settings.yaml": UNQUOTED + "  port: 8080\n"})
    assert project.run("check").status == 1
    assert project.run("check", "--update-baseline").status == 0
    return project


def stored(project, name=FILE):
    baseline = json.loads((project.root / name).read_text())
    validator("baseline").validate(baseline)
    return sorted((row["path"], row["rule"]) for row in baseline["findings"])


def test_old_findings_pass_and_are_counted(old):
    assert old.run("check") == (
        0,
        "No new findings in 2 objects from 3 files (3 in the baseline).\n",
        "",
    )
    assert len(old.findings("--isolated")) == 3


def test_new_finding_fails_even_in_the_same_object(old):
    old.write({"settings.yaml": UNQUOTED + "  port: 8080\n  debug: true\n"})
    assert old.places() == [("schema/type", "settings.yaml", 8)]


def test_moved_lines_items_and_files_stay_known(old):
    (old.root / "web.yaml").unlink()
    (old.root / "settings.yaml").rename(old.root / "config.yaml")
    old.write({"apps/all.yaml": "# moved\n" + greedy().replace("      containers:\n", SIDECAR)})
    assert old.findings() == []
    assert old.run("check", "--prune-baseline", "apps/all.yaml")[::2] == (
        0,
        f"{FILE} holds 3 findings: 0 added, 0 dropped.\n",
    )
    old.run("check", "--prune-baseline")
    assert {path for path, _ in stored(old)} == {"apps/all.yaml", "config.yaml"}


@pytest.mark.parametrize("paths", [[], ["staging/web.yaml"]])
def test_copy_of_an_old_fault_is_new(old, paths):
    old.write({"staging/web.yaml": greedy()})
    assert [place[:2] for place in old.places(*paths)] == [(RULE, "staging/web.yaml")]


def test_pruning_drops_what_is_gone_and_accepts_nothing(old):
    old.write({"web.yaml": greedy("renamed")})
    assert "Gone since the baseline: 1 finding" in old.run("check").out
    run = old.run("check", "--prune-baseline")
    assert (run.status, run.err) == (1, f"{FILE} holds 2 findings: 0 added, 1 dropped.\n")
    old.write({"web.yaml": greedy()})
    assert old.places() == [(RULE, "web.yaml", 16)]


@pytest.mark.parametrize("flag", ["--update-baseline", "--prune-baseline"])
@pytest.mark.parametrize("part", [["web.yaml"], ["--select", "api"], ["--exclude", "web.yaml"]])
def test_partial_run_keeps_the_other_entries(old, flag, part):
    before = (old.root / FILE).read_bytes()
    assert old.run("check", flag, *part).status == 0
    assert (old.root / FILE).read_bytes() == before


def test_deleted_file_is_pruned_by_a_run_on_its_folder(project):
    project.write({"apps/web.yaml": greedy(), "apps/api.yaml": greedy("api")})
    project.run("check", "--update-baseline")
    (project.root / "apps/web.yaml").unlink()
    project.run("check", "--prune-baseline", "apps")
    assert stored(project) == [("apps/api.yaml", RULE)]


def test_paths_start_at_the_baseline(project, monkeypatch):
    project.write({"apps/web.yaml": greedy(), "ci/keep": ""})
    project.write({"kpreflight.toml": 'baseline = "ci/known.json"'})
    assert "--update-baseline" in project.run("check").err
    monkeypatch.chdir("apps")
    project.run("check", "--update-baseline")
    assert stored(project, "ci/known.json") == [("../apps/web.yaml", RULE)]
    monkeypatch.chdir(project.root)
    assert project.findings() == []


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("{\n<<<<<<< HEAD\n", f"{FILE}:2: invalid JSON"),
        ("[]", "is not a kpreflight baseline"),
        ('{"version": 2, "findings": []}', "not in format version 1"),
        ('{"version": 1, "findings": [{"rule": 1}]}', "findings[0] is not an entry"),
    ],
)
def test_broken_baseline_is_an_error_and_is_not_overwritten(project, text, error):
    run = project.write({FILE: text}).run("check", "--update-baseline")
    assert run.status == 2
    assert error in run.err
    assert (project.root / FILE).read_text() == text


def test_the_locale_changes_no_stored_path(project, monkeypatch):
    project.write({"größe/a.yaml": UNQUOTED})
    in_utf8 = kpreflight("check", "--format", "gitlab").stdout
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert kpreflight("check", "--format", "gitlab").stdout == in_utf8
    kpreflight("check", "--update-baseline")
    project.write({"other.yaml": greedy()})
    kpreflight("check", "--prune-baseline", "other.yaml")
    (entry,) = json.loads((project.root / "kpreflight-baseline.json").read_text())["findings"]
    assert entry["path"] == "größe/a.yaml"


def test_a_first_baseline_may_go_into_a_new_folder(project):
    project.write({"web.yaml": greedy()}).run(
        "check", "--update-baseline", "--baseline", "ci/b.json"
    )
    assert project.findings("--baseline", "ci/b.json") == []
