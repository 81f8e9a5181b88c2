import json

import pytest

from kpreflight.units.deployers import forest
from support.project import workload
from support.trees import (
    FAULTY,
    PATCH,
    SOUND,
    TOO_MUCH,
    URL,
    application,
    chart,
    config_map,
    flux_kustomization,
    line_of,
    manifest,
    objects,
    unchecked,
    units,
)


def deployed():
    return {unit.deployer.name: unit for unit in units() if unit.deployer}


def names(unit):
    return [resource.name for resource in unit.resources]


def test_an_app_of_apps_is_one_cluster_and_holds_each_object_once(project):
    project.write(
        {"root.yaml": application("root", "apps"), "apps/web.yaml": application("web", "web")}
    )
    project.write({"apps/far.yaml": application("far", "web", "https://far.example.com")})
    project.write({"web/web.yaml": SOUND})
    found = deployed()
    assert found["web"].deployer.unit is found["root"]
    assert found["web"].cluster == found["root"].cluster == found["root"].deployer.unit.cluster
    assert found["far"].cluster != found["web"].cluster
    assert found["web"].resources[0].namespace == "web"
    assert len(objects()) == 5


def test_a_root_that_manages_itself_is_followed_once(project):
    project.write(
        {"apps/root.yaml": application("root", "apps"), "apps/web.yaml": application("web", "web")}
    )
    project.write({"web/web.yaml": SOUND})
    found = deployed()
    assert len(objects()) == 3
    assert found["root"].deployer.unit is found["web"].deployer.unit is found["root"]


def test_applications_that_a_chart_makes_claim_their_sources(project):
    project.write(chart("apps", application("web", "{{ .Values.path }}"), "path: web\n"))
    project.write({"web/kustomization.yaml": "resources: [web.yaml]\n", "web/web.yaml": SOUND})
    assert [(unit.kind, bool(unit.deployer)) for unit in units()] == [
        ("helm", False),
        ("kustomize", True),
    ]


def test_directory_options_choose_the_files(project):
    options = {"recurse": True, "include": "*.{yaml,yml}", "exclude": "old/*"}
    project.write(
        {"app.yaml": application("a", "d", directory=options) + "---\n" + application("b", "d")}
    )
    project.write(
        {f"d/{path}": config_map(path[-6]) for path in ("a.yaml", "x/b.yaml", "old/c.yaml")}
    )
    assert {name: names(unit) for name, unit in deployed().items()} == {"a": ["a", "b"], "b": ["a"]}


@pytest.mark.parametrize(
    "helm",
    [
        {"valueFiles": ["../big.yaml"]},
        {"values": "memory: 1Gi"},
        {"valueFiles": ["/small.yaml"], "valuesObject": {"memory": "1Gi"}},
        {"valuesObject": {"memory": "1Mi"}, "parameters": [{"name": "memory", "value": "1Gi"}]},
    ],
)
def test_a_chart_gets_the_values_of_its_application(project, helm):
    project.write({**chart("shop"), "big.yaml": "memory: 1Gi\n", "small.yaml": "memory: 1Mi\n"})
    project.write({"app.yaml": application("shop", "shop", helm=helm)})
    assert [place[:2] for place in project.places()] == [(TOO_MUCH, "shop/templates/main.yaml")]


def test_values_come_from_another_source_by_its_ref(project):
    sources = [
        {"repoURL": URL, "path": "shop", "helm": {"valueFiles": ["$values/env/prod.yaml"]}},
        {"repoURL": URL, "ref": "values"},
        {"repoURL": "https://charts.example.com", "chart": "db", "targetRevision": "1.0.0"},
    ]
    app = manifest("argoproj.io/v1alpha1", "Application", "shop", spec={"sources": sources})
    project.write({**chart("shop"), "env/prod.yaml": "memory: 1Gi\n", "app.yaml": app})
    assert project.rules("env/prod.yaml") == [TOO_MUCH]
    local, remote = (unit for unit in units() if unit.deployer)
    assert local.deployer is remote.deployer
    assert (remote.chart, remote.complete, remote.resources) == ("db", False, [])


def test_an_application_edits_its_kustomization(project):
    options = {"images": ["registry.example.com/web:latest"], "namePrefix": "p-"}
    project.write({"web/kustomization.yaml": "resources: [web.yaml]\n", "web/web.yaml": SOUND})
    project.write({"app.yaml": application("web", "web", kustomize=options)})
    assert names(deployed()["web"]) == ["p-web"]
    assert project.places() == [("image/moving-tag", "app.yaml", 4)]


