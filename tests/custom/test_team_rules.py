import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from kpreflight.report.formats import FORMATS
from kpreflight.shipped import shipped_path
from support.project import workload

PAGE = Path(shipped_path("docs", "custom-rules.md")).read_text(encoding="utf-8")
DOCUMENTED = re.search(r"(?s)```yaml\n(version: 1.*?)```", PAGE)[1]
RULE = {"name": "a", "match": {"kinds": ["Deployment"]}, "expression": "false", "message": "no"}


@pytest.fixture(autouse=True)
def repository(project):
    project.write(
        {
            "kpreflight.toml": 'custom-rules = ["policy"]',
            "policy/rules.yaml": DOCUMENTED,
            "web.yaml": workload("image: docker.io/library/nginx:1.27.0"),
        }
    )


def write_rules(project, *changes):
    rules = [RULE | change for change in changes]
    project.write(
        {"policy/rules.yaml": yaml.safe_dump({"version": 1, "rules": rules}, sort_keys=False)}
    )


def test_the_documented_rules_fit_the_schema_and_pass(project):
    schema = json.loads(Path(shipped_path("schemas", "custom-rules.schema.json")).read_bytes())
    jsonschema.validate(yaml.safe_load(DOCUMENTED), schema)
    assert project.run("rules", "test")[:2] == (0, "2 rules, 4 examples, 0 failures\n")
    assert "custom/own-registry" in project.run("rules").out


def test_findings_point_at_the_field(project):
    found = [(f["rule"], f["severity"], f["field"]) for f in project.findings("--select", "custom")]
    assert found == [
        ("custom/owner-label", "warning", "metadata.labels"),
        ("custom/own-registry", "error", "spec.template.spec.containers[0].image"),
    ]
    assert len(project.findings("--select", "custom", "--ignore", "custom/owner-label")) == 1
    assert (
        "did you mean 'custom/owner-label'"
        in project.run("check", "--ignore", "custom/owner-labl").err
    )


@pytest.mark.parametrize("format", FORMATS)
def test_every_report_takes_them(project, format):
    run = project.run("check", "--format", format)
    assert (run.status, "custom/own-registry" in run.out) == (1, True)


@pytest.mark.parametrize(
    ("match", "count"),
    [
        ({"kinds": ["apps/*"]}, 1),
        ({"kinds": ["core/Deployment"]}, 0),
        ({"each": "pod"}, 1),
        ({"each": "container", "where": "self.name == 'other'"}, 0),
        ({"each": "container", "where": "self.name == object.metadata.name"}, 1),
    ],
)
def test_matching(project, match, count):
    write_rules(project, {"match": match})
    assert len(project.findings("--select", "custom")) == count


def test_an_error_in_evaluation_is_not_a_pass(project):
    write_rules(project, {"expression": "self.spec.replicas > 1"})
    report = project.report("--select", "custom")
    (gap,) = report["summary"]["not_checked"]
    assert (report["findings"], "has(" in gap["help"]) == ([], True)


def test_only_rules_that_read_a_variable_wait(project):
    project.write(
        {
            "kpreflight.toml": 'custom-rules = ["policy"]\nsubstituted = ["web.yaml"]',
            "web.yaml": workload("image: ${IMAGE}"),
        }
    )
    assert [f["rule"] for f in project.findings("--select", "custom")] == ["custom/owner-label"]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ([{"mesage": "a"}], "rules.yaml:9: unknown key `mesage`; did you mean `message`?"),
        ([{"expression": "self.a =="}], "rules.yaml:7: `expression` does not compile"),
        ([{"expression": "objekt.a"}], "did you mean `object`?"),
        ([{"expression": "'a'"}], "true or false"),
        ([{"severity": "fatal"}], "rules.yaml:9: "),
        ([{}, {}], "custom/a is already defined at policy/rules.yaml:3"),
    ],
)
def test_a_faulty_rule_stops_the_run(project, changes, complaint):
    write_rules(project, *changes)
    run = project.run("check")
    assert run.status == 2
    assert complaint in run.err


def test_another_version_is_refused(project):
    run = project.write({"policy/rules.yaml": "version: 2\nchecks: []"}).run("check")
    assert (run.status, "only `version: 1`" in run.err) == (2, True)


def test_examples_that_do_not_hold_fail(project):
    example = [{"apiVersion": "apps/v1", "kind": "Deployment"}]
    write_rules(
        project,
        {"examples": {"good": example}},
        {"name": "b", "expression": "true", "examples": {"bad": example}},
        {"name": "c", "expression": "self.spec.a", "examples": {"bad": example}},
    )
    run = project.run("rules", "test", "policy/rules.yaml")
    assert run.status == 1
    for fault in ("a has no `bad` example", "a fires on this good", "b is silent", "c cannot be"):
        assert f"custom/{fault}" in run.out


@pytest.mark.parametrize("name", ["custom", "custom/owner-label"])
def test_selecting_rules_that_are_not_configured_is_no_pass(project, name):
    run = project.run("check", "--isolated", "--select", name)
    assert (run.status, "no `custom-rules` are configured" in run.err) == (2, True)


@pytest.mark.parametrize(
    "table",
    [
        '[severity]\n"custom/owner-labl" = "error"',
        '[[overrides]]\npaths = ["a"]\nignore = ["custom/owner-labl"]',
        '[[overrides]]\npaths = ["a"]\nseverity = {"custom/owner-labl" = "error"}',
    ],
)
def test_a_misspelt_id_is_an_error_wherever_it_stands(project, table):
    run = project.write({"kpreflight.toml": f'custom-rules = ["policy"]\n{table}'}).run("check")
    assert (run.status, "did you mean 'custom/owner-label'" in run.err) == (2, True)


def test_the_summary_offers_no_page_that_does_not_exist(project):
    run = project.run("check", "--select", "custom/owner-label")
    assert (run.status, "kpreflight explain" in run.out) == (1, False)


def test_a_key_that_is_given_twice_drops_no_rule(project):
    run = project.write({"policy/rules.yaml": f"{DOCUMENTED}rules: []\n"}).run("check")
    line = len(DOCUMENTED.splitlines()) + 1
    assert (run.status, f"policy/rules.yaml:{line}: " in run.err) == (2, True)
