"""What in a repository is not meant for a cluster as it stands, and what is after all."""

import pytest

from support.project import workload
from support.shop_units import CUSTOM, WIDGET
from support.trees import (
    BASE,
    FAILED,
    FAULTY,
    PATCH,
    SOUND,
    TOO_MUCH,
    application,
    chart,
    commit,
    config_map,
    manifest,
    objects,
    unchecked,
)

TEMPLATE = "yaml/template"


@pytest.mark.parametrize("others", [{}, BASE])
@pytest.mark.parametrize("folder", ["pkg/testdata", "vendor"])
def test_test_data_and_vendored_code_are_listed_unless_named(project, folder, others):
    project.write({f"{folder}/deep/web.yaml": FAULTY, "vendor/modules.txt": "", **others})
    assert project.rules() == []
    assert f'"{folder}"' in unchecked(project)
    for named in (folder, f"{folder}/deep", f"{folder}/deep/web.yaml"):
        assert project.rules(named) == [TOO_MUCH]


def test_vendored_manifests_are_checked(project):
    assert project.write({"vendor/web.yaml": FAULTY}).rules() == [TOO_MUCH]


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: change-log/v2\nkind: feature\narea: networking\n",
        "apiVersion: runtime.sigs.k8s.io/v1alpha1\nkind: Manager\nhealth: {port: 1}\n",
        "apiVersion: example.com/v1\nkind: ToolConfig\n",
        manifest("tanka.dev/v1alpha1", "Environment", "environments/a", spec={}),
    ],
)
def test_a_tools_settings_are_no_objects(project, text):
    project.write({"a.yaml": text})
    assert objects() == []


def test_an_object_with_nothing_but_its_kind_is_refused(project):
    project.write({"a.yaml": "apiVersion: example.com/v1\nkind: Widget\n"})
    assert project.rules() == ["api/required"]


@pytest.mark.parametrize("value", ["{{ size }}", "{PREFIX}.16", "@SIZE@", "%SIZE%", "%d"])
def test_a_pipelines_template_is_listed_and_is_a_warning_when_named(project, value):
    project.write({"a.yaml": config_map("a").replace("data: {}", f"data:\n  size: {value}")})
    assert project.rules() == []
    assert "template syntax" in unchecked(project)
    (finding,) = project.findings("a.yaml")
    assert (finding["rule"], finding["severity"]) == (TEMPLATE, "warning")


@pytest.mark.parametrize("tag", ["{{ $labels.job }} is down", "{{inputs.parameters.size}}"])
def test_braces_that_are_meant_as_text_and_lack_quotes_are_a_fault(project, tag):
    project.write({"a.yaml": config_map("a").replace("data: {}", f"data:\n  text: {tag}")})
    assert [(f["rule"], f["severity"]) for f in project.findings()] == [(TEMPLATE, "error")]


@pytest.mark.parametrize("text", ["args: ['${SHELL}']]", 'args: ["{{ $labels.a }}"]\n  tty: true'])
def test_a_tag_nearby_does_not_excuse_broken_yaml(project, text):
    project.write({"templates/a.yaml": workload(text + "\n")})
    assert project.rules() == ["yaml/syntax"]


def test_a_template_that_a_deployer_applies_is_a_fault(project):
    template = workload("image: {{ image }}\n")
    project.write({"app.yaml": application("shop", "shop"), "shop/web.yaml": template})
    assert [(f["rule"], f["severity"]) for f in project.findings()] == [(TEMPLATE, "error")]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"render.sh": 'helm template . > "$DIR/base/all.yaml"\n'}, []),
        ({"render.sh": 'OUT="$DIR/base/all.yaml"\nhelm template . > $OUT\n'}, []),
        ({"base/all.example.yaml": ""}, []),
        ({"make.go": 'os.WriteFile(path.Join(dir, "all.yaml"), text, 0o600)\n'}, []),
        ({"make.py": 'with open("base/all.yaml", "w") as file: ...\n'}, []),
        ({"read.py": 'with open("base/all.yaml") as file: ...\n'}, [FAILED]),
        ({"render.sh": "cat base/all.yaml > small.yaml\n"}, [FAILED]),
    ],
)
def test_a_file_that_is_made_before_the_build_may_be_absent(project, others, expected):
    project.write({**BASE, "base/kustomization.yaml": "resources: [web.yaml, all.yaml]", **others})
    assert project.rules() == expected
    assert expected or "all.yaml" in unchecked(project)


