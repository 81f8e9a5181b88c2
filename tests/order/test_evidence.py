"""Faults that show only when a deployer, a webhook and what they name are read together."""

import pytest

from support.installs import (
    application,
    config_map,
    crd,
    deployment,
    kustomization,
    obj,
    server,
    service,
    verdicts,
    webhook,
    widget,
    write,
)
from support.trees import unchecked


def test_webhook_whose_server_has_no_replicas(project):
    service, workload = server()
    workload["spec"]["replicas"] = 0
    found = verdicts(project, {"all.yaml": [service, workload, webhook()]})
    assert found == ["warning webhook-service ValidatingWebhookConfiguration/guard"]


@pytest.mark.parametrize(("host", "count"), [("guard.guard.svc", 1), ("shop.example.com", 0)])
def test_certificate_for_the_webhook_under_another_name(project, host, count):
    certificate = obj("cert-manager.io/v1/Certificate", "tls", "guard", spec={"dnsNames": [host]})
    hook = webhook(notes={"cert-manager.io/inject-ca-from": "guard/serving"})
    found = verdicts(project, {"all.yaml": [certificate, *server(), hook]})
    assert [each.split()[1] for each in found] == ["webhook-certificate"] * count


@pytest.mark.parametrize(("automated", "count"), [(True, 1), (False, 0)])
def test_children_that_a_person_syncs_have_no_assumed_order(project, automated, count):
    children = [application(n, w, automated=automated) for n, w in (("parts", 1), ("crds", 2))]
    files = {"root.yaml": [application("apps")], "apps/all.yaml": children}
    files |= {"parts/a.yaml": [widget()], "crds/a.yaml": [crd()]}
    assert len(verdicts(project, files)) == count


@pytest.mark.parametrize(("name", "count"), [("web", 0), ("web-app", 1)])
def test_health_check_of_an_object_that_is_not_applied(project, name, count):
    check = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "namespace": "shop"}
    files = {
        "sync/a.yaml": [kustomization("web", healthChecks=[check])],
        "web/a.yaml": [deployment()],
    }
    assert len(write(project, files).findings("--select", "ref/missing-object")) == count


@pytest.mark.parametrize(("options", "count"), [(["CreateNamespace=true"], 1), ([], 0)])
def test_namespace_that_argo_cd_creates_has_no_operator_group(project, options, count):
    subscription = obj("operators.coreos.com/v1alpha1/Subscription", "parts", "shop")
    files = {
        "root.yaml": [application("parts", syncOptions=options)],
        "parts/a.yaml": [subscription],
    }
    assert len(write(project, files).findings("--select", "olm/operator-group")) == count


@pytest.mark.parametrize(("option", "count"), [("createNamespace=true", 1), ("Prune=false", 0)])
def test_misspelt_sync_option(project, option, count):
    files = {"root.yaml": [application("web", syncOptions=[option])], "web/a.yaml": [deployment()]}
    assert verdicts(project, files) == ["warning invalid-annotation Application/web"] * count


def test_applications_of_one_set_race(project):
    template = application("{{name}}")
    spec = {
        "generators": [{"list": {"elements": [{"name": "parts"}, {"name": "crds"}]}}],
        "template": {"metadata": {"name": "{{name}}"}, "spec": template["spec"]},
    }
    generator = obj("argoproj.io/v1alpha1/ApplicationSet", "all", "argocd", spec=spec)
    files = {"set.yaml": [generator], "parts/a.yaml": [widget()], "crds/a.yaml": [crd()]}
    assert verdicts(project, files) == ["warning crd-not-ready Widget/first"]


@pytest.mark.parametrize(("has_parent", "count"), [(True, 1), (False, 0)])
def test_an_application_that_is_not_in_sight_may_create_the_namespace(project, has_parent, count):
    child = application("web", 1, chart="web", syncOptions=["CreateNamespace=true"])
    files = {"apps/all.yaml": [config_map(), child]}
    files |= {"root.yaml": [application("apps")]} if has_parent else {}
    assert len(verdicts(project, files)) == count


@pytest.mark.parametrize(("member", "count"), [("default", 1), ("openshift", 0)])
def test_olm_wires_up_the_webhooks_of_a_build_that_only_goes_into_a_bundle(project, member, count):
    files = {
        f"{member}/all.yaml": [
            service(namespace="system"),
            deployment("guard", "system"),
            webhook(),
        ],
        f"{member}/kustomization.yaml": "resources: [all.yaml]\n",
        "manifests/kustomization.yaml": f"resources: [../{member}, ../scorecard]\n",
    }
    assert len(verdicts(project, files)) == count
    assert ("OLM wires up" in unchecked(project)) == (count == 0)
