"""Services, disruption budgets and network policies against the pods that they select."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.pods import PROBES
from kpreflight.kube.reference_sites import SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import (
    SELECTORS,
    Selected,
    pods_behind,
    selected_labels,
    selected_pods,
    service_facts,
)
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule, prepare
from kpreflight.wording import closest, listed, quoted

# Service meshes add containers that declare these.
_INJECTED_PORTS = ("http-envoy-prom", "linkerd-admin", "linkerd-proxy", "dapr-metrics")
_EFFECTS = {
    "PodDisruptionBudget": "the budget protects nothing",
    "NetworkPolicy": "the policy applies to nothing",
}

prepare("ref", SERVICE, service_facts)
prepare("ref", tuple(SELECTORS), selected_labels)


@cross_rule("ref/selects-nothing", WARNING, SERVICE, also=("ref/target-port",))
def service_reaches_pods(service: Resource, scope: Scope) -> Iterator[Finding]:
    selected = pods_behind(service, scope)
    if selected:
        yield from _target_ports(service, selected)
    elif selected is not None:
        from kpreflight.rules.ref._near_miss import missed_pods

        where, selector = Field(service, ("spec", "selector")), service_facts(service).selector
        yield from missed_pods(where, selector or {}, scope, "the Service has no endpoints")


@cross_rule("ref/selects-nothing", WARNING, tuple(SELECTORS))
def selector_reaches_pods(owner: Resource, scope: Scope) -> Iterator[Finding]:
    selector = selected_labels(owner)
    if selector and selected_pods(scope, selector, owner.namespace) == []:
        from kpreflight.rules.ref._near_miss import missed_pods

        where = Field(owner, (*SELECTORS[owner.gk], "matchLabels"))
        yield from missed_pods(where, selector, scope, _EFFECTS[owner.kind])


def _target_ports(service: Resource, selected: list[Selected]) -> Iterator[Finding]:
    ports = service_facts(service).ports
    if not ports or any(pods.ports is None for _, pods in selected):
        return
    declared = [port for _, pods in selected for port in pods.ports or ()]
    reachable = set(chain(*declared))
    if all((target or port) in reachable for _, port, target in ports):
        return
    names = {name for name, _ in declared if name}
    unresolved = [
        (index, target)
        for index, (_, _, target) in enumerate(ports)
        if type(target) is str and target not in names and target not in ("", *_INJECTED_PORTS)
    ]
    workload, pods = selected[0]
    related = [Label(Field(workload, (*pods.path, "spec", "containers")), "the selected pods")]
    for index, target in unresolved:
        node = service.at("spec", "ports", index, "targetPort")
        meant = closest(target, names, cutoff=0.6)
        is_useless = len(unresolved) == len(ports) and workload.unit is service.unit
        yield Finding(
            node,
            f"no container of {workload!r} has a port {quoted(target)}, so it gets no traffic",
            related=related,
            help=f"it declares {listed(map(quoted, sorted(names)))}" if names else "use a number",
            fix=Fix.unsafe(f"use '{meant}'", Edit.set(node, meant)) if meant else None,
            rule="ref/target-port",
            severity=ERROR if is_useless else WARNING,
        )
    is_one_to_one = len(ports) == len(declared) == len(selected) == 1
    if is_one_to_one and _misses_only_port(service, selected[0]):
        (_, port, target_port), (_, listening) = ports[0], declared[0]
        number = target_port or port
        node = service.at("spec", "ports", 0, "targetPort")
        yield Finding(
            node if node else node.parent["port"],
            f"the Service sends to port {number}, but {workload!r} listens on {listening}",
            related=related,
            help="`targetPort` is the container's port, and defaults to `port`",
            fix=Fix.unsafe(f"send to port {listening}", Edit.set(node, listening)),
            rule="ref/target-port",
        )


def _misses_only_port(service: Resource, selected: Selected) -> bool:
    """A port need not be declared, so this takes a probe that shows where the pod does listen."""
    workload, pods = selected
    ((name, port, target),) = service_facts(service).ports or ()
    ((declared_name, declared),) = pods.ports or ()
    target = target or port
    is_main_service = (
        name == declared_name if name and declared_name else service.name == workload.name
    )
    if type(target) is not int or target == declared or not is_main_service:
        return False
    pod = workload.at(*pods.path, "spec").raw
    if len(pod["containers"]) != 1 or re.search(rf"\b{target}\b(?![.m])", repr(pod)):
        return False
    return any(
        action.get("port") in (declared, declared_name)
        for (probe,) in PROBES
        for action in pod["containers"][0].get(probe, {}).values()
        if isinstance(action, dict) and "port" in action
    )
