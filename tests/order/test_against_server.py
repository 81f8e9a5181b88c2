"""The model, held to a real API server, kubectl and Helm. No webhook's Service exists there."""

import json
import subprocess

import pytest

from support.apiserver import running_server, wait_until
from support.installs import (
    chart,
    config_map,
    crd,
    deployment,
    namespace,
    obj,
    rule,
    server,
    verdicts,
    webhook,
    widget,
    write,
)

SPACES = [namespace("watched", labels={"guard": "on"}), namespace("plain")]
KINDS = crd(("v1", "v2"))
REQUESTS = [
    config_map("a", "watched"),
    config_map("b", "plain", labels={"guard": "on"}),
    deployment("c", "watched"),
    namespace("d", labels={"guard": "on"}),
    namespace("e"),
    obj("rbac.authorization.k8s.io/v1/ClusterRole", "f"),
    obj("networking.k8s.io/v1/NetworkPolicy", "g", "plain", spec={"podSelector": {}}),
    widget("watched", "v2"),
    {**webhook(rules=[]), "metadata": {"name": "h"}},
]
EVERYTHING = rule("*", "*", apiVersions=["*"])


def expression(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


HOOKS = [
    webhook(EVERYTHING),
    webhook(EVERYTHING, failurePolicy="Ignore"),
    webhook(rule(), rule("networkpolicies", "networking.k8s.io")),
    webhook(rule("configmap"), rule("deployments"), rule(operations=["UPDATE", "DELETE"])),
    webhook(rule("deployments/*", "apps")),
    webhook(rule("deployments/scale", "apps"), rule("*/status", "*")),
    webhook(rule("*/*", "*")),
    webhook({**EVERYTHING, "scope": "Cluster"}),
    webhook({**EVERYTHING, "scope": "Namespaced"}),
    webhook(rule("widgets", "example.com")),
    webhook(rule("widgets", "example.com"), matchPolicy="Exact"),
    webhook(rule("deployments", "apps", apiVersions=["v1beta1"])),
    webhook(EVERYTHING, objectSelector={"matchLabels": {"guard": "on"}}),
    webhook(EVERYTHING, objectSelector=expression("guard", "DoesNotExist")),
    webhook(EVERYTHING, objectSelector=expression("kubernetes.io/metadata.name", "In", "e")),
    webhook(EVERYTHING, namespaceSelector={"matchLabels": {"guard": "on"}}),
    webhook(EVERYTHING, namespaceSelector=expression("guard", "NotIn", "on")),
    webhook(
        EVERYTHING,
        namespaceSelector=expression("kubernetes.io/metadata.name", "NotIn", "plain", "e"),
    ),
]


@pytest.fixture(scope="module")
def cluster():
    with running_server(admission=("NamespaceLifecycle", "ValidatingAdmissionWebhook")) as started:
        yield started


@pytest.fixture(scope="module")
def furnished(cluster):
    assert all(cluster.create(space).ok for space in SPACES)
    cluster.install_crd(KINDS)
    return cluster


def refused_by(cluster, hook):
    """A second webhook in the same configuration shows when the server has taken it up."""
    probe = obj("v1/ServiceAccount", "probe", "plain", labels={"probe": "yes"})
    [canary] = webhook(rule("serviceaccounts"), name="canary.example.com")["webhooks"]
    assert cluster.create({**hook, "webhooks": [*hook["webhooks"], canary]}).ok
    wait_until(lambda: not cluster.dry_run(probe).ok, "the webhook to be called")
    replies = [cluster.dry_run(request) for request in REQUESTS]
    cluster.delete(hook)
    wait_until(lambda: cluster.dry_run(probe).ok, "the webhook to go")
    assert all(reply.ok or 'service "guard" not found' in reply.message for reply in replies)
    return [not reply.ok for reply in replies]


@pytest.mark.parametrize("hook", HOOKS)
def test_webhook_matching(project, furnished, hook):
    def is_flagged(request):
        found = verdicts(
            project, {"a.yaml": [*SPACES, *server(), hook, request], "crd/a.yaml": [KINDS]}
        )
        return any("webhook-not-ready" in verdict for verdict in found)

    assert list(map(is_flagged, REQUESTS)) == refused_by(furnished, hook)


def other_crd():
    return json.loads(json.dumps(crd()).replace("idget", "icket"))


@pytest.mark.parametrize(
    ("files", "error"),
    [
        ({"a.yaml": [deployment(namespace="n1")], "b.yaml": [namespace("n1")]}, "not found"),
        ({"a.yaml": [namespace("n2")], "b.yaml": [deployment(namespace="n2")]}, None),
        ({"10.yaml": [deployment(namespace="n3")], "9.yaml": [namespace("n3")]}, "not found"),
        ({"Z.yaml": [namespace("n4")], "a.yaml": [deployment(namespace="n4")]}, None),
        ({"a.yaml": [config_map(namespace="n5"), namespace("n5")]}, "not found"),
        (
            {"a.yaml": [other_crd(), obj("example.com/v1/Wicket", "first", "default")]},
            "no matches for kind",
        ),
    ],
)
def test_kubectl_order(project, cluster, files, error):
    found = verdicts(project, files)
    applied = cluster.kubectl("apply", "--validate=false", "-f", project.root)
    assert (error in applied.stderr) if error else applied.returncode == 0
    assert len(found) == bool(error)


def test_helm_order(project, cluster):
    """Each write takes the next resource version, so these give the order of creation."""

    def hook(event, weight=0):
        return {"helm.sh/hook": event, "helm.sh/hook-weight": str(weight)}

    options = {"namespace": "default", "labels": {"from": "chart"}}
    templates = [
        config_map("ordinary", **options),
        obj("v1/Secret", "plain", **options),
        config_map("after", notes=hook("post-install", -9), **options),
        obj("v1/ServiceAccount", "b", notes=hook("pre-install"), **options),
        config_map("a", notes=hook("pre-install"), **options),
        config_map("b", notes=hook("pre-install"), **options),
        config_map("z", notes=hook("pre-install", -1), **options),
        config_map("never", notes=hook("pre-upgrade"), **options),
    ]
    write(project, chart(*templates))
    command = ["helm", "install", "shop", "chart", f"--kubeconfig={cluster.kubeconfig}"]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    listing = cluster.kubectl("get", "cm,sa,secret", "-l", "from=chart", "-o", "json")
    items = json.loads(listing.stdout)["items"]
    items.sort(key=lambda item: int(item["metadata"]["resourceVersion"]))
    [install] = json.loads(project.run("plan", "--format", "json").out)["installs"]
    planned = [(o["kind"], o["name"]) for step in install["steps"] for o in step["objects"]]
    assert planned == [(item["kind"], item["metadata"]["name"]) for item in items]