def test_a_git_remote_tells_other_repositories_from_this_one(project):
    project.write(
        {".git/config": '[remote "origin"]\n\turl = git@git.example.com:fork/deploy.git\n'}
    )
    other = application("other", "web", repoURL="https://git.example.com/team/other.git")
    project.write({"apps.yaml": application("own", "web") + "---\n" + other, "web/web.yaml": SOUND})
    assert {name: unit.complete for name, unit in deployed().items()} == {
        "own": True,
        "other": False,
    }
    assert "team/other" in unchecked(project)


def test_what_a_plugin_fills_in_is_unknown(project):
    secret = manifest("v1", "Secret", "key", data={"key": "<path:vault/web#key>"})
    project.write(
        {"web/kustomization.yaml": "resources: [web.yaml, key.yaml]\n", "web/key.yaml": secret}
    )
    project.write({"web/web.yaml": FAULTY, "app.yaml": application("web", "web", plugin={})})
    assert project.rules() == [TOO_MUCH]


@pytest.mark.parametrize(
    ("generator", "name", "path"),
    [
        ({"list": {"elements": [{"n": "a"}, {"n": "b"}]}}, "{{n}}", "apps/{{ n }}"),
        (
            {
                "git": {
                    "repoURL": URL,
                    "directories": [{"path": "apps/*"}, {"path": "apps/c", "exclude": True}],
                }
            },
            "{{ index .path.segments 1 }}",
            "{{.path.path}}",
        ),
        (
            {"git": {"repoURL": URL, "files": [{"path": "apps/**/app.json"}]}},
            "{{ .app.name | lower }}",
            "{{path}}",
        ),
        (
            {
                "matrix": {
                    "generators": [
                        {"clusters": {}},
                        {"list": {"elements": [{"n": "a"}, {"n": "b"}]}},
                    ]
                }
            },
            "{{n}}",
            "apps/{{n}}",
        ),
    ],
)
def test_an_application_set_generates_applications(project, generator, name, path):
    spec = {"source": {"repoURL": URL, "path": path}, "destination": {"namespace": "{{unknown}}"}}
    spec = {"generators": [generator], "template": {"metadata": {"name": name}, "spec": spec}}
    project.write(
        {"set.yaml": manifest("argoproj.io/v1alpha1", "ApplicationSet", "all", spec=spec)}
    )
    project.write({f"apps/{each}/map.yaml": config_map(each) for each in "abc"})
    project.write(
        {f"apps/{each}/app.json": json.dumps({"app": {"name": each.upper()}}) for each in "ab"}
    )
    found = deployed()
    assert {name: names(unit) for name, unit in found.items()} == {"a": ["a"], "b": ["b"]}
    assert found["a"].generator.name == "all"
    assert found["a"].deployer.unit is found["a"].generator.unit
    assert found["a"].namespace is None


def test_what_lies_past_the_deepest_deployer_is_listed(project, monkeypatch):
    monkeypatch.setattr(forest, "_DEEPEST", 2)
    project.write({f"{n}/app.yaml": application(f"app{n}", str(n + 1)) for n in range(3)})
    project.write({"3/map.yaml": config_map("last")})
    (gap,) = [
        each for each in project.report()["summary"]["not_checked"] if "deployer" in each["reason"]
    ]
    assert gap["reason"] == "1 deployer below 2 levels of deployers"


def test_what_lies_past_the_last_source_of_a_set_is_listed(project, monkeypatch):
    monkeypatch.setattr(forest, "_MOST_SOURCES", 2)
    generator = {"list": {"elements": [{"name": name} for name in "abcd"]}}
    spec = {"source": {"repoURL": URL, "path": "web"}, "destination": {"namespace": "{{name}}"}}
    spec = {"generators": [generator], "template": {"metadata": {"name": "{{name}}"}, "spec": spec}}
    project.write(
        {"set.yaml": manifest("argoproj.io/v1alpha1", "ApplicationSet", "all", spec=spec)}
    )
    project.write({"web/map.yaml": config_map("web")})
    assert [name for name, unit in deployed().items() if unit.resources] == ["a", "b"]
    assert "1 deployer with more than 2 sources" in str(project.report()["summary"]["not_checked"])


