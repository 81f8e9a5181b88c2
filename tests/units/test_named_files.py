import subprocess
import sys

from support.project import workload
from support.trees import (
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
    units,
)

USER = workload(
    "env:\n  - name: A\n    valueFrom:\n      configMapKeyRef: {name: settings, key: colour}\n"
)
OTHER = FAULTY.replace("web", "other")
OVERLAY = {
    "base/kustomization.yaml": "resources: [web.yaml, other.yaml]\n",
    "base/web.yaml": SOUND,
    "base/other.yaml": OTHER,
    "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]\n",
    "prod/patch.yaml": PATCH,
}


def files_in(places):
    return [place[1] for place in places]


def test_a_named_patch_shows_its_own_findings_and_no_others(project):
    project.write(OVERLAY)
    assert files_in(project.places("prod/patch.yaml")) == ["prod/patch.yaml"]
    assert files_in(project.places("prod")) == ["base/other.yaml", "prod/patch.yaml"]


def test_a_named_file_shows_the_reference_that_it_breaks_next_door(project):
    project.write({"app/web.yaml": USER, "app/other.yaml": OTHER})
    project.write({"app/settings.yaml": config_map("settings", color="red")})
    assert files_in(project.places("app/settings.yaml")) == ["app/web.yaml"]


def test_a_finding_that_is_new_since_the_last_commit_is_the_edits_doing(project):
    helper = '{{- define "size" }}%s{{ end }}'
    project.write(chart("shop", FAULTY.replace("1Gi", '{{ include "size" . }} ')))
    project.write({"shop/templates/other.yaml": OTHER, "shop/templates/_size.tpl": helper % "1Mi"})
    commit(project.root)
    assert project.places("shop/templates/_size.tpl") == []
    project.write({"shop/templates/_size.tpl": helper % "1Gi"})
    assert files_in(project.places("shop/templates/_size.tpl")) == ["shop/templates/main.yaml"]


def test_a_build_that_fails_elsewhere_does_not_pass_the_named_file(project):
    project.write({**OVERLAY, "base/other.yaml": "a: b: c\n"})
    assert project.places("prod/patch.yaml") == [("input/build-failed", "base/other.yaml", 1)]


def test_only_the_builds_that_read_a_named_file_are_rendered(project):
    project.write({**OVERLAY, **chart("shop"), "dev/kustomization.yaml": "resources: [../base]\n"})
    assert [unit.root for unit in units("prod/patch.yaml")] == [str(project.root / "prod")]
    assert len(units("base/web.yaml")) == 2


def test_unsaved_buffers_reach_the_renderers(project):
    project.write({**OVERLAY, **chart("shop")})
    texts = {
        "base/kustomization.yaml": "resources: [web.yaml, new.yaml]\n",
        "base/new.yaml": config_map("unsaved"),
        "base/other.yaml": "",
        "shop/templates/main.yaml": config_map("edited"),
    }
    overlay = {str(project.root / name): text for name, text in texts.items()}
    assert sorted(each.name for each in objects(overlay=overlay)) == ["edited", "unsaved", "web"]


def test_a_patch_has_its_context_outside_a_repository_too(project, monkeypatch):
    project.write(OVERLAY)
    (project.root / ".git").rmdir()
    assert files_in(project.places("prod/patch.yaml")) == ["prod/patch.yaml"]
    monkeypatch.chdir("/")
    assert project.rules(project.root / "prod/patch.yaml") == [TOO_MUCH]


def test_an_olm_bundle_is_one_unit_and_one_cluster(project):
    csv = manifest("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "op.v1")
    project.write({"new/manifests/csv.yaml": csv, "new/manifests/map.yaml": config_map("a")})
    project.write({"new/metadata/annotations.yaml": "annotations: {}\n"})
    project.write(
        {
            "old/1.0/op.clusterserviceversion.yaml": csv,
            "config/bases/op.clusterserviceversion.yaml": csv,
        }
    )
    bundles = [unit for unit in units() if unit.kind == "olm"]
    assert [unit.root for unit in bundles] == [str(project.root / n) for n in ("new", "old/1.0")]
    assert bundles[0].cluster != bundles[1].cluster
    assert "op.v1" in [resource.name for resource in objects("new/manifests/map.yaml")]


def test_a_plain_file_needs_none_of_the_renderers_code(project):
    project.write({**OVERLAY, "plain/web.yaml": SOUND})
    script = (
        "import sys, kpreflight.cli.main as m; m.main(['check', "
        "'plain/web.yaml']); print(*sys.modules)"
    )
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "kpreflight.units.plain" in modules
    assert not {"kpreflight.units.workspace", "subprocess"}.intersection(modules)


def test_a_template_in_a_folder_that_git_ignores_is_still_its_charts(project):
    project.write({**chart("vendor/shop", values="memory: 1Gi\n"), ".gitignore": "vendor/\n"})
    assert project.places() == []
    assert project.rules("vendor/shop/templates/main.yaml") == [TOO_MUCH]


def test_a_source_that_the_configuration_excludes_is_not_judged_through_its_deployer(project):
    project.write({"app.yaml": application("web", "vendor"), "vendor/web.yaml": FAULTY})
    assert project.places()
    project.write({"kpreflight.toml": 'exclude = ["vendor/"]\n'})
    assert project.places() == []
