"""The Service that gives a StatefulSet's pods their DNS names."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.absence import exists_unseen
from kpreflight.kube.reference_sites import SERVICE
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_behind
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import quoted

_SERVICE_NAME = ("spec", "serviceName")


def _headless_services(scope: Scope) -> dict[Resource, Resource]:
    return {
        workload: service
        for service in scope.of_kind(SERVICE)
        if service.at("spec", "clusterIP").raw == "None"
        for workload, _ in pods_behind(service, scope) or ()
    }


@cross_rule("ref/missing-object", WARNING, "apps/StatefulSet")
def governing_service_exists(stateful_set: Resource, scope: Scope) -> Iterator[Finding]:
    """Many sets name a Service that nothing needs; a headless one shows that names are wanted."""
    name = next((each.name for each in references(stateful_set) if each.path == _SERVICE_NAME), "")
    namespace = stateful_set.namespace
    if not name or scope.find(SERVICE, name, namespace):
        return
    headless = scope.derived(_headless_services).get(stateful_set)
    if headless and not exists_unseen(scope, SERVICE, name, namespace):
        node = stateful_set.at(*_SERVICE_NAME)
        yield Finding(
            node,
            f"no Service {quoted(name)} is defined, so the pods get no DNS names of their own",
            related=[Label(Field(headless, ("metadata", "name")), "their headless Service")],
            help="the field is immutable: a StatefulSet that exists has to be created again",
            fix=Fix.unsafe(f"use '{headless.name}'", Edit.set(node, headless.name)),
        )
