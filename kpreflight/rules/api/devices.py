"""Claims and classes for dynamic resource allocation."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    INVALID,
    NAME,
    at_most,
    code,
    each,
    enum,
    first,
    refused,
    strict,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import DNS_LABEL, NOT_NEGATIVE, QUALIFIED, SUBDOMAIN
from kpreflight.rules.api.tables import any_of, constrain, forbidden, one_of, required, when
from kpreflight.rules.api.volumes import CLAIM_METADATA, CSI_DRIVER


def _request_references(claim: Node) -> Iterator[Finding]:
    known = []
    for request in claim["requests"]:
        name = request.get("name")
        known += [name, *(f"{name}/{sub.get('name')}" for sub in request["firstAvailable"])]
    for user in (*claim["constraints"], *claim["config"]):
        for reference in user["requests"]:
            if reference.value not in known:
                yield refused(reference, "is not a request of this claim")


def _attribute(name: str) -> str | None:
    if name.count("/") > 1:  # The server overlooks these.
        return None
    domain, _, identifier = name.partition("/")
    problem = names.dns_subdomain(domain.lower()) or names.c_identifier(identifier)
    if problem or len(identifier) > 32:
        return "must be a domain and an identifier, such as 'example.com/model'"
    return None


def _parameters(parameters: Node) -> Iterator[Finding]:
    if not isinstance(parameters.raw, dict):
        yield Finding(parameters, "`parameters` must be a mapping", rule=INVALID)


_FEW = at_most(32)
_REQUESTS = first(_FEW, unique())

constrain("resource.DeviceClassSpec", selectors=_FEW, config=_FEW, extendedResourceName=QUALIFIED)
constrain("resource.DeviceSelector", required("cel"), cel=required("expression"))
constrain("resource.DeviceClassConfiguration", required("opaque"))
constrain("resource.DeviceClaimConfiguration", required("opaque"), requests=_REQUESTS)
constrain(
    "resource.OpaqueDeviceConfiguration",
    required("driver parameters"),
    driver=CSI_DRIVER,
    parameters=code(_parameters),
)
constrain("resource.ResourceClaimTemplateSpec", metadata=CLAIM_METADATA)
constrain(
    "resource.DeviceClaim",
    code(_request_references),
    requests=first(_FEW, unique("name")),
    constraints=_FEW,
    config=_FEW,
)
constrain(
    "resource.DeviceConstraint",
    any_of("matchAttribute distinctAttribute"),
    requests=_REQUESTS,
    matchAttribute=strict(value(_attribute, NAME)),
)
constrain(
    "resource.DeviceRequest",
    required("name"),
    where(lambda request: request.resource.version != "v1beta1", one_of("exactly firstAvailable")),
    name=DNS_LABEL,
    firstAvailable=first(at_most(8), unique("name"), each(required("name"))),
)
constrain(
    "resource.ExactDeviceRequest resource.DeviceSubRequest",
    required("deviceClassName"),
    when("allocationMode", "All", forbidden("count", zero_ok=True)),
    name=DNS_LABEL,
    deviceClassName=SUBDOMAIN,
    allocationMode=enum("ExactCount All"),
    count=NOT_NEGATIVE,
    selectors=_FEW,
)