def test_each_flux_cluster_folder_is_a_cluster(project):
    for name in ("east", "west"):
        folder = f"clusters/{name}"
        project.write(
            {f"{folder}/flux-system/sync.yaml": flux_kustomization("flux-system", folder)}
        )
        project.write({f"{folder}/flux-system/kustomization.yaml": "resources: [sync.yaml]\n"})
        project.write(
            {f"{folder}/apps.yaml": flux_kustomization("apps", "./apps", targetNamespace=name)}
        )
    project.write({"apps/deep/web.yaml": SOUND, "apps/notes.yaml": "not: a manifest\n"})
    webs = [resource for resource in objects() if resource.name == "web"]
    assert [web.namespace for web in webs] == ["east", "west"]
    assert webs[0].unit.cluster != webs[1].unit.cluster
    assert all(web.unit.deployer.unit.cluster == web.unit.cluster for web in webs)
    assert len(objects()) == 6


def test_a_flux_patch_is_applied_and_blamed(project):
    patch = "".join(f"        {line}\n" for line in PATCH.splitlines())
    sync = flux_kustomization("web", "web").partition("spec:")[0]
    sync += "spec:\n  path: web\n  sourceRef: {kind: GitRepository, name: flux-system}\n"
    project.write(
        {"sync.yaml": f"{sync}  patches:\n    - patch: |\n{patch}", "web/web.yaml": SOUND}
    )
    expected = [(TOO_MUCH, "sync.yaml", line_of(project, "sync.yaml", "1Gi"))]
    assert project.places() == project.places("sync.yaml") == expected


@pytest.mark.parametrize(
    ("post_build", "is_faulty"),
    [
        ({"substitute": {"SIZE": "1Gi"}}, True),
        ({"substitute": {"SIZE": "1Mi"}}, False),
        ({"substitute": {"OTHER": "a"}}, True),
        ({"substituteFrom": [{"kind": "ConfigMap", "name": "small"}]}, False),
        ({"substituteFrom": [{"kind": "ConfigMap", "name": "big"}]}, True),
        (
            {
                "substituteFrom": [
                    {"kind": "ConfigMap", "name": "big"},
                    {"kind": "Secret", "name": "s"},
                ]
            },
            False,
        ),
    ],
)
def test_flux_variables_are_filled_in_where_they_are_certain(project, post_build, is_faulty):
    maps = config_map("big", SIZE="1Gi") + "---\n" + config_map("small", SIZE="1Mi")
    project.write(
        {"sync.yaml": flux_kustomization("web", "web", postBuild=post_build) + "---\n" + maps}
    )
    project.write({"web/web.yaml": FAULTY.replace("{memory: 1Gi}", '{memory: "${SIZE:=2Gi}"}')})
    expected = [(TOO_MUCH, "web/web.yaml")] * is_faulty
    assert [place[:2] for place in project.places()] == expected
    assert [place[:2] for place in project.places("web/web.yaml")] == expected


def test_the_configuration_names_files_that_a_pipeline_substitutes(project):
    project.write({"web/web.yaml": workload("ports:\n  - containerPort: ${PORT}\n")})
    assert project.places("web/web.yaml")
    project.write({"kpreflight.toml": 'substituted = ["web/"]\n'})
    assert project.places("web/web.yaml") == []
    project.write({"web/kustomization.yaml": "resources: [web.yaml]\n"})
    assert project.places("web/web.yaml") == []


def test_sops_files_are_built_without_being_decrypted(project):
    secret = manifest(
        "v1", "Secret", "key", data={"key": "ENC[AES256_GCM,data:YQ==]"}, sops={"version": "3"}
    )
    project.write({"sync.yaml": flux_kustomization("web", "web"), "web/key.sops.yaml": secret})
    assert project.places() == []
    assert "SOPS" in unchecked(project)


def test_helm_releases_render_local_charts_and_name_remote_ones(project):
    kind = "helm.toolkit.fluxcd.io/v2", "HelmRelease"
    local = {
        "chart": {
            "spec": {
                "chart": "./shop",
                "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
            }
        }
    }
    local.update(values={"memory": "1Gi"}, targetNamespace="prod")
    remote = {"chartRef": {"kind": "OCIRepository", "name": "db"}}
    source = manifest(
        "source.toolkit.fluxcd.io/v1",
        "OCIRepository",
        "db",
        spec={"url": "oci://example.com/charts/postgres"},
    )
    project.write({**chart("shop"), "apps/source.yaml": source})
    project.write(
        {
            "apps/shop.yaml": manifest(*kind, "shop", spec=local),
            "apps/db.yaml": manifest(*kind, "db", spec=remote),
        }
    )
    found = deployed()
    assert (found["shop"].namespace, found["shop"].complete) == ("prod", True)
    assert (found["db"].chart, found["db"].complete) == ("postgres", False)
    assert project.rules("apps/shop.yaml") == [TOO_MUCH]


