"""The five failures in `examples/`, and the README's account of them."""

import re
from pathlib import Path

import pytest

from support.project import Project

ROOT = Path(__file__).parent.parent


@pytest.fixture
def checkout(project, monkeypatch):
    monkeypatch.chdir(ROOT)
    return Project(ROOT)


def test_each_failure_is_reported_on_its_line(checkout):
    found = [
        (rule, (ROOT / path).read_text().splitlines()[line - 1].strip())
        for rule, path, line in checkout.places("examples/broken")
    ]
    assert found == [
        ("image/placeholder", "image: registry.example.com/shop:<TAG>"),
        ("rollout/never-aborts", "strategy:"),
        ("rollout/ungated-weights", "steps:"),
        ("args/literal-quotes", '- --region="eu-west-1"'),
        ("args/flag-with-value", "- --interval 30s"),
        ("nonroot/root-user", "runAsUser: 0"),
        ("order/webhook-not-ready", "name: pods"),
    ]


def test_the_mended_copies_are_silent(checkout):
    report = checkout.report("examples/mended")
    assert (report["findings"], report["summary"]["resources"]) == ([], 13)


def test_the_readme_shows_real_output(checkout):
    shown = re.search(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text())[1]
    assert shown in checkout.run("check", "examples/broken").out


def test_the_python_example_runs(checkout, capsys):
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())[1])
    assert "misquoted-arguments.yaml 18 args/literal-quotes" in capsys.readouterr().out