def test_an_unlisted_object_is_judged_whatever_it_is_called_or_lacks(project):
    lacking = FAULTY.replace("web\nspec", "b\nspec").replace("image:", "workingDir:")
    whole = FAULTY.replace("web\nspec", "a\nspec")
    project.write({**BASE, "base/patch-job.yaml": whole, "base/spare.yaml": lacking})
    assert project.rules() == [TOO_MUCH, TOO_MUCH]
    assert "absent fields" in unchecked(project)


def test_the_objects_of_an_unused_component_are_judged_and_its_patches_listed(project):
    settings = "kind: Component\nresources: [web.yaml]\npatches: [{path: p.yaml}]\n"
    patch = PATCH.replace("web\nspec", "absent\nspec")
    project.write({"c/kustomization.yaml": settings, "c/web.yaml": FAULTY, "c/p.yaml": patch})
    assert project.rules() == [TOO_MUCH]
    assert "1 component" in unchecked(project)


@pytest.mark.parametrize("named", ["shop", "shop/a.yaml"])
def test_a_folder_has_the_order_of_its_deployer_elsewhere(project, named):
    early = SOUND.replace("web\nspec", "web\n  namespace: shop\nspec")
    late = manifest("v1", "Namespace", "shop")
    commit(project.write({"shop/a.yaml": early, "shop/z.yaml": late}).root)
    assert project.rules(named) == ["order/namespace-later"]
    project.write({"apps/shop.yaml": application("shop", "shop")})
    assert project.rules(named) == []


def test_a_chart_is_released_where_its_values_put_its_other_objects(project):
    account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n"
    pod = workload("serviceAccountName: web\ncontainers: [{name: a, image: a.io/a:1.0.0}]\n")
    pod = pod.replace("web\nspec", "web\n  namespace: {{ .Release.Namespace }}\nspec")
    template = f"{account}  namespace: {{{{ .Values.homeNamespace }}}}\n---\n{pod}"
    project.write(chart("c", template, "homeNamespace: mesh\n"))
    assert project.rules() == []
    assert {each.namespace for each in objects()} == {"mesh"}


@pytest.mark.parametrize(("length", "expected"), [(55, []), (63, ["api/invalid-name"])])
def test_our_release_name_makes_no_name_too_long(project, length, expected):
    name = "{{ .Release.Name }}-" + "a" * length
    service = f"apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\n"
    project.write(chart("c", service + "spec: {ports: [{port: 80}]}\n"))
    assert project.rules() == expected


@pytest.mark.parametrize("others", [{}, BASE])
@pytest.mark.parametrize("name", ["${NAME}", "$APP_NAME", "<your name>", "a-{{id}}", "__NAME__"])
def test_a_committed_form_is_listed_for_its_blanks_and_judged_for_the_rest(project, name, others):
    project.write({"form.yaml": FAULTY.replace("web\nspec", f"{name}\nspec"), **others})
    assert project.rules() == [TOO_MUCH]
    assert "blanks" in unchecked(project)
    assert project.rules("form.yaml") == ["api/invalid-name", TOO_MUCH]
    (project.root / ".git").rmdir()
    assert project.rules() == ["api/invalid-name", TOO_MUCH]


@pytest.mark.parametrize(("version", "expected"), [("1.x.x", [TOO_MUCH]), ("2.x.x", [])])
def test_a_library_beside_a_chart_stands_in_for_its_published_copy(project, version, expected):
    needs = f"dependencies: [{{name: common, version: {version}, repository: 'oci://a.example'}}]"
    library = "apiVersion: v2\nname: common\nversion: 1.2.0\ntype: library"
    project.write(chart("charts/shop", '{{ include "common.web" . }}', metadata=needs))
    project.write(
        {
            "charts/common/Chart.yaml": library,
            "charts/common/templates/_web.tpl": '{{ define "common.web" }}\n'
            + FAULTY
            + "{{ end }}",
        }
    )
    assert project.rules() == expected
    assert "a.example" in unchecked(project)


def test_what_goes_into_a_bundle_is_not_applied_together(project):
    stub = "bases/shop.clusterserviceversion.yaml"
    kind = "operators.coreos.com/v1alpha1", "ClusterServiceVersion"
    project.write(
        {
            **BASE,
            "samples/kustomization.yaml": "resources: [a.yaml]\n",
            "samples/a.yaml": config_map("a"),
            "manifests/kustomization.yaml": f"resources: [{stub}, ../base, ../samples]\n",
            f"manifests/{stub}": manifest(*kind, "shop.v0.0.0"),
        }
    )
    assert sorted(map(repr, objects())) == ["ConfigMap/a", "Deployment/web"]
    assert len({each.unit.cluster for each in objects()}) == 2