def test_flux_artifacts_are_traced_to_the_folders_they_are_made_of(project):
    copy = {"from": "@repo/infra/**", "to": "@artifact/"}
    spec = {"sources": [{"alias": "repo", "kind": "GitRepository", "name": "flux-system"}]}
    spec["artifacts"] = [{"name": "part", "copy": [copy]}]
    parts = [
        manifest("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "all", spec=spec),
        flux_kustomization("a", "./a", sourceRef={"kind": "ExternalArtifact", "name": "part"}),
        flux_kustomization("b", "./b", sourceRef={"kind": "OCIRepository", "name": "infra-sync"}),
    ]
    project.write({"sync.yaml": "---\n".join(parts), "other/b/map.yaml": config_map("other")})
    project.write({f"infra/{name}/map.yaml": config_map(name) for name in "ab"})
    assert {name: names(unit) for name, unit in deployed().items()} == {"a": ["a"], "b": ["b"]}


@pytest.mark.parametrize("junk", [1, "text", [1, None], {"a": [None]}, [{"name": {}, "path": 1}]])
def test_mistyped_deployers_do_not_end_the_run(project, junk):
    def everywhere(fields):
        return dict.fromkeys(fields.split(), junk)

    helm = everywhere("valueFiles values valuesObject parameters releaseName apiVersions")
    flux = everywhere("patches components images postBuild commonMetadata kubeConfig")
    release = everywhere("chart chartRef values valuesFrom targetNamespace")
    parts = [
        application("a", "shop", helm=helm),
        application(
            "b", "web", kustomize=everywhere("images replicas patches components commonLabels")
        ),
        application("c", "plain", directory=junk),
        flux_kustomization("d", "web", **flux),
        manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "e", spec=release),
        manifest(
            "argoproj.io/v1alpha1", "ApplicationSet", "f", spec=everywhere("generators template")
        ),
    ]
    project.write(
        {**chart("shop"), "all.yaml": "---\n".join(parts), "plain/a.yaml": config_map("a")}
    )
    project.write({"web/kustomization.yaml": "resources: [web.yaml]\n", "web/web.yaml": SOUND})
    assert project.report()["summary"]["resources"] >= len(parts)


def test_a_path_or_values_file_that_this_repository_lacks_is_reported(project):
    project.write({".git/config": f'[remote "origin"]\n\turl = {URL}\n', **chart("shop")})
    project.write({"a.yaml": application("a", "shop", helm={"valueFiles": ["gone.yaml"]})})
    project.write({"b.yaml": application("b", "gone")})
    project.write({"c.yaml": application("c", "gone", targetRevision="rendered")})
    assert project.places() == [("input/build-failed", name, 4) for name in ("a.yaml", "b.yaml")]


def test_an_empty_directory_block_is_no_choice_and_override_files_count(project):
    project.write({"web/kustomization.yaml": "resources: [web.yaml]\n", "web/web.yaml": SOUND})
    project.write({"web/.argocd-source-web.yaml": "kustomize: {namePrefix: p-}\n"})
    project.write({"app.yaml": application("web", "web", directory={"recurse": False})})
    assert names(deployed()["web"]) == ["p-web"]


def test_an_artifact_may_start_at_a_folder_above_its_deployer(project):
    source = {"kind": "OCIRepository", "name": "all"}
    project.write(
        {"k8s/apps/web/sync.yaml": flux_kustomization("a", "apps/web/app", sourceRef=source)}
    )
    project.write({"k8s/apps/web/app/map.yaml": config_map("a")})
    assert names(deployed()["a"]) == ["a"]


def test_a_flux_default_may_hold_a_variable(project):
    sync = flux_kustomization("a", "apps", postBuild={"substitute": {"APP": "shop"}})
    project.write({"sync.yaml": sync, "apps/map.yaml": config_map("${CLAIM:-${APP}-data}")})
    assert names(deployed()["a"]) == ["shop-data"]


def test_a_password_with_an_at_sign_stays_out_of_the_report(project):
    url = "https://ada:open@sesame@git.example.com/other.git"
    listed = unchecked(project.write({"app.yaml": application("shop", "shop", repoURL=url)}))
    assert "https://git.example.com/other.git" in listed
    assert "sesame" not in listed
