"""A webhook, conversion webhook or APIService that the API server can never reach."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label, Severity
from kpreflight.kube.absence import Absence, absent, exists_unseen, may_be_generated
from kpreflight.kube.kinds import CRD
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.reference_sites import SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_behind, service_facts
from kpreflight.kube.world import Cluster, Scope
from kpreflight.order.backend import has_conversion, injected_ca
from kpreflight.order.kinds import API_SERVICE, CERTIFICATE
from kpreflight.order.kubectl import is_dumped, is_showcase
from kpreflight.order.webhooks import Callee, callees, versions_of
from kpreflight.rules.order import CALLERS
from kpreflight.rules.registry import cross_rule, prepare
from kpreflight.rules.scaling import autoscalers_of
from kpreflight.wording import listed, quoted

_DEFAULT_PORT = 443

prepare("order", CRD, has_conversion)


def _called(holder: Resource, scope: Scope) -> list[Callee]:
    """One for each address. Test fixtures name Services that their harness stands in for."""
    if holder.gk == CRD and not (has_conversion(holder) and len(versions_of(holder)) > 1):
        return []
    if is_showcase(holder.unit) and _has_no_server(scope):
        return []
    first: dict[object, Callee] = {}
    for callee in sorted(callees(holder), key=lambda callee: not callee.fails_closed):
        first.setdefault((callee.address, callee.service["port"].raw), callee)
    return list(first.values())


def _has_no_server(scope: Scope) -> bool:
    return scope.by_kind.keys().isdisjoint((SERVICE, *POD_HOLDERS))


def _effect(callee: Callee) -> tuple[str, Severity]:
    if not callee.fails_closed:
        return "it is skipped on every request", WARNING
    if callee.node.resource.gk == API_SERVICE:
        return "API discovery fails for the whole cluster", ERROR
    return "every request that needs it is refused", ERROR


@cross_rule("order/webhook-service", ERROR, CALLERS)
def webhook_service(holder: Resource, scope: Scope) -> Iterator[Finding]:
    for callee in _called(holder, scope):
        services = scope.find(SERVICE, *callee.address)
        if not services:
            yield from _missing(callee, scope)
        else:
            yield from _wrong_port(callee, services)
            yield from _no_pods(callee, services, scope)


def _unrendered_namespaces(cluster: Cluster) -> set[str | None]:
    return {unit.namespace for unit in cluster.units if not unit.complete}


def _may_be_unseen(scope: Scope, namespace: str | None) -> bool:
    unrendered = scope.cluster.derived(_unrendered_namespaces)
    return may_be_generated(scope, namespace) or not unrendered.isdisjoint((None, namespace))


def _missing(callee: Callee, scope: Scope) -> Iterator[Finding]:
    name, namespace = callee.address
    effect, severity = _effect(callee)
    claim = f"{callee.title} calls Service {quoted(f'{namespace}/{name}')}"
    if absence := absent(scope, SERVICE, name, namespace):
        node = callee.service["name" if absence.path[-1] != "namespace" else "namespace"]
        meant = absence.name or (absence.meant and absence.meant.namespace)
        yield Finding(
            node,
            f"{claim}, which does not exist, so {effect}{absence.clue}",
            related=[Label(Field(absence.meant, absence.path), "here")] if absence.meant else (),
            fix=Fix.unsafe(f"use {quoted(meant)}", Edit.set(node, meant)) if meant else None,
            severity=severity,
        )
    elif callee.fails_closed and _should_ship_it(callee, scope):
        yield Finding(
            callee.service["name"],
            f"{claim}, which is not in the checked files; without it {effect}",
            help="add the Service, or list it under `external` if something else installs it",
            severity=WARNING,
        )


def _should_ship_it(callee: Callee, scope: Scope) -> bool:
    name, namespace = callee.address
    holder = callee.node.resource
    # CRDs are published apart from their operator, and one install has many overlays.
    is_apart = (holder.gk == CRD and _has_no_server(scope)) or scope.world.named(SERVICE, name)
    is_unseen = _may_be_unseen(scope, namespace) or exists_unseen(scope, SERVICE, name, namespace)
    return not (is_apart or is_unseen or is_dumped(holder))


def _wrong_port(callee: Callee, services: list[Resource]) -> Iterator[Finding]:
    node = callee.service["port"]
    port, offers = node.integer or _DEFAULT_PORT, [service_facts(s).ports for s in services]
    if any(ports is None or port in (number for _, number, _ in ports) for ports in offers):
        return
    service, numbers = services[0], [number for _, number, _ in offers[0] or ()]
    effect, severity = _effect(callee)
    only = numbers[0] if len(numbers) == 1 else None
    yield Finding(
        node,
        f"{callee.title} is called on {'' if node else 'the default '}port {port},"
        f" which {service} does not offer, so {effect}",
        help=f"use {listed(map(str, numbers), 'or')}, or add the port" if numbers else None,
        related=[Label(Field(service, ("spec", "ports")), "its ports")],
        fix=Fix.unsafe(f"call port {only}", Edit.set(node, only)) if only else None,
        severity=severity,
    )


def _no_pods(callee: Callee, services: list[Resource], scope: Scope) -> Iterator[Finding]:
    service = services[0]
    if service.unit.kind == "state" or not callee.fails_closed:
        return
    own = scope.world.scope(service.unit)
    if not own.of_kind(*POD_HOLDERS) or _may_be_unseen(own, service.namespace):
        return
    behind = [workload for workload, _ in pods_behind(service, own) or ()]
    if len(services) == 1 and behind and all(_is_stopped(each, own) for each in behind):
        yield Finding(
            callee.service["name"],
            f"{callee.title} is served by {behind[0]}, which has no replicas,"
            f" so {_effect(callee)[0]}",
            help="run a replica, or remove the webhook with its server",
            related=[Label(Field(behind[0], ("spec", "replicas")), "set here")],
            severity=WARNING,
        )
    elif all(pods_behind(each, own) == [] for each in services):
        yield Finding(
            callee.service["name"],
            f"{callee.title} calls {service}, which selects no pod, so {_effect(callee)[0]}",
            help="make the Service's selector match the labels of the server's pods",
            related=[Label(Field(service, ("spec", "selector")), "matches nothing")],
            severity=WARNING,
        )


def _is_stopped(workload: Resource, scope: Scope) -> bool:
    return workload.at("spec", "replicas").raw == 0 and not autoscalers_of(workload, scope.cluster)


@cross_rule("order/webhook-certificate", ERROR, CALLERS)
def webhook_certificate(holder: Resource, scope: Scope) -> Iterator[Finding]:
    called = _called(holder, scope)
    ca = injected_ca(holder) if called else None
    if ca is None:
        return
    node, name, namespace = ca
    certificates = scope.find(CERTIFICATE, name, namespace)
    absence = absent(scope, CERTIFICATE, name, namespace)
    if not (absence or certificates or exists_unseen(scope, CERTIFICATE, name, namespace)):
        absence = _renamed(called[0], scope)
    if absence:
        effect, severity = _effect(called[0])
        yield Finding(
            node,
            f"{called[0].title} takes its CA from Certificate {quoted(node.raw)},"
            f" which does not exist, so {effect}{absence.clue}",
            related=[Label(Field(absence.meant, absence.path), "here")] if absence.meant else (),
            severity=severity,
        )
    for host, callee in {callee.host: callee for callee in reversed(called)}.items():
        if certificates and all(_is_for_others(each, host) for each in certificates):
            effect, severity = _effect(callee)
            yield Finding(
                certificates[0].at("spec", "dnsNames"),
                f"{certificates[0]} is not valid for {quoted(host)},"
                f" where {callee.title} is called, so {effect}",
                help="add that name to `dnsNames`",
                related=[Label(callee.service, "called here")],
                severity=severity,
            )


def _renamed(callee: Callee, scope: Scope) -> Absence | None:
    """The unit has a Certificate for the webhook's Service, under another name."""
    for certificate in scope.of_kind(CERTIFICATE):
        if callee.host in (each.raw for each in certificate.at("spec", "dnsNames")):
            return Absence(f"; did you mean {quoted(certificate.name)}?", certificate)
    return None


def _is_for_others(certificate: Resource, host: str) -> bool:
    """A CA's certificate only signs the one that is served."""
    spec = certificate.root["spec"]
    names = [name.text or "" for name in spec["dnsNames"]]
    is_covered = any(name.count(".") == 2 and fnmatchcase(host, name) for name in names)
    return bool(names) and not spec.get("isCA") and not is_covered and "$(" not in "".join(names)
