"""A Rollout against the Ingresses and the other routes that it steers, Istio aside."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Finding, Label
from kpreflight.kube.pods import ROLLOUT, each
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.links import Link, certainty, link
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.rollout._canary import canary_of
from kpreflight.rules.rollout._targets import (
    gateway_routes_of,
    ingresses_of,
    mappings_of,
    mesh_service_of,
)
from kpreflight.wording import counted, listed, quoted

_BACKENDS = ("spec", "rules", "*", "http", "paths", "*", "backend", "service", "name")
_VIRTUAL_ROUTER = "appmesh.k8s.aws/VirtualRouter"
_MESH_PROTOCOLS = ("httpRoute", "http2Route", "grpcRoute", "tcpRoute")


def lacks_backend(named: Link, service: str | None, scope: Scope) -> Iterator[Finding]:
    ingress = named.target(scope)
    if ingress is None or not service or not ingress.at("spec", "rules").known:
        return
    backends = sorted({str(backend.text) for backend in each(ingress.root, _BACKENDS)})
    if service not in backends:
        advice = f"they lead to {listed(map(quoted, backends))}"
        yield Finding(
            named.node,
            f"Ingress {quoted(ingress.name)} has no rule that leads to Service {quoted(service)}",
            related=[Label(ingress.at("spec", "rules"), "its rules")],
            help=advice if backends else "`defaultBackend` does not count",
            severity=certainty(named.node.resource, ingress),
        )


@cross_rule("rollout/ingress-backend", ERROR, ROLLOUT)
def ingress_backend(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    canary = canary_of(rollout.root)
    for router in ("nginx", "alb"):
        root = canary.at("trafficRouting", router, "rootService")
        for named in ingresses_of(rollout.root, router):
            service = root.text or canary["stableService"].text
            yield from lacks_backend(named, service, scope)
            if router == "alb" and (ingress := named.target(scope)):
                yield from _bypasses_the_action(ingress, service, named)


def _bypasses_the_action(ingress: Resource, service: str | None, named: Link) -> Iterator[Finding]:
    ports = [name.parent["port"] for name in each(ingress.root, _BACKENDS) if name.text == service]
    if ports and all(port["name"].text != "use-annotation" for port in ports):
        yield Finding(
            ports[0],
            f"the load balancer ignores the weights of {named.node.resource},"
            " because this port is not `name: use-annotation`",
            related=[Label(named.node, "steered from here")],
            severity=WARNING,
        )


@cross_rule("rollout/mesh-route", ERROR, ROLLOUT)
def gateway_routes(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    canary = canary_of(rollout.root)
    needed = {canary["stableService"].text or "", canary["canaryService"].text or ""} - {""}
    for named in gateway_routes_of(rollout.root):
        if (route := named.target(scope)) is None:
            continue
        rules = route.at("spec", "rules")
        backends = {backend["name"].text for rule in rules for backend in rule["backendRefs"]}
        for service in sorted(needed - backends):
            yield Finding(
                named.node,
                f"{route} has no backend for Service {quoted(service)}, so no weight can be set",
                related=[Label(rules, "its rules")],
                severity=certainty(rollout, route),
            )


@cross_rule("rollout/mesh-route", ERROR, ROLLOUT)
def ambassador_mappings(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for named in mappings_of(rollout.root):
        mapping = named.target(scope)
        if mapping and (weight := mapping.at("spec", "weight")).integer:
            yield Finding(
                weight,
                f"a Mapping that {rollout} steers must not have a `weight`",
                related=[Label(named.node, "steered from here")],
                severity=certainty(rollout, mapping),
            )


@cross_rule("rollout/mesh-route", ERROR, ROLLOUT)
def app_mesh_routes(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for named in mesh_service_of(rollout.root):
        if (service := named.target(scope)) is None:
            continue
        reference = service.at("spec", "provider", "virtualRouter", "virtualRouterRef")
        for found in link(reference["name"], _VIRTUAL_ROUTER, reference["namespace"]):
            if router := found.target(scope):
                for finding in _router_faults(router, rollout):
                    finding.related = [Label(named.node, "steered from here")]
                    finding.severity = certainty(rollout, router)
                    yield finding


def _router_faults(router: Resource, rollout: Resource) -> Iterator[Finding]:
    routes = router.at("spec", "routes")
    if not len(routes):
        yield Finding(routes, f"a VirtualRouter that {rollout} steers needs `routes`")
    for protocol in _MESH_PROTOCOLS:
        for targets in each(routes, ("*", protocol, "action", "weightedTargets")):
            if len(targets) != 2:
                message = f"{rollout} needs a stable and a canary target in each route"
                yield Finding(
                    targets, f"{message}, not {counted(len(targets), 'target')}", on_key=True
                )
