import os
import tarfile

import pytest

from support.programs import bin_folder
from support.project import workload
from support.trees import (
    FAILED,
    SOUND,
    TOO_MUCH,
    chart,
    config_map,
    line_of,
    objects,
    unchecked,
    units,
)

MAIN = "shop/templates/main.yaml"
REMOTE = (
    "dependencies: [{name: db, version: 1.0.0, "
    "repository: 'https://charts.example.com', condition: db.enabled}]\n"
)


@pytest.fixture(params=["helm", "helm3"])
def either_helm(request, monkeypatch):
    monkeypatch.setenv("PATH", f"{bin_folder(request.param)}{os.pathsep}{os.environ['PATH']}")


def related(finding):
    return [(each["path"], each["line"]) for each in finding["related"]]


def test_a_finding_lands_on_the_template_line_and_names_the_value(project, either_helm):
    project.write(chart("shop", values="other: 1\nmemory: 1Gi\n"))
    (finding,) = project.findings()
    assert (finding["path"], finding["line"]) == (MAIN, line_of(project, MAIN, ".Values.memory"))
    assert ("shop/values.yaml", 2) in related(finding)


def test_a_block_from_values_is_traced_into_the_strongest_file(project):
    template = workload(
        "{{- with .Values.resources }}\nresources:\n  {{- toYaml . | nindent 12 }}\n{{- end }}\n"
    )
    project.write(chart("shop", template, "resources:\n  limits: {cpu: 1}\n  requests: {cpu: 1}\n"))
    project.write({"prod.yaml": "resources:\n  requests:\n    cpu: 2\n"})
    assert project.findings() == []
    (finding,) = project.findings("--values", "prod.yaml")
    assert (finding["path"], finding["line"]) == (MAIN, line_of(project, MAIN, "resources:"))
    assert ("prod.yaml", 3) in related(finding)


def test_a_field_written_in_a_helper_is_found_there(project):
    helper = '{{- define "limits" -}}\nlimits: {cpu: 1}\nrequests: {cpu: 2}\n{{- end }}\n'
    project.write(chart("shop", workload('resources:\n  {{- include "limits" . | nindent 12 }}\n')))
    project.write({"shop/templates/_helpers.tpl": helper})
    assert (
        project.places()
        == project.places("shop/templates/_helpers.tpl")
        == [(TOO_MUCH, "shop/templates/_helpers.tpl", 3)]
    )


def test_each_configured_release_is_a_unit_of_its_own(project):
    releases = (
        '[[charts]]\npath = "shop"\nnamespace = "a"\n'
        '[[charts]]\npath = "shop"\nvalues = ["big.yaml"]\n'
    )
    project.write({**chart("shop"), "big.yaml": "memory: 1Gi\n", "kpreflight.toml": releases})
    first, second = units()
    assert (first.namespace, first.chart) == ("a", "shop")
    assert first.cluster != second.cluster
    assert project.rules("big.yaml") == [TOO_MUCH]


def test_subcharts_are_judged_through_their_parent(project, either_helm):
    metadata = (
        "dependencies: [{name: db, alias: store, version: 1.0.0, repository: 'file://../db'}]\n"
    )
    project.write(
        {**chart("shop", config_map("a"), "store: {memory: 2Gi}\n", metadata), **chart("db")}
    )
    (finding,) = project.findings()
    assert finding["path"] == "db/templates/main.yaml"
    assert ("shop/values.yaml", 1) in related(finding)
    assert len(units()) == 1


def test_a_fault_in_a_packed_subchart_lands_on_the_value(project, tmp_path):
    project.write({**chart("shop", config_map("a"), "db:\n  memory: 2Gi\n"), **chart("db")})
    (project.root / "db").rename(tmp_path / "db")
    (project.root / "shop/charts").mkdir()
    with tarfile.open(project.root / "shop/charts/db-1.0.0.tgz", "w:gz") as archive:
        archive.add(tmp_path / "db", "db")
    assert project.places() == [(TOO_MUCH, "shop/values.yaml", 2)]


