"""Suppressions, baselines and redaction where Kustomize or Helm makes the objects."""

import textwrap

import pytest

from support.command import GREEDY, RULE, assert_nothing_leaks, greedy
from support.project import workload

IGNORE = f"# kpreflight: ignore[{RULE}]"
UNUSED = ("--select", "default,input/unused-suppression")
PATCH = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        COMMENT
        - name: web
""" + textwrap.indent(GREEDY, " " * 10)
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n"}
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"


def overlay(name, extra=""):
    return {f"{name}/kustomization.yaml": f"resources: [../base]\n{extra}"}


def base(text):
    return {"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": text}


@pytest.mark.parametrize(("comment", "expected"), [(IGNORE, []), ("", [(RULE, "prod/p.yaml", 11)])])
def test_comment_in_a_patch(project, comment, expected):
    project.write(base(workload("")) | overlay("prod", "patches: [{path: p.yaml}]"))
    project.write({"prod/p.yaml": PATCH.replace("COMMENT", comment)})
    assert project.places(*UNUSED) == expected


@pytest.mark.parametrize("comment", [IGNORE, f"{{{{- /* {IGNORE[2:]} */}}}}", ""])
@pytest.mark.parametrize(
    "body",
    [
        "{{- if true }}\n" + GREEDY + "{{- end }}\n",
        "resources:\n  {{- toYaml .Values.resources | nindent 12 }}\n",
    ],
    ids=["literal", "from values"],
)
def test_comment_in_a_template(project, comment, body):
    project.write(CHART | {"chart/values.yaml": GREEDY})
    project.write({"chart/templates/web.yaml": workload(f"tty: true\n{comment}\n{body}")})
    assert [rule for rule, _, _ in project.places(*UNUSED)] == ([] if comment else [RULE])


def test_annotation_from_an_overlay_holds_for_that_overlay_only(project):
    note = "commonAnnotations: {kpreflight/ignore: api}"
    project.write(base(greedy()) | overlay("lab", note) | overlay("prod"))
    assert [finding["units"] for finding in project.findings(*UNUSED)] == [["prod"]]


def test_unused_comment_in_a_patch_or_template(project):
    project.write(base(workload("")) | overlay("prod", "patches: [{path: p.yaml}]") | CHART)
    project.write({"prod/p.yaml": PATCH.replace("COMMENT", IGNORE).replace("512Mi", "1Gi")})
    project.write({"chart/templates/web.yaml": workload(f"tty: true\n{IGNORE}\nstdin: true\n")})
    found = [(rule, path) for rule, path, _ in project.places(*UNUSED)]
    assert found == [(UNUSED[1][8:], path) for path in ("chart/templates/web.yaml", "prod/p.yaml")]


def test_new_overlay_of_a_known_fault_is_not_a_new_fault(project):
    project.write(base(greedy()) | overlay("prod", "namespace: prod\nnamePrefix: p-"))
    project.run("check", "--update-baseline")
    project.write(overlay("dev", "namespace: dev"))
    assert project.findings() == []


CONFIG = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  port: {{ .Values.port }}\n"
NEEDS_A_KEY = workload("env:\n  - {name: A, valueFrom: {secretKeyRef: {name: db, key: pinn}}}\n")
PIN = SECRET + "stringData:\n  pin: {{ .Values.pin }}\n"
LEAKY = {
    "literals": {
        "kustomization.yaml": "resources: [web.yaml]\nsecretGenerator:\n"
        "- {name: db, literals: [pin=hunter2]}\n",
        "web.yaml": NEEDS_A_KEY,
    },
    "bad literal": {"kustomization.yaml": "secretGenerator:\n- {name: db, literals: [hunter2]}\n"},
    "broken kustomization": {"kustomization.yaml": "secretGenerator:\n- literals: [a=hunter2]]\n"},
    "env file": {
        "kustomization.yaml": "resources: [web.yaml]\nsecretGenerator: [{name: db, envs: [a.env]}]",
        "a.env": "pin=hunter2\n",
        "web.yaml": NEEDS_A_KEY,
    },
    "patch": base(SECRET + "stringData: {pin: a}\n")
    | overlay("prod", "patches: [{path: p.yaml, target: {name: db}}]")
    | {"prod/p.yaml": "- op: add\n  path: /stringData/pin\n  value: 908172\n"},
    "template": CHART
    | {"chart/templates/s.yaml": SECRET + "data:\n  pin: {{ print `hunter2!` }}\n"},
    "broken template": CHART
    | {"chart/templates/s.yaml": SECRET + "data:\n  a: {{ hunter }}hunter2\n"},
    "values": CHART | {"chart/templates/s.yaml": PIN, "chart/values.yaml": "pin: 908172\n"},
    "broken values": CHART
    | {"chart/templates/s.yaml": PIN, "chart/values.yaml": "pin: hunter2: a"},
    "related values": CHART
    | {"chart/templates/s.yaml": PIN, "chart/values.yaml": "pin: hunter2\n"}
    | {"chart/templates/web.yaml": NEEDS_A_KEY},
    "neighbouring values": CHART
    | {"chart/templates/s.yaml": PIN, "chart/templates/c.yaml": CONFIG}
    | {"chart/values.yaml": "{pin: hunter2, port: 8080}\n"},
    "values beside a fix": CHART
    | {"chart/templates/s.yaml": PIN, "chart/values.yaml": "pin: hunter2\n" + GREEDY}
    | {"chart/templates/web.yaml": workload("resources: {{ toJson .Values.resources }}\n")},
    "values in env": CHART
    | {"chart/templates/web.yaml": workload("env:\n  - name: TOKEN\n    value: {{ .Values.a }}\n")}
    | {"chart/values.yaml": "a: 908172\n"},
}


@pytest.mark.parametrize("case", LEAKY)
def test_no_secret_reaches_any_report(project, case):
    assert_nothing_leaks(project.write(LEAKY[case]))


def test_value_behind_another_object_is_shown(project):
    shown = project.write(LEAKY["neighbouring values"]).run("check").out
    assert "{pin: *******, port: 8080}" in shown
