import pytest

from support.installs import (
    chart,
    config_map,
    crd,
    deployment,
    job,
    namespace,
    obj,
    reading,
    rule,
    server,
    verdicts,
    webhook,
    widget,
)


def hook(event="pre-install", **more):
    return {
        "helm.sh/hook": event,
        **{f"helm.sh/hook-{k.replace('_', '-')}": v for k, v in more.items()},
    }


@pytest.mark.parametrize(
    ("templates", "found"),
    [
        ([crd(notes=hook()), widget()], ["error crd-not-ready Widget/first"]),
        ([crd(), widget(notes=hook("post-install"))], []),
        ([namespace(), job(notes=hook())], ["error namespace-later Job/migrate"]),
        (
            [config_map(), job(container=reading(), notes=hook())],
            ["error needed-later Job/migrate"],
        ),
        ([config_map(), job(container=reading(), notes=hook("pre-upgrade"))], []),
        (
            [config_map(), job(container=reading(), notes=hook("post-delete"))],
            ["error hook-gone Job/migrate"],
        ),
        ([config_map(), job(container=reading(), notes=hook("pre-delete"))], []),
        (
            [*server(), webhook(), config_map(notes=hook("post-install"))],
            ["info webhook-not-ready ConfigMap/settings"],
        ),
        ([config_map(notes=hook("post-install")), deployment(container=reading())], []),
        (
            [config_map(notes=hook("pre-upgrade")), job(container=reading(), notes=hook())],
            ["warning hook-gone Job/migrate"],
        ),
        (
            [
                config_map(notes=hook(delete_policy="hook-succeeded")),
                deployment(container=reading()),
            ],
            ["error hook-gone Deployment/web"],
        ),
        (
            [
                config_map(notes=hook(weight="-1", delete_policy="hook-succeeded")),
                job(container=reading(), notes=hook()),
            ],
            [],
        ),
    ],
)
def test_hooks(project, templates, found):
    assert verdicts(project, chart(*templates)) == found


@pytest.mark.parametrize(("name", "count"), [("account", 0), ("migrate", 0), ("runner", 1)])
def test_hooks_of_one_weight_run_by_name(project, name, count):
    account = obj("v1/ServiceAccount", name, "shop", notes=hook())
    files = chart(account, job(pod={"serviceAccountName": name}, notes=hook()))
    assert verdicts(project, files) == ["error needed-later Job/migrate"] * count


def test_hook_whose_rights_come_later(project):
    subjects = [{"kind": "ServiceAccount", "name": "account", "namespace": "shop"}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "edit"}
    files = chart(
        obj("v1/ServiceAccount", "account", "shop", notes=hook()),
        obj(
            "rbac.authorization.k8s.io/v1/RoleBinding", "b", "shop", subjects=subjects, roleRef=role
        ),
        job(
            container={"command": ["kubectl"]}, pod={"serviceAccountName": "account"}, notes=hook()
        ),
    )
    assert verdicts(project, files) == ["warning needed-later Job/migrate"]


def test_resource_behind_the_charts_own_webhook(project):
    files = chart(*server(), webhook(rule("widgets", "example.com")), widget(), crds=[crd()])
    assert verdicts(project, files) == ["warning webhook-not-ready Widget/first"]


def test_hook_and_account_in_the_releases_namespace(project):
    hooked = job(namespace=None, pod={"serviceAccountName": "account"}, notes=hook())
    files = chart(obj("v1/ServiceAccount", "account"), hooked)
    assert verdicts(project, files) == ["error needed-later Job/migrate"]
