import pytest

from support.installs import (
    config_map,
    crd,
    deployment,
    helm_release,
    kustomization,
    namespace,
    obj,
    order_findings,
    reading,
    server,
    verdicts,
    webhook,
    widget,
)

ISSUER = obj("cert-manager.io/v1/ClusterIssuer", "acme")
CERT_MANAGER = helm_release("cert-manager", values={"crds": {"enabled": True}})


def cluster(*kustomizations, **folders):
    files = {f"{name}/all.yaml": objects for name, objects in folders.items()}
    return {"clusters/prod/sync.yaml": kustomizations, **files}


def test_one_kustomization_sorts_its_own_objects(project):
    objects = [webhook(), widget(), config_map(), crd(), *server(), namespace()]
    assert verdicts(project, cluster(kustomization("app"), app=objects)) == []


def test_resource_beside_the_release_of_its_crd(project):
    [finding] = order_findings(project, cluster(kustomization("tls"), tls=[CERT_MANAGER, ISSUER]))
    assert (finding["rule"], finding["severity"]) == ("order/crd-not-ready", "error")
    assert "Kustomization of its own" in finding["help"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("bootstrap/helmfile.d/apps.yaml", "releases:\n  - name: cert-manager\n"),
        ("bootstrap/up.sh", "helm upgrade --install \\\n  tls jetstack/cert-manager\n"),
        ("talos/node.yaml", "extraManifests:\n  - https://example.com/cert-manager.crds.yaml\n"),
        ("terraform/tls.tf", 'resource "helm_release" "tls" {\n  chart = "cert-manager"\n}\n'),
    ],
)
def test_chart_that_is_installed_before_flux(project, path, text):
    files = cluster(kustomization("tls"), tls=[CERT_MANAGER, ISSUER])
    assert verdicts(project, files | {path: text}) == []


@pytest.mark.parametrize(
    ("values", "found"),
    [({"crds": {"enabled": False}}, []), ({}, ["warning crd-not-ready ClusterIssuer/acme"])],
)
def test_chart_that_installs_no_crds(project, values, found):
    files = cluster(kustomization("tls"), tls=[helm_release("cert-manager", values=values), ISSUER])
    assert verdicts(project, files) == found


@pytest.mark.parametrize(
    ("after", "fields", "advice"),
    [
        ((), {}, "add 'tls' to `dependsOn` of Kustomization/issuers, and set `wait: true`"),
        (("tls",), {}, "set `wait: true` on Kustomization/tls"),
        (("tls",), {"wait": True}, None),
        (("tls",), {"healthChecks": [{"kind": "HelmRelease", "name": "cert-manager"}]}, None),
    ],
)
def test_race_is_only_a_note_as_flux_retries_for_ever(project, after, fields, advice):
    both = kustomization("tls", **fields), kustomization("issuers", *after)
    found = order_findings(project, cluster(*both, tls=[CERT_MANAGER], issuers=[ISSUER]))
    assert [(f["severity"], advice in f["help"]) for f in found] == [("info", True)] * bool(advice)


def test_reversed_dependency(project):
    both = kustomization("crds", "apps"), kustomization("apps")
    [finding] = order_findings(project, cluster(*both, crds=[crd()], apps=[widget()]))
    assert finding["severity"] == "error"
    assert "turn that `dependsOn` round" in finding["help"]


@pytest.mark.parametrize("wait", [True, False])
def test_workload_needs_what_depends_on_it(project, wait):
    both = kustomization("app", wait=wait), kustomization("config", "app")
    files = cluster(*both, app=[deployment(container=reading())], config=[config_map()])
    assert verdicts(project, files) == ["error needed-later Deployment/web"] * wait


@pytest.mark.parametrize("wait", [True, False])
def test_child_that_depends_on_its_parent(project, wait):
    files = cluster(
        kustomization("apps", wait=wait), apps=[kustomization("web", "apps")], web=[config_map()]
    )
    assert verdicts(project, files) == ["error depends-on-cycle Kustomization/web"] * wait


def test_each_cycle_is_reported_once(project):
    ring = [kustomization(a, b) for a, b in ("ab", "bc", "ca", "dd", "ea")]
    found = verdicts(project, cluster(*ring, **{n: [config_map(n)] for n in "abcde"}))
    assert found == [f"error depends-on-cycle Kustomization/{name}" for name in "ad"]


def test_dependency_of_the_wrong_kind_or_namespace(project):
    def message(target):
        releases = [helm_release("db"), helm_release("web", dependsOn=[target])]
        [finding] = order_findings(project, cluster(kustomization("apps"), apps=releases))
        return finding["message"]

    assert "cannot name a Kustomization" in message({"name": "apps"})
    assert "namespace 'flux-system'" in message({"name": "db", "namespace": "data"})
    assert "not in the checked files" in message({"name": "queue"})


def test_dependency_that_another_repository_may_define(project):
    remote = kustomization("platform", sourceRef={"kind": "OCIRepository", "name": "platform"})
    assert verdicts(project, cluster(remote, kustomization("app", "mesh"), app=[widget()])) == []


@pytest.mark.parametrize("junk", [7, "text", [7], [{"name": 7, "kind": []}], {"a": {"b": [1]}}])
def test_mistyped_deployers(project, junk):
    keys = ("dependsOn", "healthChecks", "install", "values", "wait")
    release = helm_release("cert-manager", **dict.fromkeys(keys, junk))
    holder = kustomization("app", **dict.fromkeys(keys, junk))
    assert verdicts(project, cluster(holder, app=[release, config_map()])) == []


def test_other_things_are_installed_by_hand(project):
    files = cluster(kustomization("tls"), tls=[CERT_MANAGER, ISSUER])
    files["bootstrap/up.sh"] = "kubectl create ns cert-manager\nhelm install cni a/cilium"
    assert verdicts(project, files) == ["warning crd-not-ready ClusterIssuer/acme"]


def test_namespace_that_is_also_applied_by_hand(project):
    both = kustomization("app"), kustomization("spaces", "app")
    files = cluster(*both, app=[config_map()], spaces=[namespace()])
    assert verdicts(project, files) == ["error namespace-later ConfigMap/settings"]
    assert verdicts(project, files | {"bootstrap/shop.yaml": [namespace()]}) == []


def test_release_in_the_namespace_that_it_is_to_create(project):
    release = helm_release("db", install={"createNamespace": True})
    release["metadata"]["namespace"] = "shop"
    files = cluster(kustomization("app"), app=[release])
    assert verdicts(project, files) == ["warning namespace-later HelmRelease/db"]
    assert verdicts(project, cluster(kustomization("app"), app=[release, namespace()])) == []


def test_variables_from_the_kustomizations_own_output(project):
    app = kustomization(
        "app", postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}
    )
    variables = config_map("vars", "flux-system")
    assert verdicts(project, cluster(app, app=[variables])) == [
        "warning needed-later Kustomization/app"
    ]
    assert verdicts(project, cluster(app, variables, app=[config_map()])) == []
