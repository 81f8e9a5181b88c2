import pytest

from support.installs import (
    config_map,
    crd,
    deployment,
    namespace,
    obj,
    order_findings,
    rule,
    server,
    service,
    verdicts,
    webhook,
    widget,
)


def test_namespace_file_that_sorts_last(project):
    files = {"app/a.yaml": [deployment(), config_map()], "app/namespace.yaml": [namespace()]}
    [finding] = order_findings(project, files)
    assert (finding["severity"], finding["resource"]) == ("warning", "Deployment/web")
    assert "00-namespace.yaml" in finding["help"]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(
            {"m/app.yaml": [deployment(), widget()], "m/setup/a.yaml": [crd(), namespace()]},
            id="a setup folder",
        ),
        pytest.param({"crds/a.yaml": [widget()], "crds/b.yaml": [crd()]}, id="a CRD and a sample"),
        pytest.param(
            {
                "app/a.yaml": [crd(), widget()],
                "README.md": "until kubectl apply -f app; do :; done",
            },
            id="a documented retry",
        ),
        pytest.param(
            {"operator.yaml": [crd(), deployment()], "first.yaml": [widget()]},
            id="an operator's bundle and its settings",
        ),
        pytest.param(
            {"all/a.yaml": [crd()], "all/b.yaml": [widget(), deployment()], "crds/a.yaml": [crd()]},
            id="CRDs that are also published alone",
        ),
        pytest.param({"test/e2e/a.yaml": [deployment(), namespace()]}, id="a fixture"),
        pytest.param(
            {"a.yaml": [deployment()], "b.yaml": [deployment()], "c.yaml": [namespace()]},
            id="alternatives",
        ),
        pytest.param(
            {"a.yaml": [config_map(namespace="kube-system"), namespace("kube-system")]},
            id="a built-in namespace",
        ),
        pytest.param(
            {"a.yaml": [obj("rbac.authorization.k8s.io/v1/ClusterRole", "r", "shop"), namespace()]},
            id="a cluster-scoped kind with a namespace",
        ),
    ],
)
def test_what_is_applied_in_several_commands_is_silent(project, files):
    assert verdicts(project, files) == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.yaml": [crd(), widget()]},
        {"a.yaml": [crd()], "b.yaml": [widget(), deployment()]},
        {"1-crd.yaml": [crd()], "2-widget.yaml": [widget()]},
        {
            "a.yaml": [crd()],
            "b.yaml": [widget()],
            "kustomization.yaml": "resources: [a.yaml, b.yaml]",
        },
    ],
)
def test_crd_and_resource_in_one_command(project, files):
    assert verdicts(project, files) == ["warning crd-not-ready Widget/first"]


def test_cluster_state_and_external_objects_are_there_already(project):
    files = {"app/a.yaml": [crd(), widget(), namespace()], "state/s.yaml": [crd(), namespace()]}
    assert verdicts(project, files, "app", "--cluster-state", "state/s.yaml") == []
    files["kpreflight.toml"] = 'external = ["Namespace/shop", "CustomResourceDefinition/widgets.*"]'
    assert verdicts(project, files, "app") == []


def test_only_what_follows_a_webhook_is_intercepted(project):
    objects = [*server(), config_map("before"), webhook(), config_map("after"), config_map("last")]
    [finding] = order_findings(project, {"a.yaml": objects})
    assert (finding["rule"], finding["resource"]) == ("order/webhook-not-ready", "ConfigMap/after")
    assert "the same goes for this" in [each["message"] for each in finding["related"]]


def test_webhook_before_its_own_server_is_an_error(project):
    for resource, group in (("pods", ""), ("deployments", "apps"), ("services", "")):
        files = {"a.yaml": [webhook(rule(resource, group)), *server()]}
        assert verdicts(project, files) == [
            "error webhook-blocks-itself ValidatingWebhookConfiguration/guard"
        ]


@pytest.mark.parametrize(
    "fields",
    [
        {"failurePolicy": "Ignore"},
        {"objectSelector": {"matchLabels": {"inject": "yes"}}},
        {"matchConditions": [{"name": "other", "expression": "request.namespace != 'guard'"}]},
        {"namespaceSelector": {"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]}},
    ],
)
def test_webhook_that_may_let_its_pods_through(project, fields):
    assert verdicts(project, {"a.yaml": [*server(), webhook(rule("pods"), **fields)]}) == []


def test_namespace_labels_decide_a_lockout(project):
    selector = {"matchExpressions": [{"key": "skip", "operator": "DoesNotExist"}]}
    rest = [*server(), webhook(rule("pods"), namespaceSelector=selector)]
    assert len(verdicts(project, {"a.yaml": [namespace("guard"), *rest]})) == 1
    assert verdicts(project, {"a.yaml": [namespace("guard", labels={"skip": "y"}), *rest]}) == []


CONVERSION = {
    "strategy": "Webhook",
    "webhook": {
        "conversionReviewVersions": ["v1"],
        "clientConfig": {"service": {"name": "guard", "namespace": "guard"}},
    },
}
AGGREGATED = obj(
    "apiregistration.k8s.io/v1/APIService",
    "v1.example.com",
    spec={"service": {"name": "guard", "namespace": "guard"}},
)


@pytest.mark.parametrize("caller", [webhook(), AGGREGATED, crd(("v1", "v2"), CONVERSION)])
@pytest.mark.parametrize(
    ("backend", "severity", "words"),
    [
        ([service(namespace="other"), deployment("guard", "other")], "error", "namespace 'other'"),
        ([deployment("guard", "guard")], "warning", "not in the checked files"),
        ([service(app="gone"), deployment("guard", "guard")], "warning", "selects no pod"),
    ],
)
def test_service_that_cannot_answer(project, caller, backend, severity, words):
    [finding] = order_findings(project, {"a.yaml": [*backend, caller]})
    assert (finding["rule"], finding["severity"]) == ("order/webhook-service", severity)
    assert words in finding["message"]


@pytest.mark.parametrize(
    "files",
    [
        {"crds/a.yaml": [crd(("v1", "v2"), CONVERSION)]},
        {"testdata/a.yaml": [webhook()]},
        {"a/a.yaml": [webhook()], "b/b.yaml": server()},
        {"a.yaml": [webhook(clientConfig={"url": "https://guard.example.com"})]},
    ],
)
def test_service_that_is_shipped_apart(project, files):
    assert verdicts(project, files) == []


def test_dump_of_a_cluster_has_no_order(project):
    items = [deployment(), widget(), webhook(), crd(), namespace()]
    for number, item in enumerate(items):
        item["metadata"]["uid"] = f"0000000{number}-0000-0000-0000-000000000000"
    dump = {"apiVersion": "v1", "kind": "List", "items": items}
    assert verdicts(project, {"dump.yaml": [dump]}) == []
