"""Which pods a selector reaches."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from kpreflight.kube.node import Node, UndecidableError
from kpreflight.kube.pods import CONTAINER_LISTS, POD_HOLDERS, containers, pod_templates
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.world import Index, Scope, in_reach, may_share_namespace
from kpreflight.source.paths import FieldPath, dig

# Controllers put these on pods, so no template shows them.
_ADDED_LABELS = frozenset(
    {
        *("pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash"),
        *("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "deploymentconfig"),
        *("job-name", "batch.kubernetes.io/job-name", "batch.kubernetes.io/job-completion-index"),
    }
)
SELECTORS = {
    "policy/PodDisruptionBudget": ("spec", "selector"),
    "networking.k8s.io/NetworkPolicy": ("spec", "podSelector"),
}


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
_Entry = tuple[str | None, Mapping[str, str], Any]  # Namespace, labels and thing.
_FEW_ENTRIES = 8


@summary
def pods_of(resource: Resource) -> tuple[Pods, ...]:
    found = []
    for template in pod_templates(resource):
        labels, pod = template.at("metadata", "labels"), dig(template.raw, "spec") or {}
        ports = [
            (port.get("name"), port.get("containerPort"))
            for key in CONTAINER_LISTS
            for container in pod.get(key, ())
            for port in container.get("ports", ())
        ]
        is_blurred = bool(resource.unknown) and not _has_known_ports(template["spec"])
        known_labels = (labels.raw or {}) if labels.known else None
        found.append(Pods(template.path, known_labels, None if is_blurred else tuple(ports)))
    return tuple(found)


def _has_known_ports(pod: Node) -> bool:
    try:
        return all(container["ports"].known for container in containers(pod))
    except UndecidableError:
        return False


@summary
def service_facts(service: Resource) -> ServiceFacts:
    data = service.data
    spec, labels = data.get("spec", {}), dig(data, "metadata", "labels") or {}
    is_alias = spec.get("type") == "ExternalName"
    ports = tuple(
        [(p.get("name"), p.get("port"), p.get("targetPort")) for p in spec.get("ports", ())]
    )
    has_selector = not is_alias and service.is_known(("spec", "selector"))
    return ServiceFacts(
        without_added_labels(spec.get("selector", {})) if has_selector else None,
        ports if not is_alias and service.is_known(("spec", "ports")) else None,
        labels if service.is_known(("metadata", "labels")) else None,
    )


@summary
def selected_labels(owner: Resource) -> dict[str, str] | None:
    """What a disruption budget or a network policy selects by. None when it is unknown."""
    path = (*SELECTORS[owner.gk], "matchLabels")
    return without_added_labels(dig(owner.data, *path) or {}) if owner.is_known(path) else None


def without_added_labels(selector: Mapping[str, Any]) -> dict[str, str]:
    return {key: value for key, value in selector.items() if key not in _ADDED_LABELS}


class LabelIndex:
    """Finds labelled things, among many without looking at all of them."""

    def __init__(self, labelled: Iterable[tuple[Resource, Mapping[str, str] | None, Any]]) -> None:
        self._entries: list[_Entry] = []
        self._unlabelled: list[Resource] = []
        for resource, labels, thing in labelled:
            if labels is None:
                self._unlabelled.append(resource)
            else:
                self._entries.append((resource.namespace, labels, thing))

    def matching(self, selector: Mapping[str, str], namespace: str | None) -> list[Any]:
        is_small = len(self._entries) <= _FEW_ENTRIES
        entries = self._entries if is_small else self._likely(selector, namespace)
        wanted = selector.items()
        return [
            thing
            for own, labels, thing in entries
            if wanted and wanted <= labels.items() and may_share_namespace(own, namespace)
        ]

    def has_unknown_labels(self, namespace: str | None) -> bool:
        return any(may_share_namespace(r.namespace, namespace) for r in self._unlabelled)

    def _likely(self, selector: Mapping[str, str], namespace: str | None) -> Iterable[_Entry]:
        """Those in reach that have the selector's rarest label."""
        choices = [in_reach(self._by_label.get(pair, {}), namespace) for pair in selector.items()]
        return chain(*min(choices, key=lambda lists: sum(map(len, lists)), default=()))

    @cached_property
    def _by_label(self) -> dict[tuple[str, str], dict[str | None, list[_Entry]]]:
        by_label: dict[tuple[str, str], dict[str | None, list[_Entry]]] = {}
        for entry in self._entries:
            for pair in entry[1].items():
                by_label.setdefault(pair, {}).setdefault(entry[0], []).append(entry)
        return by_label


def pod_index(index: Index) -> LabelIndex:
    """For `Index.derived`. Its things are `Selected`."""
    holders = index.of_kind(*POD_HOLDERS)
    return LabelIndex([(r, pods.labels, (r, pods)) for r in holders for pods in pods_of(r)])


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