@pytest.mark.parametrize("enabled", [True, False])
def test_missing_dependencies_are_left_out(project, either_helm, enabled):
    project.write(
        chart("shop", values=f"memory: 1Gi\ndb: {{enabled: {enabled}}}\n", metadata=REMOTE)
    )
    assert project.rules() == [TOO_MUCH]
    assert ("charts.example.com/db" in unchecked(project)) == enabled
    assert [(u.complete, u.missing_charts) for u in units()] == [(not enabled, ("db",) * enabled)]


def test_a_name_from_a_missing_dependency_is_unknown(project):
    project.write(
        chart(
            "shop", config_map("{{ include 'db.fullname' . }}").replace("'", '"'), metadata=REMOTE
        )
    )
    assert project.places() == []
    assert [resource.is_unknown(("metadata", "name")) for resource in objects()] == [True]


def test_library_charts_and_charts_that_demand_values_are_no_faults(project, either_helm):
    project.write(chart("common", "", metadata="type: library\n"))
    project.write(chart("shop", '{{ fail "set a host" }}'))
    project.write({**chart("strict"), "strict/values.schema.json": '{"required": ["host"]}'})
    assert project.places() == []
    assert "2 charts in need of values" in unchecked(project)


def test_a_chart_that_demands_values_is_tried_with_its_own_samples(project):
    project.write(chart("shop", config_map("{{ required `name` .Values.name }}")))
    project.write({"shop/ci/basic-values.yaml": "name: given\n"})
    assert [resource.name for resource in objects()] == ["given"]


@pytest.mark.parametrize(
    ("files", "path", "line"),
    [
        ({MAIN: "a: 1\n\nb: {{ nosuchfunction }}\n"}, MAIN, 3),
        ({MAIN: "a: 1\nb: {{ .Values.imgae.tag }}\n"}, MAIN, 2),
        ({MAIN: "{{- /* a\nb\nc */ -}}\nkind: A\nmetadata:\n  name: a: {{ 1 }}\n"}, MAIN, 6),
        (
            {
                MAIN: 'a: {{ include "x" . }}',
                "shop/templates/_x.tpl": '{{ define "x" }}\n{{ index 1 2 }}{{ end }}',
            },
            "shop/templates/_x.tpl",
            2,
        ),
        ({"shop/values.yaml": "a: 1\nb: c: d\n"}, "shop/values.yaml", 2),
        (
            {
                "shop/Chart.yaml": (
                    "apiVersion: v2\nname: shop\nversion: 1.0.0\nkubeVersion: <1.20.0\n"
                )
            },
            "shop/Chart.yaml",
            4,
        ),
    ],
)
def test_a_failed_render_is_a_finding_on_the_line_at_fault(project, either_helm, files, path, line):
    project.write({**chart("shop"), **files})
    assert project.places() == [(FAILED, path, line)]


def test_values_that_the_schema_refuses_are_shown(project, either_helm):
    schema = '{"properties": {"memory": {"type": "string"}}}'
    project.write(
        {**chart("shop"), "shop/values.schema.json": schema, "v.yaml": "a: 1\nmemory: [1]\n"}
    )
    assert project.places("--values", "v.yaml") == [(FAILED, "v.yaml", 2)]


def test_capabilities_are_those_of_the_cluster(project, either_helm):
    asked = [
        "policy/v1beta1",
        "policy/v1/PodDisruptionBudget",
        "apiregistration.k8s.io/v1",
        "a.example.com/v1",
    ]
    lines = (
        f'  k{n}: {{{{ .Capabilities.APIVersions.Has "{api}" | quote }}}}\n'
        for n, api in enumerate(asked)
    )
    project.write(
        chart(
            "shop", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n" + "".join(lines)
        )
    )
    assert list(objects()[0].data["data"].values()) == ["false", "true", "true", "false"]


