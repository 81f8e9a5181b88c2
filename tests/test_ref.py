"""References: each kind of evidence, and the near misses that must stay silent."""

import json

import pytest

MISSING = ["ref/missing-object"]


def thing(kind, name, namespace="shop", api="v1", labels=None, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}


def deployment(name="web", labels=None, namespace="shop", pod=None, **container):
    labels = labels or {"app": name}
    pod = {"containers": [{"name": "main", "image": "web:1.0.0", **container}], **(pod or {})}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return thing("Deployment", name, namespace, "apps/v1", spec=spec)


def service(called="web", selector=None, **port):
    return thing("Service", called, spec={"selector": selector, "ports": [{"port": 80, **port}]})


def reads(name, kind="configMap", **more):
    return deployment(envFrom=[{f"{kind}Ref": {"name": name, **more}}])


def reads_key(name, key):
    return deployment(
        env=[{"name": "A", "valueFrom": {"secretKeyRef": {"name": name, "key": key}}}]
    )


def config_map(name, namespace="shop", **more):
    return thing("ConfigMap", name, namespace, data={"a": "b"}, **more)


def secret(name, namespace="shop"):
    return thing("Secret", name, namespace, stringData={"user": "x"})


def external_secret(name, **spec):
    spec = {"data": [{"secretKey": "user"}], **spec}
    return thing("ExternalSecret", name, api="external-secrets.io/v1", spec=spec)


def ingress(name, /, **port):
    backend = {"service": {"name": name, "port": port}}
    return thing("Ingress", "web", api="networking.k8s.io/v1", spec={"defaultBackend": backend})


def binding(*namespaces):
    subjects = [{"kind": "ServiceAccount", "name": "bot", "namespace": n} for n in namespaces]
    role = {"kind": "ClusterRole", "name": "view", "apiGroup": "rbac.authorization.k8s.io"}
    api = "rbac.authorization.k8s.io/v1"
    return thing("RoleBinding", "bot", api=api, roleRef=role, subjects=subjects)


def monitor(selector, port):
    spec = {"selector": {"matchLabels": selector}, "endpoints": [{"port": port}]}
    return thing("ServiceMonitor", "web", api="monitoring.coreos.com/v1", spec=spec)


def labelled(item, labels):
    return {**item, "metadata": {**item["metadata"], "labels": labels}}


def budget(selector):
    spec = {"maxUnavailable": 1, "selector": {"matchLabels": selector}}
    return thing("PodDisruptionBudget", "web", api="policy/v1", spec=spec)


OPERATOR_ORDER = thing("Kafka", "web", api="kafka.example.com/v1", spec={})
LISTENS = {"ports": [{"name": "http", "containerPort": 8080}]}
PROBED = {**LISTENS, "readinessProbe": {"httpGet": {"port": "http"}}}
VOLUME = {"volumes": [{"name": "conf", "configMap": {"name": "web-conf"}}]}
MAKER = {"containers": [{"name": "a", "image": "a:1", "args": ["--secret-name=web-tls"]}]}

NOTHING = ["ref/selects-nothing"]
ISTIO = "networking.istio.io/v1"
WEB = [deployment(labels={"app": "web", "version": "v1"}), service(selector={"app": "web"})]


def mounts(key):
    return deployment(
        pod=VOLUME, volumeMounts=[{"name": "conf", "mountPath": "/a", "subPath": key}]
    )


def stateful_set(governor):
    plain = deployment()
    return {**plain, "kind": "StatefulSet", "spec": {**plain["spec"], "serviceName": governor}}


def to_subset(version, host="web", **route):
    subsets = [{"name": "one", "labels": {"version": version}}]
    http = [{"route": [{"destination": {"host": "web", "subset": "one"}, **route}]}]
    return [
        thing("DestinationRule", "web", api=ISTIO, spec={"host": host, "subsets": subsets}),
        thing("VirtualService", "web", api=ISTIO, spec={"http": http}),
    ]


def behind_gateway(name):
    routes = thing("VirtualService", "web", api=ISTIO, spec={"gateways": [name, "mesh"]})
    return [thing("Gateway", "public", "edge", ISTIO), routes]


def policy(app):
    spec = {"podSelector": {"matchLabels": {"app": app}}}
    return thing("NetworkPolicy", "web", api="networking.k8s.io/v1", spec=spec)


def scaler(api):
    target = {"apiVersion": api, "kind": "Deployment", "name": "web"}
    spec = {"maxReplicas": 3, "scaleTargetRef": target}
    return thing("HorizontalPodAutoscaler", "web", api="autoscaling/v2", spec=spec)


