"""Small manifests for tests of the apply order."""

import yaml

GIT = "https://git.example.com/deploy.git"
HEALTH_CHECK = {"resource.customizations.health.argoproj.io_Application": "return {}"}


def dump(*objects):
    return yaml.safe_dump_all(objects, sort_keys=False)


def obj(type, name, namespace=None, *, wave=None, notes=None, labels=None, **fields):
    """`type` is `apiVersion/Kind`; `notes` are annotations."""
    api_version, _, kind = type.rpartition("/")
    annotations = dict(notes or {})
    if wave is not None:
        annotations["argocd.argoproj.io/sync-wave"] = str(wave)
    metadata = {"name": name, "namespace": namespace, "annotations": annotations, "labels": labels}
    metadata = {key: value for key, value in metadata.items() if value}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def namespace(name="shop", **options):
    return obj("v1/Namespace", name, **options)


def config_map(name="settings", namespace="shop", **options):
    return obj("v1/ConfigMap", name, namespace, **options)


def _template(name, env, pod):
    container = {"name": "main", "image": "registry.example.com/app:1.0.0", **env}
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **pod}}


def reading(name="settings", kind="configMapRef"):
    return {"envFrom": [{kind: {"name": name}}]}


def deployment(name="web", namespace="shop", container=None, pod=None, **options):
    template = _template(name, container or {}, pod or {})
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return obj("apps/v1/Deployment", name, namespace, spec=spec, **options)


def job(name="migrate", namespace="shop", container=None, pod=None, **options):
    template = _template(name, container or {}, {"restartPolicy": "Never", **(pod or {})})
    return obj("batch/v1/Job", name, namespace, spec={"template": template}, **options)


def service(name="guard", namespace="guard", app=None, **options):
    spec = {"selector": {"app": app or name}, "ports": [{"port": 443}]}
    return obj("v1/Service", name, namespace, spec=spec, **options)


def server(**options):
    return service(**options), deployment("guard", "guard", **options)


def rule(resource="configmaps", group="", **fields):
    named = {"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource]}
    return {"operations": ["CREATE"], **named, **fields}


def webhook(*rules, wave=None, notes=None, **fields):
    hook = {
        "name": "guard.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "guard", "namespace": "guard"}},
        "rules": list(rules or [rule()]),
        **fields,
    }
    type = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration"
    return obj(type, "guard", wave=wave, notes=notes, webhooks=[hook])


def crd(versions=("v1",), conversion=None, **options):
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {"name": name, "served": True, "storage": name == versions[0], "schema": schema}
            for name in versions
        ],
        **({"conversion": conversion} if conversion else {}),
    }
    type = "apiextensions.k8s.io/v1/CustomResourceDefinition"
    return obj(type, "widgets.example.com", spec=spec, **options)


def widget(namespace="shop", version="v1", **options):
    return obj(f"example.com/{version}/Widget", "first", namespace, **options)


def application(name, wave=None, *, chart=None, helm=None, automated=True, **policy):
    """It syncs the folder of its own name, or a remote chart."""
    remote = {"repoURL": "https://charts.example.com", "chart": chart, "targetRevision": "1.0.0"}
    spec = {
        "project": "default",
        "source": {**remote, "helm": helm or {}} if chart else {"repoURL": GIT, "path": name},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
        "syncPolicy": {**({"automated": {}} if automated else {}), **policy},
    }
    return obj("argoproj.io/v1alpha1/Application", name, "argocd", wave=wave, spec=spec)


def kustomization(name, *after, **fields):
    """It applies the folder of its own name."""
    source = {"kind": "GitRepository", "name": "flux-system"}
    spec = {"interval": "10m", "path": f"./{name}", "prune": True, "sourceRef": source, **fields}
    if after:
        spec["dependsOn"] = [{"name": target} for target in after]
    return obj("kustomize.toolkit.fluxcd.io/v1/Kustomization", name, "flux-system", spec=spec)


def helm_release(chart, **fields):
    source = {"kind": "HelmRepository", "name": "charts"}
    spec = {"interval": "10m", "chart": {"spec": {"chart": chart, "sourceRef": source}}, **fields}
    return obj("helm.toolkit.fluxcd.io/v2/HelmRelease", chart, "flux-system", spec=spec)


def chart(*templates, crds=()):
    """The files of a chart."""
    files = {f"chart/templates/{index}.yaml": [each] for index, each in enumerate(templates)}
    files["chart/Chart.yaml"] = [{"apiVersion": "v2", "name": "shop", "version": "1.0.0"}]
    return files | ({"chart/crds/crds.yaml": crds} if crds else {})


def write(project, files):
    """Write `{path: objects, or text}`."""
    return project.write({p: c if isinstance(c, str) else dump(*c) for p, c in files.items()})


def order_findings(project, files, *arguments):
    return write(project, files).findings("--select", "order", *arguments)


def verdicts(project, files, *arguments):
    """`severity rule-name Kind/name` of each order finding."""
    found = order_findings(project, files, *arguments)
    return [f"{f['severity']} {f['rule'].partition('/')[2]} {f['resource']}" for f in found]
