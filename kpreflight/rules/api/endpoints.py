"""Endpoints and EndpointSlices."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.addresses import parse_ip
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    NAME,
    at_most,
    code,
    each,
    enum,
    first,
    refused,
    since,
    strict,
    unique,
    value,
)
from kpreflight.rules.api.formats import (
    DNS_LABEL,
    LABEL_VALUE,
    PORT,
    PROTOCOL,
    QUALIFIED,
    ROUTABLE_IP,
    SUBDOMAIN,
)
from kpreflight.rules.api.services import PORTS_ARE_NAMED
from kpreflight.rules.api.tables import any_of, constrain, fields, missing, required


def _addresses(addresses: Node) -> Iterator[Finding]:
    family = addresses.up(3).get("addressType")
    for address in addresses:
        if family == "FQDN":
            yield from _HOST.findings(address)
        elif family in ("IPv4", "IPv6"):
            parsed = parse_ip(address.value)
            if parsed and f"IPv{parsed.version}" != family:
                yield refused(address, f"is not an {family} address, as `addressType` says")
            else:
                yield from ROUTABLE_IP.findings(address)


def _host(name: str) -> str | None:
    labels = name.removesuffix(".").split(".")
    problem = next(filter(None, map(names.dns_label, labels)), None)
    return problem or (None if len(labels) > 1 else "must have at least two parts")


def _slice_port_names(ports: Node) -> Iterator[Finding]:
    for port in [port for port in ports if not port.get("name")][1:]:
        yield missing(port["name"], "is required in all ports but one")


_HOST = value(_host, NAME)
_HINTS = first(at_most(8), unique("name"))

constrain("core.EndpointSubset", any_of("addresses notReadyAddresses"), ports=PORTS_ARE_NAMED)
constrain(
    "core.EndpointAddress",
    required("ip"),
    ip=ROUTABLE_IP,
    hostname=DNS_LABEL,
    nodeName=strict(SUBDOMAIN),
)
constrain(
    "core.EndpointPort",
    required("port"),
    name=DNS_LABEL,
    port=PORT,
    protocol=PROTOCOL,
    appProtocol=strict(QUALIFIED),
)
constrain(
    "discovery.EndpointSlice",
    required("addressType"),
    addressType=enum("IPv4 IPv6 FQDN"),
    endpoints=at_most(1000),
    ports=first(unique("name"), code(_slice_port_names)),
)
constrain(
    "discovery.Endpoint",
    required("addresses"),
    addresses=first(at_most(100), code(_addresses)),
    hostname=strict(DNS_LABEL),
    nodeName=strict(SUBDOMAIN),
)
constrain(
    "discovery.EndpointPort",
    name=DNS_LABEL,
    protocol=strict(PROTOCOL),
    appProtocol=strict(QUALIFIED),
)
constrain(
    "discovery.EndpointHints",
    forZones=first(_HINTS, each(fields(name=LABEL_VALUE))),
    forNodes=since(34, first(_HINTS, each(fields(required("name"), name=SUBDOMAIN)))),
)
