"""Services."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import WARNING, Finding
from kpreflight.kube import names
from kpreflight.kube.addresses import parse_ip
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    NAME,
    Constraint,
    before,
    between,
    code,
    each,
    enum,
    first,
    minor_of,
    named,
    refused,
    repeats,
    strict,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import (
    CIDR,
    DNS_LABEL,
    IP,
    LABELS,
    PORT,
    PORT_OR_NAME,
    PROTOCOL,
    QUALIFIED,
    ROUTABLE_IP,
)
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    fields,
    forbidden,
    missing,
    required,
    unless,
    when,
)
from kpreflight.rules.registry import rule
from kpreflight.wording import quoted

_NODE_PORTS = range(30000, 32768)
_SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"


def _port_names(ports: Node) -> Iterator[Finding]:
    for port in ports:
        if not port.get("name"):
            yield missing(port["name"], "is required when there are several ports")


def _has_ports(spec: Node) -> Iterator[Finding]:
    if spec.get("clusterIP") != "None" and spec.get("type") != "ExternalName":
        yield missing(spec["ports"], "is required unless the Service is headless")


def _cluster_ips(ips: Node) -> Iterator[Finding]:
    spec, addresses = ips.parent, ips.value
    if addresses and addresses[0] != spec.get("clusterIP"):
        yield conflict(ips, "must start with the value of `clusterIP`", spec["clusterIP"])
    elif len(addresses) > 1 and len({":" in each for each in addresses}) < len(addresses):
        yield conflict(ips, "must have at most one address of each family")
    elif len(addresses) > 1 and "None" in addresses:
        yield conflict(ips, "must not have an address beside 'None'")


def _families(families: Node) -> Iterator[Finding]:
    spec = families.parent
    # A headless Service without a selector is dual-stack by default.
    is_manual = spec.get("clusterIP") == "None" and not spec.get("selector")
    policy = spec.get("ipFamilyPolicy", "RequireDualStack" if is_manual else "SingleStack")
    if len(families) > 1 and policy == "SingleStack":
        yield conflict(families, "must have one item unless `ipFamilyPolicy` asks for two")
    addresses = spec.get("clusterIPs") or [spec.get("clusterIP", "")]
    for family, text in zip(families, addresses, strict=False):
        if (address := parse_ip(text)) and family.value != f"IPv{address.version}":
            yield refused(family, f"is not the family of {quoted(text)}", CONFLICT)


def _external_policy(policy: Node) -> Iterator[Finding]:
    spec = policy.parent
    kind = spec.get("type") or "ClusterIP"
    has_external_ips = kind == "ClusterIP" and spec.get("externalIPs") and minor_of(spec) >= 29
    if kind in ("ClusterIP", "ExternalName") and not has_external_ips:
        yield conflict(policy, "is only for a Service that is reachable from outside", spec["type"])


def _source_range_annotation(service: Node) -> Iterator[Finding]:
    ranges, spec = service.at("metadata", "annotations", _SOURCE_RANGES), service["spec"]
    if spec.get("type") != "LoadBalancer":
        yield conflict(ranges, "must not be set unless `type` is 'LoadBalancer'")
    elif ranges.value.strip() and not spec.get("loadBalancerSourceRanges"):
        for each_range in ranges.value.split(","):
            yield from CIDR.findings(Node(each_range.strip(), ranges.path, ranges.resource))


def _has_node_ports(raw: dict[str, Any]) -> bool:
    return raw.get("type") in ("NodePort", "LoadBalancer")


def _shared_node_ports(ports: Node) -> Iterator[Finding]:
    """Two protocols may share a node port only if they share their port."""
    by_port = {(port.get("port"), port.get("nodePort")): port["nodePort"] for port in ports}
    places = [*by_port.values(), ports.parent["healthCheckNodePort"]]
    if _has_node_ports(ports.parent.raw):
        yield from repeats(((node.raw, node) for node in places if node.raw), "in the Service")


def _trimmed(inner: Constraint) -> Constraint:
    return where(lambda node: not inner.holds(node.raw.strip()), inner)


PORTS_ARE_NAMED = Constraint(
    lambda raw: len(raw) < 2 or all(port.get("name") for port in raw), _port_names
)
_CLUSTER_IP = where(lambda node: node.raw != "None", IP)
_TRAFFIC_POLICY = enum("Cluster Local")
_NOT_HEADLESS = fields(
    clusterIP=value(lambda ip: "is not allowed" if ip == "None" else None, CONFLICT)
)
_BALANCER_ONLY = "loadBalancerSourceRanges allocateLoadBalancerNodePorts loadBalancerClass"
_NO_HEALTH_PORT = forbidden("healthCheckNodePort", zero_ok=True)

constrain(
    "core.Service",
    required("spec"),
    Constraint(
        lambda raw: _SOURCE_RANGES not in raw.get("metadata", {}).get("annotations", ()),
        _source_range_annotation,
    ),
)
constrain(
    "core.ServiceSpec",
    Constraint(lambda raw: raw.get("ports"), _has_ports),
    when(
        "type",
        "ClusterIP",
        fields(ports=each(forbidden("nodePort", zero_ok=True))),
        default="ClusterIP",
    ),
    when("type", "NodePort LoadBalancer", _NOT_HEADLESS),
    when(
        "type",
        "ExternalName",
        fields(
            required("externalName"),
            forbidden("clusterIP clusterIPs ipFamilies ipFamilyPolicy"),
            externalName=value(lambda name: names.dns_subdomain(name.removesuffix(".")), NAME),
        ),
    ),
    unless("type", "LoadBalancer", first(forbidden(_BALANCER_ONLY), _NO_HEALTH_PORT)),
    when("type", "LoadBalancer", unless("externalTrafficPolicy", "Local", _NO_HEALTH_PORT)),
    type=enum("ClusterIP NodePort LoadBalancer ExternalName"),
    ports=first(
        PORTS_ARE_NAMED,
        unique("name"),
        unique("port", protocol="TCP"),
        unique("nodePort", protocol="TCP"),
        Constraint(lambda raw: not any("nodePort" in port for port in raw), _shared_node_ports),
    ),
    selector=LABELS,
    clusterIP=_CLUSTER_IP,
    clusterIPs=first(each(_CLUSTER_IP), code(_cluster_ips)),
    ipFamilies=first(each(enum("IPv4 IPv6")), unique(), code(_families)),
    ipFamilyPolicy=strict(enum("SingleStack PreferDualStack RequireDualStack")),
    externalIPs=each(ROUTABLE_IP),
    externalTrafficPolicy=first(_TRAFFIC_POLICY, code(_external_policy)),
    internalTrafficPolicy=strict(_TRAFFIC_POLICY),
    healthCheckNodePort=between(0, 65535),
    sessionAffinity=enum("None ClientIP"),
    sessionAffinityConfig=where(
        lambda config: config.parent.get("sessionAffinity") == "ClientIP",
        fields(clientIP=fields(timeoutSeconds=between(1, 86400))),
    ),
    loadBalancerSourceRanges=each(_trimmed(CIDR)),
    loadBalancerClass=strict(QUALIFIED),
    trafficDistribution=strict(
        first(enum("PreferClose PreferSameZone PreferSameNode"), before(34, enum("PreferClose")))
    ),
)
constrain(
    "core.ServicePort",
    required("port"),
    name=DNS_LABEL,
    port=PORT,
    targetPort=where(lambda port: port.raw, PORT_OR_NAME),
    protocol=PROTOCOL,
    appProtocol=strict(QUALIFIED),
)


@rule(
    "api/node-port-range", WARNING, "core.ServiceSpec", unless=lambda raw: not _has_node_ports(raw)
)
def node_port_range(spec: Node) -> Iterator[Finding]:
    """A dry run allocates no ports, so only a real create refuses these."""
    if _has_node_ports(spec.raw):
        for port in (*(entry["nodePort"] for entry in spec["ports"]), spec["healthCheckNodePort"]):
            if port.raw and port.raw not in _NODE_PORTS:
                yield Finding(
                    port,
                    f"{named(port)} {port.raw} is outside the default range, 30000 to 32767",
                    help="leave it out to have one assigned, unless the cluster has another range",
                )