HEADLESS = thing("Service", "peers", spec={"clusterIP": "None", "selector": {"app": "web"}})
CERTIFICATE = thing("Certificate", "web", api="cert-manager.io/v1", spec={"secretName": "web-tls"})
FAR_SERVICE = thing("Service", "web", "other", labels={"app": "web"}, spec={"ports": [{"port": 1}]})

CASES = {
    "subset of another host": ([*WEB, *to_subset("v1", "web-svc")], ["ref/missing-subset"]),
    "only workload has the port": (
        [deployment(**LISTENS), service("front", {"app": "nginx"}, targetPort="http")],
        NOTHING,
    ),
    "only workload lacks the port": ([deployment(**LISTENS), service("front", {"app": "db"})], []),
    "lone Service": ([ingress("storefront", number=80), service()], MISSING),
    "lone Secret with the key": ([reads_key("database", "user"), secret("login")], MISSING),
    "another port, undeclared": (
        [deployment(**PROBED), service(selector={"app": "web"}, name="metrics", targetPort=9090)],
        [],
    ),
    "subPath of no key": ([mounts("c"), config_map("web-conf")], ["ref/missing-key"]),
    "subPath of a key": ([mounts("a"), config_map("web-conf")], []),
    "headless Service unused": ([stateful_set("web"), HEADLESS], MISSING),
    "no headless Service": ([stateful_set("web")], []),
    "subset of no pod": ([*WEB, *to_subset("v2")], NOTHING),
    "subset without traffic": ([*WEB, *to_subset("v2", weight=0)], []),
    "subset of some pods": ([*WEB, *to_subset("v1")], []),
    "gateway elsewhere": (behind_gateway("public"), MISSING),
    "gateway with its namespace": (behind_gateway("edge/public"), []),
    "policy misses": ([deployment(), policy("web-app")], NOTHING),
    "policy applies": ([deployment(), policy("web")], []),
    "scaled kind in another group": ([deployment(), scaler("extensions/v1beta1")], MISSING),
    "scaled kind in its group": ([deployment(), scaler("apps/v1")], []),
    "monitor elsewhere": ([FAR_SERVICE, monitor({"app": "web"}, "http")], NOTHING),
    "name of the maker": ([reads("web", "secret"), CERTIFICATE], MISSING),
    "another word for the kind": ([reads("web-cert", "secret"), CERTIFICATE], MISSING),
    "another Secret of the app": ([reads("web-database", "secret"), CERTIFICATE], []),
    "no evidence": ([reads("settings")], []),
    "typo": ([reads("web-cnofig"), config_map("web-config"), OPERATOR_ORDER], MISSING),
    "suffix lost": ([reads("web"), config_map("web-conf"), config_map("other")], MISSING),
    "lone unused": ([reads("settings"), config_map("web-env")], MISSING),
    "lone, but a Secret": ([reads("database", "secret"), secret("registry")], []),
    "lone, but a dashboard": ([reads("a"), config_map("b", labels={"grafana_dashboard": "1"})], []),
    "lone, but named by a flag": (
        [reads("settings"), config_map("tuning"), deployment("api", args=["--configmap=tuning"])],
        [],
    ),
    "an operator may make it": ([reads("web-ca"), config_map("web"), OPERATOR_ORDER], []),
    "numbered siblings": ([reads("db-1", "secret"), secret("db-2")], []),
    "lettered siblings": ([reads("shard-a", "secret"), secret("shard-b")], []),
    "optional": ([reads("web-cnofig", optional=True), config_map("web-config")], []),
    "wrong namespace": ([reads("database", "secret"), secret("database", "billing")], MISSING),
    "wrong kind": ([reads("database"), secret("database")], MISSING),
    "built in": ([reads("kube-root-ca.crt"), config_map("web")], []),
    "made by a controller": ([reads("db", "secret"), external_secret("db"), secret("db", "x")], []),
    "typo of a product": ([reads("databse", "secret"), external_secret("database")], MISSING),
    "made by a Job": (
        [
            reads("web-tls", "secret"),
            secret("web"),
            thing("Job", "certs", api="batch/v1", spec={"template": {"spec": MAKER}}),
        ],
        [],
    ),
    "mounted volume": (
        [
            deployment(pod=VOLUME, volumeMounts=[{"name": "conf", "mountPath": "/c"}]),
            config_map("web"),
        ],
        MISSING,
    ),
    "unmounted volume": ([deployment(pod=VOLUME), config_map("web")], []),
    "key": ([reads_key("db", "usr"), secret("db")], ["ref/missing-key"]),
    "key of a product": ([reads_key("db", "url"), external_secret("db")], ["ref/missing-key"]),
    "keys unknown": ([reads_key("db", "url"), external_secret("db", dataFrom=[{}])], []),
    "key merged in": (
        [reads_key("db", "url"), secret("db"), external_secret("db", dataFrom=[])],
        [],
    ),
    "empty shell": ([reads_key("db", "url"), thing("Secret", "db")], []),
    "ingress port": ([ingress("web", name="https"), service(name="web")], ["ref/missing-port"]),
    "ingress fits": ([ingress("web", number=80), service()], []),
    "load balancer action": ([ingress("web-off", name="use-annotation"), service()], []),
    "subject namespace": ([binding("ops"), thing("ServiceAccount", "bot")], MISSING),
    "subjects in both": ([binding("ops", "shop"), thing("ServiceAccount", "bot")], []),
    "selector value": ([deployment(), service(selector={"app": "www"})], ["ref/selects-nothing"]),
    "selector namespace": (
        [deployment(namespace="x"), service(selector={"app": "web"})],
        ["ref/selects-nothing"],
    ),
    "selector for other pods": ([deployment(), service("cache", {"app": "redis"})], []),
    "label set at run time": ([deployment(), service(selector={"app": "web", "role": "a"})], []),
    "label from a controller": (
        [deployment(), service(selector={"app": "web", "pod-template-hash": "1"})],
        [],
    ),
    "operator's pods": ([deployment(), service(selector={"app": "web-db"}), OPERATOR_ORDER], []),
    "budget": ([deployment(), budget({"app": "web-app"})], ["ref/selects-nothing"]),
    "target number": (
        [deployment(**PROBED), service(selector={"app": "web"})],
        ["ref/target-port"],
    ),
    "target number, no probe": ([deployment(**LISTENS), service(selector={"app": "web"})], []),
    "target number in a flag": (
        [deployment(**PROBED, args=["--listen=:80"]), service(selector={"app": "web"})],
        [],
    ),
    "monitor port": (
        [labelled(service(), {"app": "web"}), monitor({"app": "web"}, "metrics")],
        ["ref/missing-port"],
    ),
    "monitor selects pod labels": (
        [service(selector={"app": "web"}), monitor({"app": "web"}, "metrics")],
        ["ref/selects-nothing"],
    ),
    "identical copies": ([config_map("a"), config_map("a")], []),
    "same name elsewhere": ([config_map("a"), thing("ConfigMap", "a", "billing")], []),
}


