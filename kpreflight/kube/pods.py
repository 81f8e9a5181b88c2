"""Where pod specs live, so that one container rule covers every kind."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource

# Subjects for rules.
POD = "core.PodSpec"
CONTAINER = ("core.Container", "core.EphemeralContainer")

ROLLOUT = "argoproj.io/Rollout"
CSV = "operators.coreos.com/ClusterServiceVersion"

_TEMPLATE = ("spec", "template")
_EXPERIMENT_TEMPLATE = ("spec", "templates", "*", "template")
_CSV_DEPLOYMENT = ("spec", "install", "spec", "deployments", "*", "spec")

# The path to the `metadata` and `spec` of each kind's pods. `*` is every item of a list.
POD_TEMPLATES: dict[str, tuple[str, ...]] = {
    "core/Pod": (),
    "core/PodTemplate": ("template",),
    "core/ReplicationController": _TEMPLATE,
    "apps/DaemonSet": _TEMPLATE,
    "apps/Deployment": _TEMPLATE,
    "apps/ReplicaSet": _TEMPLATE,
    "apps/StatefulSet": _TEMPLATE,
    "batch/Job": _TEMPLATE,
    "batch/CronJob": ("spec", "jobTemplate", *_TEMPLATE),
    "apps.openshift.io/DeploymentConfig": _TEMPLATE,
    ROLLOUT: _TEMPLATE,
    "argoproj.io/Experiment": _EXPERIMENT_TEMPLATE,
    CSV: (*_CSV_DEPLOYMENT, "template"),
}
POD_HOLDERS = tuple(POD_TEMPLATES)

# The built-in types that custom kinds embed: their path and their type.
EMBEDDED_TYPES: dict[str, tuple[tuple[str, ...], str]] = {
    "apps.openshift.io/DeploymentConfig": (_TEMPLATE, "io.k8s.api.core.v1.PodTemplateSpec"),
    ROLLOUT: (_TEMPLATE, "io.k8s.api.core.v1.PodTemplateSpec"),
    "argoproj.io/Experiment": (_EXPERIMENT_TEMPLATE, "io.k8s.api.core.v1.PodTemplateSpec"),
    CSV: (_CSV_DEPLOYMENT, "io.k8s.api.apps.v1.DeploymentSpec"),
}

PROBES = (("livenessProbe",), ("readinessProbe",), ("startupProbe",))
HOOKS = (("lifecycle", "postStart"), ("lifecycle", "preStop"))
CONTAINER_LISTS = ("initContainers", "containers", "ephemeralContainers")


def each(node: Node, pattern: tuple[str, ...]) -> list[Node]:
    """The fields that are set at a path, where `*` stands for every item of a list."""
    if "*" not in pattern:
        found = node.at(*pattern)
        return [] if found.raw is None else [found]
    star = pattern.index("*")
    holder = node.at(*pattern[:star])
    count = len(holder.raw) if type(holder.raw) is list else 0
    return [found for i in range(count) for found in each(holder[i], pattern[star + 1 :])]


def pod_templates(resource: Resource) -> list[Node]:
    """Each has `metadata` and `spec`. A Pod is its own template."""
    pattern = POD_TEMPLATES.get(resource.gk)
    return [] if pattern is None else each(resource.root, pattern)


def decoded_templates(resource: Resource) -> list[Node]:
    """Leaves out those whose pod spec is unknown as a whole."""
    templates = pod_templates(resource)
    if resource.unknown:
        return [each for each in templates if not resource.is_unknown((*each.path, "spec"))]
    return templates


def containers(pod: Node) -> Iterator[Node]:
    for name in CONTAINER_LISTS:
        if name in pod:
            yield from pod[name]


def pod_of(container: Node) -> Node:
    return container.up(2)
