"""What has to run before a webhook or an aggregated API can answer."""

from __future__ import annotations

from typing import NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.reference_sites import SERVICE
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.services import pods_behind
from kpreflight.kube.world import Scope
from kpreflight.order.kinds import CERTIFICATE, JOB
from kpreflight.order.webhooks import Callee

_INJECT_CA = "cert-manager.io/inject-ca-from"


class Backend(NamedTuple):
    service: Resource
    workloads: list[Resource]  # Any one of them can answer.
    certificates: list[Resource]


@summary
def has_conversion(crd: Resource) -> bool:
    return bool(crd.at("spec", "conversion", "strategy").raw == "Webhook")


def injected_ca(holder: Resource) -> tuple[Node, str, str] | None:
    """The annotation that names a cert-manager Certificate, with its name and namespace."""
    node = holder.at("metadata", "annotations", _INJECT_CA)
    if not node.known:
        return None
    namespace, slash, name = (node.text or "").partition("/")
    return (node, name, namespace) if slash else None


def backend_of(callee: Callee, scope: Scope) -> Backend | None:
    """None unless exactly one Service in the inputs is meant."""
    services = scope.find(SERVICE, *callee.address)
    if len(services) != 1 or services[0].unit.kind == "state":
        return None
    service = services[0]
    selected = pods_behind(service, scope.world.scope(service.unit)) or ()
    workloads = [r for r, _ in selected if r.gk != JOB and r.unit.kind != "state"]
    ca = injected_ca(callee.node.resource)
    certificates = scope.find(CERTIFICATE, *ca[1:]) if ca else []
    return Backend(service, workloads, [r for r in certificates if r.unit.kind != "state"])
