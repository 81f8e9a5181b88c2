"""Prometheus Operator monitors against the Services and pods that they scrape."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from kpreflight.findings import WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.likeness import MOST_CANDIDATES
from kpreflight.kube.node import Node
from kpreflight.kube.reference_sites import SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import selected_pods, service_facts, service_index, views
from kpreflight.kube.world import Scope
from kpreflight.rules.ref._near_miss import Labelled, missed_pods, near_miss
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import closest, listed, quoted

_NOTHING_SCRAPED = "nothing is scraped"


def _selector(monitor: Resource) -> tuple[Node, dict[str, str], list[str | None]]:
    """Its `matchLabels`, the usable ones of them, and the namespaces in which it selects."""
    labels = monitor.at("spec", "selector", "matchLabels")
    spaces = monitor.at("spec", "namespaceSelector")
    selector = {key: value for key, value in labels.mapping.items() if type(value) is str}
    if spaces.get("any") is True:
        return labels, selector, [None]
    return labels, selector, [item.text for item in spaces["matchNames"]] or [monitor.namespace]


@cross_rule(
    "ref/selects-nothing", WARNING, "monitoring.coreos.com/ServiceMonitor", ("ref/missing-port",)
)
def service_monitor_has_targets(monitor: Resource, scope: Scope) -> Iterator[Finding]:
    labels, selector, namespaces = _selector(monitor)
    if not selector:
        return
    for view in views(scope):
        index = view.derived(service_index)
        if services := [each for space in namespaces for each in index.matching(selector, space)]:
            port_lists = [service_facts(service).ports for service in services]
            if all(port_lists):
                names = {name for ports in port_lists for name, _, _ in ports or () if name}
                yield from _unnamed_ports(monitor.at("spec", "endpoints"), names, services[0])
            return
        if any(map(index.has_unknown_labels, namespaces)):
            return
    for service in scope.derived(service_index).matching(selector, None)[:1]:
        yield Finding(
            labels.parent,
            f"the matching Service is in namespace '{service.namespace}', so {_NOTHING_SCRAPED}",
            related=[Label(Field(service, ("metadata", "namespace")), "it is here")],
            help="list that namespace in `namespaceSelector.matchNames`",
            on_key=True,
        )
        return
    candidates = [
        Labelled(service_facts(service).labels or {}, Field(service, ("metadata", "labels")))
        for service in scope.of_kind(SERVICE)[:MOST_CANDIDATES]
        if service.namespace in namespaces
    ]
    effect = f"matches no Service's own labels, so {_NOTHING_SCRAPED}"
    yield from near_miss(Field(monitor, labels.path), selector, candidates, scope, effect)


@cross_rule(
    "ref/selects-nothing", WARNING, "monitoring.coreos.com/PodMonitor", ("ref/missing-port",)
)
def pod_monitor_has_targets(monitor: Resource, scope: Scope) -> Iterator[Finding]:
    labels, selector, namespaces = _selector(monitor)
    if not selector or namespaces != [monitor.namespace]:
        return
    selected = selected_pods(scope, selector, monitor.namespace)
    if selected == []:
        yield from missed_pods(Field(monitor, labels.path), selector, scope, _NOTHING_SCRAPED)
    elif selected and all(pods.ports is not None for _, pods in selected):
        names = {name for _, pods in selected for name, _ in pods.ports or () if name}
        yield from _unnamed_ports(monitor.at("spec", "podMetricsEndpoints"), names, selected[0][0])


def _unnamed_ports(endpoints: Node, names: Collection[str], target: Resource) -> Iterator[Finding]:
    """A monitor may list ports that only some targets have, so one that resolves is enough."""
    ports = [endpoint["port"] for endpoint in endpoints]
    if any(port.text is None or port.text in names for port in ports):
        return
    advice = f"it has {listed(map(quoted, sorted(names)))}" if names else "give its port a name"
    for port in ports:
        meant = closest(str(port.text), names, cutoff=0.6)
        yield Finding(
            port,
            f"{target!r} has no port named {quoted(port.text)}, so {_NOTHING_SCRAPED}",
            related=[Label(Field(target, ("metadata", "name")), "selected here")],
            help=advice,
            fix=Fix.unsafe(f"use '{meant}'", Edit.set(port, meant)) if meant else None,
            rule="ref/missing-port",
        )