def test_a_ytt_template_is_listed(project):
    project.write({"a.yaml": workload("image: #@ data.values.image\n")})
    assert project.rules() == []
    assert "template syntax" in unchecked(project)


@pytest.mark.parametrize("mark", ["00-assert.yaml", "chainsaw-test.yaml"])
def test_the_cases_of_end_to_end_tests_are_listed(project, mark):
    project.write({f"e2e/a/{mark}": PATCH, "e2e/a/01-update.yaml": PATCH, "e2e/web.yaml": FAULTY})
    assert project.rules() == [TOO_MUCH]
    assert '"e2e/a"' in unchecked(project)


def test_a_patch_for_kubectl_may_lack_fields(project):
    project.write({"hack/memory-patch.yaml": PATCH})
    assert project.rules() == project.rules("hack/memory-patch.yaml") == []
    assert "absent fields" in unchecked(project)
    assert "api/required" in project.write({"hack/web.yaml": PATCH}).rules()


def test_values_that_no_release_uses_and_a_chart_without_output_are_listed(project):
    project.write({**chart("c", "{{ if .Values.enabled }}\n" + FAULTY + "{{ end }}")})
    project.write({"c/values-prod.yaml": "enabled: true\n"})
    assert "without output" in unchecked(project)
    assert "c/values-prod.yaml" in unchecked(project, "c/values-prod.yaml")
    assert unchecked(project, "--values", "c/values-prod.yaml") == "[]"


def test_a_build_with_a_variable_in_a_name_is_filled_in_afterwards(project):
    text = FAULTY.replace("web\nspec:", "${NAME}\nspec:\n  replicas: ${COUNT}")
    assert project.write({**BASE, "base/web.yaml": text}).rules() == [TOO_MUCH]
    assert "blanks" in unchecked(project)


@pytest.mark.parametrize("hint", ["", "# ${HINT}\n"])
def test_the_objects_of_a_broken_neighbour_do_not_count(project, hint):
    project.write({"a.yaml": SOUND + hint, "b.yaml": config_map("b") + "---\nkind: ["})
    assert project.report("a.yaml")["summary"]["resources"] == 1


def test_an_object_with_a_wrong_version_and_no_spec_is_refused(project):
    project.write({"a.yaml": manifest("v1beta1", "ConfigMap", "a", data={})})
    assert project.rules() == ["schema/unknown-kind"]


def test_an_unlisted_patch_of_something_absent_is_not_judged(project):
    text = manifest("policy/v1beta1", "PodDisruptionBudget", "old")
    assert project.write({**BASE, "base/budget_patch.yaml": text}).rules() == []
    assert "1 patch file" in unchecked(project)


@pytest.mark.parametrize("others", [{}, BASE])
def test_a_blank_in_a_custom_resource_is_listed_too(project, others):
    form = WIDGET.replace("3", "${SIZE:-3}") + "  shape: oval\n"
    project.write({**CUSTOM, "things/widget.yaml": form, **others})
    assert [place[2] for place in project.places()] == [7]
    assert "blanks" in unchecked(project)


DELETION = manifest("apps/v1", "Deployment", "web") + "$patch: delete\n"


@pytest.mark.parametrize(
    "text",
    [
        DELETION,
        PATCH + "        - name: old\n          $patch: delete\n",
        PATCH + "      $setElementOrder/containers: [{name: web}]\n",
        WIDGET + "  $patch: replace\n",
    ],
)
def test_a_loose_file_with_a_merge_directive_is_a_patch(project, text):
    project.write({**CUSTOM, "hack/change.yaml": text, "hack/web.yaml": SOUND})
    (project.root / ".git").rmdir()
    assert project.rules() == project.rules("hack/change.yaml", "crds") == []
    assert "1 patch file with a merge directive" in unchecked(project)


@pytest.mark.parametrize(
    "applier",
    [{"app.yaml": application("shop", "shop")}, {"shop/kustomization.yaml": "resources: [a.yaml]"}],
)
def test_a_merge_directive_that_reaches_the_cluster_is_a_fault(project, applier):
    project.write({"shop/a.yaml": SOUND + "$patch: replace\n", **applier})
    assert project.rules() == ["schema/unknown-field"]


def test_a_committed_build_is_listed_for_its_blanks_unless_a_file_of_it_is_named(project):
    files = {"things/kustomization.yaml": "resources: [widget.yaml]\n"}
    project.write({**CUSTOM, **files, "things/widget.yaml": WIDGET.replace("3", "${SIZE:-3}")})
    assert project.rules() == []
    assert "blanks" in unchecked(project)
    assert project.rules("things/widget.yaml", "crds") == ["schema/type"]
