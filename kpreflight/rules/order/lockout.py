"""A webhook that has to admit its own server."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.kube.kinds import WEBHOOK_CONFIGURATIONS
from kpreflight.kube.producers import producers_of
from kpreflight.kube.reference_sites import TO_START
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_of
from kpreflight.kube.world import Scope
from kpreflight.order.backend import Backend, backend_of
from kpreflight.order.kinds import POD
from kpreflight.order.timeline import Order, Timeline
from kpreflight.order.webhooks import NAME_LABEL, Admission, Request, callees, creation_of
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import quoted


@cross_rule("order/webhook-blocks-itself", WARNING, WEBHOOK_CONFIGURATIONS)
def webhook_blocks_itself(configuration: Resource, scope: Scope) -> Iterator[Finding]:
    timeline = scope.world.derived(Timeline)

    def comes_first(resource: Resource) -> bool:
        own, other = timeline.spot(configuration), timeline.spot(resource)
        return bool(own and other and timeline.compare(own, other) >= Order.EARLIER)

    for callee in callees(configuration):
        backend = backend_of(callee, scope) if callee.fails_closed else None
        if not (backend and backend.workloads):
            continue
        admission = Admission(callee.node, scope)
        # What a manifest holds is created once, and passes if the webhook is not there yet.
        blocked = [
            (repr(part), part)
            for part in _applied(backend, scope)
            if admission.intercepts(creation_of(part)) and comes_first(part)
        ]
        if all(any(admission.intercepts(r) for _, r in _made(w, scope)) for w in backend.workloads):
            server = backend.workloads[0]
            made = _made(server, scope)
            blocked += [(what, server) for what, request in made if admission.intercepts(request)]
        if blocked:
            what, part = blocked[0]
            is_certain = comes_first(part)
            when = "can never start" if is_certain else "cannot come back once no pod of it runs"
            namespace = quoted(callee.address[1])
            yield Finding(
                callee.node["rules"],
                f"{callee.title} must admit {what}, which it needs to answer, so it {when}",
                help=f"add a `namespaceSelector` with `{NAME_LABEL}` NotIn {namespace}",
                related=[Label(Field(part, ("metadata", "name")), "serves the webhook")],
                on_key=True,
                severity=ERROR if is_certain else WARNING,
            )


def _applied(backend: Backend, scope: Scope) -> Iterator[Resource]:
    yield from (backend.service, *backend.certificates)
    if len(backend.workloads) == 1:
        server = backend.workloads[0]
        yield server
        for reference in references(server):
            if reference.need == TO_START:
                found = scope.find(reference.gk, reference.name, reference.namespace_from(server))
                yield from (r for r in found[:1] if r.unit.kind != "state")


def _made(server: Resource, scope: Scope) -> Iterator[tuple[str, Request]]:
    """What controllers create for the server, at any time."""
    namespace = server.namespace
    for pods in pods_of(server):
        yield f"the pods of {server}", Request(POD, "v1", "", namespace, pods.labels)
        if server.kind == "Deployment":
            request = Request("apps/ReplicaSet", "v1", "", namespace, pods.labels)
            yield f"the ReplicaSet of {server}", request
    for reference in references(server):
        gk, name = reference.gk, reference.name
        if reference.need == TO_START and producers_of(scope, gk, name, namespace):
            yield f"{gk.partition('/')[2]}/{name}", Request(gk, "v1", name, namespace, None)
