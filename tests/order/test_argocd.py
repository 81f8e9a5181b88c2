import pytest

from support.installs import (
    HEALTH_CHECK,
    application,
    config_map,
    crd,
    deployment,
    job,
    namespace,
    obj,
    order_findings,
    reading,
    rule,
    server,
    service,
    verdicts,
    webhook,
    widget,
)

PRE_SYNC = {"argocd.argoproj.io/hook": "PreSync"}
SKIP_DRY_RUN = {"argocd.argoproj.io/sync-options": "SkipDryRunOnMissingResource=true"}
POLICY = obj("kyverno.io/v1/ClusterPolicy", "labels")


def one_app(*objects):
    return {"argocd/app.yaml": [application("app")], "app/all.yaml": objects}


def app_of_apps(*children, health=True, **folders):
    files = {"argocd/root.yaml": [application("root")], "root/apps.yaml": children}
    if health is not None:
        files["argocd/cm.yaml"] = [
            config_map("argocd-cm", "argocd", data=HEALTH_CHECK if health else {})
        ]
    return files | {f"{name}/all.yaml": objects for name, objects in folders.items()}


def test_crds_and_namespaces_move_up_to_their_first_user(project):
    assert verdicts(project, one_app(widget(wave=-1), crd(wave=3), namespace(wave=5))) == []


def test_policies_between_the_webhook_and_its_service(project):
    def files(wave):
        apps = application("api", 0), application("policies", wave), application("engine", 2)
        hook = webhook(rule("clusterpolicies", "kyverno.io"))
        return app_of_apps(*apps, api=[hook], policies=[POLICY], engine=server())

    [finding] = order_findings(project, files(1))
    assert (finding["rule"], finding["severity"]) == ("order/webhook-not-ready", "error")
    assert "Service/guard" in finding["message"]
    assert 'sync-wave: "3"` on Application/policies' in finding["help"]
    assert verdicts(project, files(2)) == ["warning webhook-not-ready ClusterPolicy/labels"]
    assert verdicts(project, files(3)) == []


@pytest.mark.parametrize(
    ("wave", "health", "severity"),
    [
        (-1, True, "error"),
        (-1, None, "warning"),
        (-1, False, "warning"),
        (0, True, "warning"),
        (1, False, "warning"),
        (1, None, None),
        (1, True, None),
    ],
)
def test_policies_and_a_remote_kyverno_chart(project, wave, health, severity):
    apps = application("policies", wave), application("kyverno", chart="kyverno")
    found = verdicts(project, app_of_apps(*apps, health=health, policies=[POLICY]))
    assert found == ([f"{severity} crd-not-ready ClusterPolicy/labels"] if severity else [])


def test_retries_and_manual_syncs(project):
    def found(**options):
        apps = application("policies", **options), application("kyverno", chart="kyverno")
        return verdicts(project, app_of_apps(*apps, policies=[POLICY]))

    assert found(retry={"limit": -1}) == ["info crd-not-ready ClusterPolicy/labels"]
    assert found(automated=False) == []


def test_health_check_in_the_values_of_the_argo_cd_chart(project):
    argo = application(
        "argo", chart="argo-cd", helm={"valuesObject": {"configs": {"cm": HEALTH_CHECK}}}
    )
    apps = argo, application("policies", -1), application("kyverno", chart="kyverno")
    found = verdicts(project, app_of_apps(*apps, health=None, policies=[POLICY]))
    assert found == ["error crd-not-ready ClusterPolicy/labels"]


@pytest.mark.parametrize(
    "maker",
    [
        application("kyverno", chart="kyverno"),
        obj("operators.coreos.com/v1alpha1/Subscription", "k", "shop", spec={"name": "kyverno"}),
    ],
)
def test_later_wave_does_not_pass_the_first_dry_run(project, maker):
    def files(notes):
        return app_of_apps(maker, obj("kyverno.io/v1/ClusterPolicy", "p", wave=1, notes=notes))

    [finding] = order_findings(project, files({}))
    assert finding["severity"] == "error"
    assert "SkipDryRunOnMissingResource" in finding["help"]
    assert verdicts(project, files(SKIP_DRY_RUN)) == []


def test_constraint_beside_its_template(project):
    spec = {"crd": {"spec": {"names": {"kind": "Labels"}}}}
    template = obj("templates.gatekeeper.sh/v1/ConstraintTemplate", "labels", spec=spec)
    constraint = obj("constraints.gatekeeper.sh/v1beta1/Labels", "owner", wave=1)
    assert verdicts(project, one_app(template, constraint)) == ["error crd-not-ready Labels/owner"]


def test_values_switch_a_charts_webhook_off(project):
    def found(**helm):
        apps = application("site"), application("nginx", chart="ingress-nginx", helm=helm)
        ingress = obj("networking.k8s.io/v1/Ingress", "site", "shop")
        return verdicts(project, app_of_apps(*apps, site=[ingress]))

    assert found() == ["warning webhook-not-ready Ingress/site"]
    assert found(values="controller: {admissionWebhooks: {enabled: false}}") == []
    assert (
        found(parameters=[{"name": "controller.admissionWebhooks.enabled", "value": "false"}]) == []
    )


def test_own_provider_rows(project):
    files = app_of_apps(
        application("config", -1), application("op", chart="widgets"), config=[widget()]
    )
    assert verdicts(project, files) == []
    files["kpreflight.toml"] = '[[providers]]\ncharts = ["widgets"]\nserves = ["example.com"]'
    assert verdicts(project, files) == ["error crd-not-ready Widget/first"]


