"""Kinds with few constraints: namespaces, classes, disruption budgets, leases, API services."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    NAME,
    at_most,
    between,
    code,
    each,
    enum,
    first,
    refused,
    strict,
    unique,
)
from kpreflight.rules.api.formats import (
    CIDR,
    COUNT_OR_SHARE,
    DNS_1035_LABEL,
    DNS_LABEL,
    DOMAIN_PREFIXED,
    LABEL_KEY,
    LABEL_VALUE,
    LABELS,
    NOT_NEGATIVE,
    PORT,
    POSITIVE,
    PREEMPTION_POLICY,
    SUBDOMAIN,
)
from kpreflight.rules.api.metadata import FINALIZER
from kpreflight.rules.api.resources import CONTAINER_AMOUNTS, RESOURCE
from kpreflight.rules.api.scheduling import TAINT_EFFECT
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    exclusive,
    fields,
    forbidden,
    required,
    unless,
    when,
)
from kpreflight.wording import quoted

_SYSTEM_PRIORITIES = {
    "system-node-critical": 2_000_001_000,
    "system-cluster-critical": 2_000_000_000,
}
_USER_PRIORITY = fields(value=between(-(2**31), 10**9))


def _priority(priority: Node) -> Iterator[Finding]:
    name = priority.at("metadata", "name")
    if not (name.value or "").startswith("system-"):
        yield from _USER_PRIORITY.findings(priority)
        return
    is_built_in = _SYSTEM_PRIORITIES.get(name.value) == priority.get("value", 0)
    if not is_built_in or priority.get("globalDefault"):
        yield refused(name, "must not start with 'system-', which is reserved", NAME)


def _api_service(service: Node) -> Iterator[Finding]:
    spec, name = service["spec"], service.at("metadata", "name")
    wanted = f"{spec.get('version', '')}.{spec.get('group', '')}"
    if name.value and name.value != wanted and spec.get("version"):
        yield refused(name, f"must be the version and the group, {quoted(wanted)}", NAME)
    if "service" not in spec:
        for field in filter(spec.get, ("caBundle", "insecureSkipTLSVerify")):
            yield conflict(spec[field], "needs `service`")


constrain("core.NamespaceSpec", finalizers=each(FINALIZER))
constrain("scheduling.PriorityClass", code(_priority), preemptionPolicy=PREEMPTION_POLICY)
constrain(
    "node.RuntimeClass",
    required("handler"),
    also=(RESOURCE,),
    handler=DNS_LABEL,
    overhead=fields(podFixed=CONTAINER_AMOUNTS),
    scheduling=fields(
        nodeSelector=LABELS, tolerations=unique("key", "operator", "value", "effect")
    ),
)
constrain("networking.ServiceCIDRSpec", required("cidrs"), cidrs=first(at_most(2), each(CIDR)))
constrain("coordination.LeaseSpec", leaseDurationSeconds=POSITIVE, leaseTransitions=NOT_NEGATIVE)
constrain(
    "core.NodeSpec",
    podCIDR=CIDR,
    taints=first(
        each(fields(required("key effect"), key=LABEL_KEY, value=LABEL_VALUE, effect=TAINT_EFFECT)),
        unique("key", "effect"),
    ),
)
constrain("apiregistration.APIService", first(required("spec"), code(_api_service)))
constrain(
    "apiregistration.APIServiceSpec",
    required("version groupPriorityMinimum versionPriority"),
    unless("version", "v1", required("group")),
    when("insecureSkipTLSVerify", True, forbidden("caBundle")),
    group=SUBDOMAIN,
    version=DNS_1035_LABEL,
    groupPriorityMinimum=between(1, 20_000),
    versionPriority=between(1, 1000),
    service=fields(required("name namespace"), port=PORT),
)
constrain("certificates.CertificateSigningRequest", required("spec"))
constrain(
    "certificates.CertificateSigningRequestSpec",
    required("request signerName usages"),
    signerName=DOMAIN_PREFIXED,
    usages=unique(),
    expirationSeconds=between(600),
)
constrain(
    "policy.PodDisruptionBudgetSpec",
    exclusive("minAvailable maxUnavailable"),
    minAvailable=COUNT_OR_SHARE,
    maxUnavailable=COUNT_OR_SHARE,
    unhealthyPodEvictionPolicy=strict(enum("IfHealthyBudget AlwaysAllow")),
)