def stream(*objects):
    return "\n---\n".join(json.dumps(each, indent=1) for each in objects).encode()


def rules(project, *arguments):
    return [finding["rule"] for finding in project.findings("--select", "ref", *arguments)]


@pytest.mark.parametrize("name", CASES)
def test_one_unit(project, name):
    objects, expected = CASES[name]
    assert rules(project.write({"app.yaml": stream(*objects)})) == expected


def test_loose_folders_see_the_nearest_object(project):
    other = thing("Secret", "db", stringData={"url": "x"})
    project.write({"a/app/web.yaml": stream(reads_key("db", "url")), "b/db.yaml": stream(other)})
    assert rules(project) == []
    project.write({"a/secrets/db.yaml": stream(secret("db"))})
    assert rules(project) == ["ref/missing-key"]


def test_cluster_state_settles_the_question(project):
    project.write({"app/web.yaml": stream(reads("database", "secret"))})

    def severities(*state):
        project.write({"state.txt": stream(*state)})
        return [f["severity"] for f in project.findings("app", "--cluster-state", "state.txt")]

    assert severities(secret("registry")) == ["error"]
    assert severities(secret("database")) == []
    assert severities(config_map("dump-without-secrets")) == []


def test_configuration_adds_external_objects_and_producers(project):
    vault = thing("Grant", "vault", api="vault.example.com/v1", spec={"into": "database"})
    project.write({"a.yaml": stream(reads("database", "secret"), secret("database", "x"), vault)})
    assert rules(project) == MISSING
    project.write({"kpreflight.toml": 'external = ["Secret/shop/data*"]\n'})
    assert rules(project) == []
    row = (
        '[[producers]]\nkind = "vault.example.com/Grant"\nmakes = "Secret"\nname = "{spec.into}"\n'
    )
    assert rules(project.write({"kpreflight.toml": row})) == []


@pytest.mark.parametrize(
    ("first", "second", "severity"),
    [("cache.yaml", "queue.yaml", "warning"), ("web-v1.yaml", "web-v2.yaml", "info")],
)
def test_duplicates_across_files(project, first, second, severity):
    project.write({first: stream(config_map("a")), second: stream(thing("ConfigMap", "a"))})
    assert [(f["path"], f["severity"]) for f in project.findings()] == [(second, severity)]