def test_namespace_of_a_later_application(project):
    def found(**policy):
        apps = application("site", **policy), application("spaces", 1)
        return verdicts(project, app_of_apps(*apps, site=[config_map()], spaces=[namespace()]))

    assert found() == ["error namespace-later ConfigMap/settings"]
    assert found(syncOptions=["CreateNamespace=true"]) == []


@pytest.mark.parametrize(
    ("steps", "count"), [(["operator", "config"], 0), (["config", "operator"], 1)]
)
def test_rolling_sync(project, steps, count):
    template = application("{{name}}", automated=False)
    template["metadata"] = {"name": "{{name}}", "labels": {"part": "{{name}}"}}
    rolling = [
        {"matchExpressions": [{"key": "part", "operator": "In", "values": [s]}]} for s in steps
    ]
    spec = {
        "generators": [{"list": {"elements": [{"name": "config"}, {"name": "operator"}]}}],
        "strategy": {"type": "RollingSync", "rollingSync": {"steps": rolling}},
        "template": {key: template[key] for key in ("metadata", "spec")},
    }
    generator = obj("argoproj.io/v1alpha1/ApplicationSet", "all", "argocd", spec=spec)
    files = app_of_apps(generator, config=[widget()], operator=[crd()])
    assert verdicts(project, files) == ["error crd-not-ready Widget/first"] * count


def claim(**options):
    spec = {"storageClassName": "local-path"}
    return obj("v1/PersistentVolumeClaim", "data", "shop", spec=spec, **options)


MOUNT = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
WAIT = ["sh", "-c", "until nc -z -w 2 db.shop.svc.cluster.local 5432; do sleep 1; done"]
STORE = {"secretStoreRef": {"name": "vault"}}
DATABASE = {"env": [{"name": "DATABASE_URL", "value": "postgres://app@db:5432/app"}]}


@pytest.mark.parametrize(
    ("early", "late", "severity"),
    [
        (deployment(container=reading()), config_map, "error"),
        (
            deployment(container=reading("token", "secretRef")),
            lambda **o: obj("external-secrets.io/v1/ExternalSecret", "token", "shop", **o),
            "error",
        ),
        (
            obj("external-secrets.io/v1/ExternalSecret", "token", "shop", spec=STORE),
            lambda **o: obj("external-secrets.io/v1/SecretStore", "vault", "shop", **o),
            "error",
        ),
        (
            deployment(pod={"initContainers": [{"name": "wait", "image": "sh:1", "args": WAIT}]}),
            lambda **o: service("db", "shop", **o),
            "warning",
        ),
        (
            job(pod={"imagePullSecrets": [{"name": "registry"}]}),
            lambda **o: obj("v1/Secret", "registry", "shop", **o),
            "warning",
        ),
        (claim(), lambda **o: deployment(pod=MOUNT, **o), "error"),
        (deployment(pod=MOUNT), claim, "error"),
        (job(container=DATABASE), lambda **o: service("db", "shop", **o), "warning"),
    ],
)
def test_wave_that_waits_for_a_later_one(project, early, late, severity):
    name = f"{early['kind']}/{early['metadata']['name']}"
    assert verdicts(project, one_app(early, late(wave=1))) == [f"{severity} needed-later {name}"]
    assert verdicts(project, one_app(early, late())) == []


def test_need_that_is_optional_or_not_awaited(project):
    optional = {"envFrom": [{"configMapRef": {"name": "settings", "optional": True}}]}
    idle = deployment("idle", container=reading())
    idle["spec"]["replicas"] = 0
    assert (
        verdicts(project, one_app(deployment(container=optional), idle, config_map(wave=1))) == []
    )


@pytest.mark.parametrize("notes", [PRE_SYNC, {"helm.sh/hook": "pre-upgrade"}])
def test_phase_comes_before_wave(project, notes):
    files = one_app(job(container=reading(), notes=notes), config_map(wave=-5))
    assert verdicts(project, files) == ["error needed-later Job/migrate"]


def test_pods_that_wait_for_a_later_injector(project):
    selector = {"matchLabels": {"kubernetes.io/metadata.name": "shop"}}
    hook = webhook(rule("pods"), wave=-1, namespaceSelector=selector)
    assert verdicts(project, one_app(hook, deployment(), *server())) == []
    found = verdicts(project, one_app(hook, deployment(), *server(wave=1)))
    assert found == ["error webhook-not-ready Deployment/web"]


def test_root_that_manages_itself(project):
    files = {"root/all.yaml": [application("root"), application("app")], "app/a.yaml": [widget()]}
    assert verdicts(project, files) == []


def test_server_may_start_without_its_database(project):
    files = one_app(deployment(container=DATABASE), service("db", "shop", wave=1))
    assert verdicts(project, files) == []


@pytest.mark.parametrize(("wave", "found"), [(-1, ["warning crd-not-ready Widget/first"]), (0, [])])
def test_operator_known_only_by_its_name_counts_for_a_deadlock(project, wave, found):
    apps = application("config", wave), application("operator", chart="widget-operator")
    assert verdicts(project, app_of_apps(*apps, config=[widget()])) == found


def test_object_beside_the_application_of_a_webhook_is_applied_before_it(project):
    files = app_of_apps(application("guard"), config_map(), guard=[*server(), webhook()])
    assert verdicts(project, files) == []
