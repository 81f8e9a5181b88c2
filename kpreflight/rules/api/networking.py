"""Ingresses and network policies."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding, Label
from kpreflight.kube import names
from kpreflight.kube.addresses import parse_cidr, parse_ip
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    NAME,
    REQUIRED,
    Constraint,
    at_most,
    code,
    each,
    enum,
    first,
    minor_of,
    refused,
    strict,
    value,
    where,
)
from kpreflight.rules.api.formats import (
    ABSOLUTE_PATH,
    CIDR,
    DNS_LABEL,
    DOMAIN_PREFIXED,
    PATH_SEGMENT,
    PORT,
    PORT_NAME,
    PORT_OR_NAME,
    PROTOCOL,
    SERVICE_NAME,
    SUBDOMAIN,
)
from kpreflight.rules.api.tables import (
    any_of,
    conflict,
    constrain,
    fields,
    forbidden,
    given,
    one_of,
    required,
    when,
)

_CLASS_ANNOTATION = "kubernetes.io/ingress.class"


def _not_an_address(host: str) -> str | None:
    is_address = not host.strip("0123456789.") and parse_ip(host)
    return "must be a DNS name, not an IP address" if is_address else None


def _plain_path(path: str) -> str | None:
    for part in ("//", "/./", "/../", "%2f", "%2F"):
        if part in path:
            return f"must not contain '{part}'"
    return "must not end with '/.' or '/..'" if path.endswith(("/.", "/..")) else None


def _class_annotation(name: Node) -> Iterator[Finding]:
    annotation = name.resource.at("metadata", "annotations", _CLASS_ANNOTATION)
    if annotation and (annotation.value != name.value or minor_of(name) < 27):
        yield conflict(
            name, f"must not be set beside the annotation '{_CLASS_ANNOTATION}'", annotation
        )


def _backend_port(port: Node) -> Iterator[Finding]:
    if port.get("name") and port.get("number"):
        yield conflict(port["number"], "must not be set together with `name`", port["name"])
    elif not port.get("name") and not port.get("number"):
        yield Finding(port, "`port` needs `name` or `number`", rule=REQUIRED, on_key=True)


def _end_port(end: Node) -> Iterator[Finding]:
    port = end.parent["port"]
    if not isinstance(port.value, int):
        yield conflict(end, "needs a `port` that is a number", port)
    elif end.raw < port.value:
        yield conflict(end, "must not be less than `port`", port)


def _exceptions(exceptions: Node) -> Iterator[Finding]:
    block = exceptions.parent["cidr"]
    outer = parse_cidr(block.value or "")
    for exception in exceptions:
        inner = parse_cidr(exception.value)
        if outer and inner and (inner[0] not in outer or inner.prefixlen <= outer.prefixlen):
            related = [Label(block, "the whole range")]
            yield refused(exception, "must be a smaller part of `cidr`", CONFLICT, related=related)


_HOST = value(names.wildcard_subdomain, NAME)
_REFERENCE = fields(
    required("kind name"), apiGroup=strict(SUBDOMAIN), kind=PATH_SEGMENT, name=PATH_SEGMENT
)

constrain("networking.Ingress networking.IngressClass", required("spec"))
constrain(
    "networking.IngressSpec",
    any_of("rules defaultBackend"),
    ingressClassName=strict(first(SUBDOMAIN, code(_class_annotation))),
)
constrain("networking.IngressRule", host=first(_HOST, value(_not_an_address, NAME)))
constrain("networking.IngressTLS", hosts=each(_HOST), secretName=SUBDOMAIN)
constrain("networking.HTTPIngressRuleValue", required("paths"))
constrain(
    "networking.HTTPIngressPath",
    required("pathType backend"),
    when("pathType", "Exact Prefix", fields(required("path"), path=value(_plain_path))),
    pathType=enum("Exact Prefix ImplementationSpecific"),
    path=ABSOLUTE_PATH,
)
constrain(
    "networking.IngressBackend",
    one_of("service resource"),
    resource=_REFERENCE,
)
constrain("networking.IngressServiceBackend", required("name port"), name=SERVICE_NAME)
constrain(
    "networking.ServiceBackendPort",
    Constraint(lambda raw: len(raw) == 1 and all(raw.values()), _backend_port),
    name=PORT_NAME,
    number=where(lambda number: number.raw, PORT),
)
constrain(
    "networking.IngressClassSpec",
    required("controller"),
    controller=first(DOMAIN_PREFIXED, at_most(250)),
)
constrain(
    "networking.IngressClassParametersReference",
    _REFERENCE,
    when("scope", "Namespace", required("namespace")),
    when("scope", "Cluster", forbidden("namespace"), default="Cluster"),
    scope=strict(enum("Cluster Namespace")),
    namespace=strict(DNS_LABEL),
)
constrain(
    "networking.NetworkPolicySpec", policyTypes=first(each(enum("Ingress Egress")), at_most(2))
)
constrain(
    "networking.NetworkPolicyPort",
    protocol=strict(PROTOCOL),
    port=strict(PORT_OR_NAME),
    endPort=first(PORT, code(_end_port)),
)
constrain(
    "networking.NetworkPolicyPeer",
    Constraint(bool, any_of("podSelector namespaceSelector ipBlock").explain),  # `{}` counts.
    given("ipBlock", forbidden("podSelector namespaceSelector")),
)
constrain(
    "networking.IPBlock",
    required("cidr"),
    fields(**{"except": first(each(CIDR), code(_exceptions))}),
    cidr=CIDR,
)
