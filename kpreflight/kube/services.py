"""Which pods a selector reaches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kpreflight.kube.node import Node, UndecidableError
from kpreflight.kube.pods import CONTAINER_LISTS, POD_HOLDERS, containers, pod_templates
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.world import Index, Scope, may_share_namespace
from kpreflight.source.paths import FieldPath

# Controllers put these on pods, so no template shows them.
_ADDED_LABELS = frozenset(
    {
        *("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"),
        *("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "deploymentconfig"),
        *("job-name", "batch.kubernetes.io/job-name", "batch.kubernetes.io/job-completion-index"),
    }
)


class Pods(NamedTuple):
    """One pod template."""

    path: FieldPath
    labels: dict[str, str] | None  # None when a variable sets any of them.
    ports: tuple[tuple[str | None, int | None], ...] | None  # Name and number.


class ServiceFacts(NamedTuple):
    selector: dict[str, str] | None  # Without labels that controllers add; None when unknown.
    # Name, port and target of each; None when unknown, or when the Service is only a DNS alias.
    ports: tuple[tuple[str | None, int | None, str | int | None], ...] | None
    labels: dict[str, str] | None


Selected = tuple[Resource, Pods]


@summary
def pods_of(resource: Resource) -> tuple[Pods, ...]:
    found = []
    for template in pod_templates(resource):
        labels, pod = template.at("metadata", "labels"), template["spec"].raw or {}
        ports = tuple(
            (port.get("name"), port.get("containerPort"))
            for key in CONTAINER_LISTS
            for container in pod.get(key, ())
            for port in container.get("ports", ())
        )
        is_blurred = bool(resource.unknown) and not _has_known_ports(template["spec"])
        known_labels = (labels.raw or {}) if labels.known else None
        found.append(Pods(template.path, known_labels, None if is_blurred else ports))
    return tuple(found)


def _has_known_ports(pod: Node) -> bool:
    try:
        return all(container["ports"].known for container in containers(pod))
    except UndecidableError:
        return False


@summary
def service_facts(service: Resource) -> ServiceFacts:
    spec = service.root["spec"]
    selector, ports, labels = spec["selector"], spec["ports"], service.at("metadata", "labels")
    is_alias = spec["type"].raw == "ExternalName"
    listed = tuple((p.get("name"), p.get("port"), p.get("targetPort")) for p in ports.raw or ())
    return ServiceFacts(
        without_added_labels(selector.raw or {}) if selector.known and not is_alias else None,
        listed if ports.known and not is_alias else None,
        (labels.raw or {}) if labels.known else None,
    )


def without_added_labels(selector: Mapping[str, Any]) -> dict[str, str]:
    return {key: value for key, value in selector.items() if key not in _ADDED_LABELS}


class LabelIndex:
    """Finds labelled things without looking at all of them."""

    def __init__(self, labelled: Iterable[tuple[Resource, Mapping[str, str] | None, Any]]) -> None:
        self._by_label: dict[tuple[str, str], dict[str | None, list[Any]]] = {}
        self._unlabelled: list[Resource] = []
        for resource, labels, thing in labelled:
            if labels is None:
                self._unlabelled.append(resource)
                continue
            namespace, entry = resource.namespace, (labels, thing)
            for pair in labels.items():
                self._by_label.setdefault(pair, {}).setdefault(namespace, []).append(entry)

    def matching(self, selector: Mapping[str, str], namespace: str | None) -> list[Any]:
        fewest: list[list[Any]] | None = None
        for pair in selector.items():
            spaces = self._by_label.get(pair)
            if spaces is None:
                return []
            keys = spaces if namespace is None else (namespace, None)
            lists = [spaces[key] for key in keys if key in spaces]
            if fewest is None or sum(map(len, lists)) < sum(map(len, fewest)):
                fewest = lists
        wanted = selector.items()
        return [
            thing for found in fewest or () for labels, thing in found if wanted <= labels.items()
        ]

    def has_unknown_labels(self, namespace: str | None) -> bool:
        return any(may_share_namespace(r.namespace, namespace) for r in self._unlabelled)


def pod_index(index: Index) -> LabelIndex:
    """For `Index.derived`. Its things are `Selected`."""
    holders = index.of_kind(*POD_HOLDERS)
    return LabelIndex((r, pods.labels, (r, pods)) for r in holders for pods in pods_of(r))


def service_index(index: Index) -> LabelIndex:
    """For `Index.derived`. Its things are Services."""
    return LabelIndex((r, service_facts(r).labels, r) for r in index.of_kind("core/Service"))


def views(scope: Scope) -> list[Index]:
    """Where to look for what a selector matches, nearest first."""
    return [scope, scope.cluster, *([scope.world.state] if scope.world.state else [])]


def selected_pods(
    scope: Scope, selector: Mapping[str, str], namespace: str | None
) -> list[Selected] | None:
    """The unit's matching pod templates, else the cluster's. None when it cannot be told."""
    for view in views(scope):
        index = view.derived(pod_index)
        if found := index.matching(selector, namespace):
            return found
        if index.has_unknown_labels(namespace):
            return None
    return []


def pods_behind(service: Resource, scope: Scope) -> list[Selected] | None:
    """None for a Service without a selector, or when it cannot be told."""
    selector = service_facts(service).selector
    return selected_pods(scope, selector, service.namespace) if selector else None
