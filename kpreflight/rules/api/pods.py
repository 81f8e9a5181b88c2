"""A pod spec's own fields, and relations between its containers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD, containers
from kpreflight.rules.api.constraints import (
    CONFLICT,
    NAME,
    TOO_LARGE,
    Constraint,
    at_most,
    before,
    between,
    code,
    each,
    enum,
    first,
    minor_of,
    refused,
    repeats,
    since,
    strict,
    unique,
    value,
    where,
)
from kpreflight.rules.api.containers import RESTART_POLICY
from kpreflight.rules.api.formats import (
    DNS_LABEL,
    IP,
    LABELS,
    PREEMPTION_POLICY,
    QUALIFIED,
    SUBDOMAIN,
)
from kpreflight.rules.api.metadata import TEMPLATE_METADATA
from kpreflight.rules.api.resources import CONTAINER_AMOUNTS, RESOURCE
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    fields,
    forbidden,
    given,
    one_of,
    required,
    when,
)

_SIDECAR_ONLY = ("lifecycle", "livenessProbe", "readinessProbe", "startupProbe")


def _container_names(pod: Node) -> Iterator[Finding]:
    places = [container["name"] for container in containers(pod)]
    return repeats(((name.raw, name) for name in places if name.raw), "among the pod's containers")


def _has_one_container(raw: dict[str, Any]) -> bool:
    return len(raw.get("containers", ())) < 2 and "initContainers" not in raw


def _init_containers(inits: Node) -> Iterator[Finding]:
    for container in inits:
        if container.get("restartPolicy") in (None, "Never", "OnFailure"):
            problem = "is not allowed on an init container without `restartPolicy: Always`"
            yield from (conflict(container[n], problem) for n in _SIDECAR_ONLY if n in container)


def _has_no_host_ports(raw: dict[str, Any]) -> bool:
    for container in (*raw.get("containers", ()), *raw.get("initContainers", ())):
        for port in container.get("ports", ()):
            if "hostPort" in port:
                return False
    return not raw.get("hostNetwork")


def _host_ports(pod: Node) -> Iterator[Finding]:
    on_host = pod.get("hostNetwork")
    # With the host's network, a Pod's `hostPort` defaults to its `containerPort`.
    is_defaulted = on_host and (pod.resource.kind == "Pod" or minor_of(pod) < 28)
    # Init containers run one at a time.
    for group in (list(pod["containers"]), *([init] for init in pod["initContainers"])):
        places = []
        for port in (port for container in group for port in container["ports"]):
            host, own = port["hostPort"], port["containerPort"]
            number = own if is_defaulted and not host.value else host
            if number.value:
                identity = number.value, port.get("protocol") or "TCP", port.get("hostIP", "")
                places.append((identity, number))
            if on_host and host.value not in (None, 0, own.value) and "containers" in port.path:
                problem = "must equal `containerPort` when `hostNetwork` is true"
                yield refused(host, problem, CONFLICT)
        yield from repeats(places, "on the host")


def _search_domain(domain: str) -> str | None:
    labels = domain.removesuffix(".").split(".")
    plain = ".".join(label.removeprefix("_").replace("_", "-") for label in labels)
    return None if domain == "." else names.dns_subdomain(plain)


def _search_length(searches: Node) -> Iterator[Finding]:
    if len(" ".join(searches.value)) > 2048:
        yield Finding(searches, "`searches` must have at most 2048 characters", rule=TOO_LARGE)


def _pod_resources(resources: Node) -> list[Finding]:
    from kpreflight.rules.api.pod_resources import POD_RESOURCES

    return POD_RESOURCES.findings(resources)


def _is_pod(node: Node) -> bool:
    return node.resource.kind == "Pod"


def _has_template_spec(template: Node) -> bool:
    """A Rollout may borrow its pod spec from another workload."""
    return "workloadRef" not in template.resource.at("spec")


# A StatefulSet overwrites these.
_HOST_LABEL = where(lambda label: label.resource.kind != "StatefulSet", DNS_LABEL)

constrain(
    POD,
    where(_has_template_spec, required("containers")),
    Constraint(_has_one_container, _container_names),
    Constraint(_has_no_host_ports, _host_ports),
    forbidden("ephemeralContainers"),
    when(
        "dnsPolicy", "None", first(required("dnsConfig"), fields(dnsConfig=required("nameservers")))
    ),
    when("shareProcessNamespace", True, forbidden("hostPID", zero_ok=True)),
    since(33, when("hostUsers", False, forbidden("hostNetwork hostPID hostIPC", zero_ok=True))),
    since(27, where(_is_pod, given("schedulingGates", forbidden("nodeName")))),
    since(35, given("hostnameOverride", forbidden("hostNetwork setHostnameAsFQDN", zero_ok=True))),
    also=(RESOURCE,),
    initContainers=code(_init_containers),
    volumes=unique("name"),
    restartPolicy=RESTART_POLICY,
    dnsPolicy=enum("ClusterFirst ClusterFirstWithHostNet Default None"),
    nodeSelector=LABELS,
    serviceAccountName=SUBDOMAIN,
    serviceAccount=where(lambda old: not old.parent.get("serviceAccountName"), SUBDOMAIN),
    nodeName=SUBDOMAIN,
    hostname=_HOST_LABEL,
    hostnameOverride=strict(first(SUBDOMAIN, at_most(64))),
    subdomain=_HOST_LABEL,
    priorityClassName=SUBDOMAIN,
    runtimeClassName=strict(SUBDOMAIN),
    preemptionPolicy=PREEMPTION_POLICY,
    activeDeadlineSeconds=between(1, 2**31 - 1),
    overhead=CONTAINER_AMOUNTS,
    resources=code(_pod_resources),
    resourceClaims=unique("name"),
    schedulingGates=unique("name"),
    topologySpreadConstraints=unique("topologyKey", "whenUnsatisfiable"),
)
constrain(
    "core.PodTemplateSpec", where(_has_template_spec, required("spec")), metadata=TEMPLATE_METADATA
)
constrain("core.Pod", required("spec"))
constrain("core.PodTemplate", required("template"))
constrain(
    "core.PodDNSConfig",
    nameservers=first(at_most(3), each(IP)),
    searches=first(
        at_most(32),
        before(26, at_most(6)),
        each(value(_search_domain, NAME)),
        before(33, each(value(lambda name: names.dns_subdomain(name.removesuffix(".")), NAME))),
        code(_search_length),
    ),
    options=each(required("name")),
)
constrain("core.HostAlias", required("ip"), ip=IP, hostnames=each(SUBDOMAIN))
constrain("core.PodReadinessGate", required("conditionType"), conditionType=QUALIFIED)
constrain("core.PodSchedulingGate", required("name"), name=QUALIFIED)
constrain(
    "core.PodResourceClaim",
    required("name"),
    one_of("resourceClaimName resourceClaimTemplateName"),
    name=DNS_LABEL,
    resourceClaimName=strict(SUBDOMAIN),
    resourceClaimTemplateName=strict(SUBDOMAIN),
)
