"""Generates trees of distinct, working manifests: `python -m bench.trees FOLDER RESOURCES`."""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]

_WORDS = """account audit billing cart catalog checkout courier email feed gateway identity invoice
ledger media notify order payment pricing profile quota report review search session stock
""".split()
_APPS_IN_A_NAMESPACE = 12


class App:
    """One service with the objects that usually come with it."""

    def __init__(self, number: int, chance: random.Random) -> None:
        self.chance = chance
        self.name = f"{self.word()}-{self.word()}-{number}"
        self.namespace = f"team-{number // _APPS_IN_A_NAMESPACE}"
        self.version = ".".join(str(chance.randrange(30)) for _ in range(3))
        self.port = chance.choice((3000, 8000, 8080, 8443, 9000))
        self.selector = {"app.kubernetes.io/name": self.name}
        self.kind = chance.choices(("Deployment", "StatefulSet", "DaemonSet"), (7, 2, 1))[0]
        self.settings = {self.variable(): self.phrase() for _ in range(chance.randrange(2, 12))}
        self.has_secret = self.maybe(0.5)

    def word(self) -> str:
        return self.chance.choice(_WORDS)

    def variable(self) -> str:
        return f"{self.word()}_{self.word()}".upper()

    def phrase(self) -> str:
        number = self.chance.randrange(10_000)
        url = f"https://{self.word()}.example.com:8443/v1/{number}"
        return self.chance.choice((url, str(number), "true", f"{number}ms", self.word()))

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability

    def labels(self) -> dict[str, str]:
        return {
            **self.selector,
            "app.kubernetes.io/version": self.version,
            "app.kubernetes.io/part-of": self.namespace,
        }

    def object(self, api_version: str, kind: str, suffix: str = "", **fields: Any) -> Object:
        metadata = {
            "name": self.name + suffix,
            "namespace": self.namespace,
            "labels": self.labels(),
        }
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}

    def container(self, name: str) -> Object:
        pick = self.chance.randrange
        container: Object = {
            "name": name,
            "image": f"registry.example.com/{self.namespace}/{self.name}-{name}:{self.version}",
            "args": [f"--{self.word()}={self.phrase()}" for _ in range(pick(1, 6))],
            "env": [
                {"name": f"{self.variable()}_{i}", "value": self.phrase()}
                for i in range(pick(1, 8))
            ],
            "resources": {
                "requests": {"cpu": f"{pick(10, 500)}m", "memory": f"{pick(32, 256)}Mi"},
                "limits": {"memory": f"{pick(1, 4)}Gi"},
            },
        }
        if self.maybe(0.6):
            container["securityContext"] = {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            }
        return container

    def pod(self) -> Object:
        main = self.container("main")
        main["ports"] = [{"name": "http", "containerPort": self.port, "protocol": "TCP"}]
        main["volumeMounts"] = [{"name": "settings", "mountPath": "/etc/app", "readOnly": True}]
        for probe in ("readinessProbe", "livenessProbe"):
            if self.maybe(0.7):
                seconds = self.chance.randrange(5, 30)
                main[probe] = {
                    "httpGet": {"path": "/healthz", "port": "http"},
                    "periodSeconds": seconds,
                }
        if self.has_secret:
            source = {"secretKeyRef": {"name": self.name, "key": "token"}}
            main["env"].append({"name": "TOKEN", "valueFrom": source})
        pod: Object = {
            "serviceAccountName": self.name,
            "containers": [main, *([self.container("proxy")] if self.maybe(0.3) else [])],
            "volumes": [{"name": "settings", "configMap": {"name": self.name}}],
        }
        if self.maybe(0.2):
            pod["initContainers"] = [self.container("migrate")]
        if self.maybe(0.5):
            pod["securityContext"] = {"runAsNonRoot": True, "runAsUser": 1000, "fsGroup": 1000}
        if self.maybe(0.3):
            pod["tolerations"] = [
                {"key": self.word(), "operator": "Exists", "effect": "NoSchedule"}
            ]
        if self.maybe(0.3):
            term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": self.selecting()}
            preferred = [{"weight": 100, "podAffinityTerm": term}]
            avoid = {"preferredDuringSchedulingIgnoredDuringExecution": preferred}
            pod["affinity"] = {"podAntiAffinity": avoid}
        return pod

    def selecting(self) -> Object:
        return {"matchLabels": dict(self.selector)}

    def objects(self) -> Iterator[Object]:
        name, rbac = self.name, "rbac.authorization.k8s.io"
        yield self.object("v1", "ServiceAccount")
        yield self.object("v1", "ConfigMap", data=self.settings)
        if self.has_secret:
            yield self.object("v1", "Secret", stringData={"token": self.phrase()})
        template = {"metadata": {"labels": self.labels()}, "spec": self.pod()}
        spec: Object = {"selector": self.selecting(), "template": template}
        if self.kind == "StatefulSet":
            spec["serviceName"] = name
        yield self.object("apps/v1", self.kind, spec=spec)
        ports = [{"name": "http", "port": 80, "targetPort": "http"}]
        yield self.object("v1", "Service", spec={"selector": dict(self.selector), "ports": ports})
        if self.maybe(0.4):
            backend = {"service": {"name": name, "port": {"name": "http"}}}
            paths = [{"path": "/", "pathType": "Prefix", "backend": backend}]
            rules = [{"host": f"{name}.example.com", "http": {"paths": paths}}]
            yield self.object("networking.k8s.io/v1", "Ingress", spec={"rules": rules})
        if self.kind == "Deployment" and self.maybe(0.4):
            target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}
            cpu = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}
            metrics = [{"type": "Resource", "resource": cpu}]
            scaling = {"scaleTargetRef": target, "maxReplicas": 9, "metrics": metrics}
            yield self.object("autoscaling/v2", "HorizontalPodAutoscaler", spec=scaling)
        if self.maybe(0.3):
            budget = {"maxUnavailable": 1, "selector": self.selecting()}
            yield self.object("policy/v1", "PodDisruptionBudget", spec=budget)
        if self.maybe(0.3):
            allowed = [{"from": [{"podSelector": {}}], "ports": [{"port": self.port}]}]
            policy = {"podSelector": self.selecting(), "ingress": allowed}
            yield self.object("networking.k8s.io/v1", "NetworkPolicy", spec=policy)
        if self.maybe(0.3):
            rights = [
                {"apiGroups": [""], "resources": ["pods", "events"], "verbs": ["get", "list"]}
            ]
            yield self.object(f"{rbac}/v1", "Role", rules=rights)
            role = {"apiGroup": rbac, "kind": "Role", "name": name}
            subjects = [{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}]
            yield self.object(f"{rbac}/v1", "RoleBinding", roleRef=role, subjects=subjects)
        if self.maybe(0.2):
            pod = {"restartPolicy": "Never", "containers": [self.container("job")]}
            job = {"schedule": "17 3 * * *", "jobTemplate": {"spec": {"template": {"spec": pod}}}}
            yield self.object("batch/v1", "CronJob", "-sweep", spec=job)


def dump(objects: list[Object]) -> str:
    return yaml.dump_all(objects, Dumper=yaml.CSafeDumper, sort_keys=False, width=200)


def write_tree(folder: Path, resources: int, seed: int = 0) -> int:
    """Half of the apps are one file, half a file for each object. Returns the object count."""
    chance, count, number = random.Random(seed), 0, 0
    while count < resources:
        app = App(number, chance)
        objects, home = list(app.objects()), folder / app.namespace / app.name
        home.mkdir(parents=True, exist_ok=True)
        groups = [[each] for each in objects] if number % 2 else [objects]
        for group in groups:
            name = group[0]["kind"].lower() if number % 2 else "app"
            (home / f"{name}.yaml").write_text(dump(group), encoding="utf-8")
        count, number = count + len(objects), number + 1
    return count


if __name__ == "__main__":
    print(write_tree(Path(sys.argv[1]), int(sys.argv[2])), "objects")