def test_crds_come_early_and_tests_are_left_out(project, either_helm):
    test = "apiVersion: v1\nkind: Pod\nmetadata: {name: t, annotations: {helm.sh/hook: test}}\n"
    project.write({**chart("shop"), "shop/templates/tests/t.yaml": test})
    project.write({"shop/crds/a.yaml": config_map("a") + "---\n" + config_map("b") + "bogus: 1\n"})
    early = {resource.name: resource.stream.is_early_crd(resource) for resource in objects()}
    assert early == {"a": True, "b": True, "web": False}
    assert project.places() == [("schema/unknown-field", "shop/crds/a.yaml", 10)]


def test_files_that_templates_read_are_not_manifests_but_examples_are(project):
    project.write(chart("shop", '{{ tpl (.Files.Get "files/a.yaml") . }}'))
    project.write(
        {
            "shop/files/a.yaml": (
                "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\n"
            )
        }
    )
    project.write({"shop/examples/b.yaml": config_map("example")})
    assert project.places() == []
    assert sorted(resource.name for resource in objects()) == ["example", "shop"]


def test_a_switch_among_a_missing_dependencys_defaults_is_off(project):
    template = "{{ if not .Values.db.metrics.enabled }}\n" + config_map("a") + "{{ end }}"
    project.write(chart("shop", template, metadata=REMOTE))
    assert [resource.name for resource in objects()] == ["a"]


def test_an_object_that_helm_drops_for_its_hook_is_reported_each_time(project):
    text = SOUND.replace("web\nspec", "web\n  annotations:\n    helm.sh/hook: preinstall\nspec")
    project.write(chart("shop", text))
    expected = [("order/invalid-annotation", "shop/templates/main.yaml", 6)]
    assert [project.places(), project.places()] == [expected, expected]


TAGGED = workload('image: "{{ include "image" . }}"\n')
IMAGE_HELPER = {
    "shop/templates/_image.tpl": '{{ define "image" }}a.io/web:{{ .Values.image.tag }}{{ end }}'
}


@pytest.mark.parametrize("defaults", ["image: {tag: ''}", "image: {tag: }", "image: {}"])
@pytest.mark.parametrize("path", ["shop/values-prod.yaml", "shop/prod.yaml", "env/a/values.yaml"])
def test_a_default_that_a_values_file_fills_in_is_no_fault(project, path, defaults):
    project.write({**chart("shop", TAGGED, defaults), **IMAGE_HELPER})
    assert project.rules() == ["image/invalid-reference"]
    project.write({path: "image: {tag: 1.2.0}\n"})
    assert project.places() == project.places("shop/values.yaml") == []
    assert "only a values file sets" in unchecked(project)


def test_a_values_file_excuses_only_what_it_fills_in(project):
    project.write({**chart("shop", TAGGED, "image: {tag: ''}"), **IMAGE_HELPER})
    project.write({"shop/values-prod.yaml": "image: {pullPolicy: Always}\n"})
    project.write(chart("other", config_map("a"), "image: {tag: 1.2.0}"))
    project.write({**chart("big", values="memory: 1Gi\n"), "big/values-a.yaml": "memory: 1Mi\n"})
    assert project.rules() == [TOO_MUCH, "image/invalid-reference"]


def test_an_empty_default_that_breaks_the_output_is_filled_in_from_elsewhere(project):
    project.write(chart("shop", workload("image: a.example/web:{{ .Values.tag }}\n"), "tag: ''"))
    assert project.rules() == [FAILED]
    assert project.write({"values-prod.yaml": "tag: 1.2.0\n"}).places() == []
    assert "variable" in unchecked(project)


def test_values_that_no_release_names_stay_out_of_the_cache(project, tmp_path):
    project.write({**chart("shop", TAGGED, "image: {tag: ''}"), **IMAGE_HELPER})
    assert project.write({"shop/private.yaml": "image: {tag: hunter2}\n"}).places() == []
    stored = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert stored
    assert not any(b"hunter2" in content for content in stored)
