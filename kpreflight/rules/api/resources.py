"""Requests and limits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import ERROR, Edit, Finding, Fix, Label
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.kube.pods import pod_of
from kpreflight.kube.quantity import UNIT, parse_quantity
from kpreflight.rules.api.constraints import (
    Constraint,
    code,
    first,
    mapping,
    minor_of,
    refused,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import DNS_LABEL, QUANTITY
from kpreflight.rules.api.tables import conflict, constrain, required
from kpreflight.rules.registry import rule

RESOURCE = "api/invalid-resource"
_COMPUTE = frozenset(("cpu", "memory", "ephemeral-storage"))


def is_extended(name: str) -> bool:
    """Whether it names a device or the like, which comes only in whole units."""
    return "/" in name and "kubernetes.io/" not in name and not name.startswith("requests.")


def _container_resource(name: str) -> str | None:
    if problem := names.qualified_name(name):
        return problem
    if "/" in name:
        is_valid = is_extended(name) or "kubernetes.io/" in name
        return None if is_valid else "must not start with 'requests.'"
    if name in _COMPUTE or name.startswith("hugepages-"):
        return None
    return "must be cpu, memory, ephemeral-storage, hugepages-SIZE or a name like 'example.com/gpu'"


def milli(quantity: Node) -> int:
    """Defaulting rounds resource amounts up to thousandths."""
    return -(-(quantity.quantity() or 0) // 10**6)


def _is_whole_pages(quantity: Node, name: str) -> bool:
    page, fraction = divmod(parse_quantity(name.removeprefix("hugepages-")) or 0, UNIT)
    rounded_up = -(-milli(quantity) // 1000)
    return page > 0 and not fraction and rounded_up % page == 0


def _units(amounts: Node) -> Iterator[Finding]:
    for name, quantity in amounts.items():
        if is_extended(name) and milli(quantity) % 1000:
            yield refused(quantity, "must be a whole number", RESOURCE)
        elif name.startswith("hugepages-") and not _is_whole_pages(quantity, name):
            yield refused(quantity, "must be a multiple of the page size", RESOURCE)


def _only_compute(amounts: dict[str, Any]) -> bool:
    return _COMPUTE.issuperset(amounts)


def _exact_amounts(resources: Node) -> Iterator[Finding]:
    """Devices and huge pages cannot be overcommitted."""
    requests, limits = resources["requests"], resources["limits"]
    for name, request in requests.items():
        limit = limits[name]
        if name.startswith("hugepages-") or is_extended(name):
            if not limit:
                fix = Fix.unsafe("add the limit", Edit.set(limit, request.value))
                yield refused(request, "needs a limit of the same amount", RESOURCE, fix=fix)
            elif milli(request) < milli(limit):
                related = [Label(limit, "limit set here")]
                yield refused(request, "must equal its limit", RESOURCE, related=related)
    used = {**requests.mapping, **limits.mapping}
    if any(name.startswith("hugepages-") for name in used) and not used.keys() & {"cpu", "memory"}:
        yield Finding(
            resources, "huge pages need `cpu` or `memory` too", rule=RESOURCE, on_key=True
        )


def _is_compute(resources: Node) -> bool:
    """Before 1.29, volume claims shared the type."""
    return minor_of(resources) >= 29 or isinstance(resources.path[-2], int)


def _claims(claims: Node) -> Iterator[Finding]:
    if claims.path[-3] == "spec":
        yield conflict(claims, "may be set only on containers")
        return
    known = [claim.get("name") for claim in pod_of(claims.up(2))["resourceClaims"]]
    for claim in claims:
        if claim.get("name") and claim.get("name") not in known:
            yield refused(claim["name"], "is not in the pod's `resourceClaims`", RESOURCE)


WHOLE_UNITS = Constraint(_only_compute, _units)
CONTAINER_RESOURCE = value(_container_resource, RESOURCE)
CONTAINER_AMOUNTS = first(mapping(CONTAINER_RESOURCE, QUANTITY), WHOLE_UNITS)
_AMOUNTS = where(lambda amounts: _is_compute(amounts.parent), CONTAINER_AMOUNTS)

constrain(
    "core.ResourceRequirements",
    where(
        _is_compute,
        Constraint(
            lambda raw: _only_compute({**raw.get("requests", {}), **raw.get("limits", {})}),
            _exact_amounts,
        ),
    ),
    also=(RESOURCE,),
    requests=_AMOUNTS,
    limits=_AMOUNTS,
    claims=first(unique("name", request=None), code(_claims)),
)
constrain("core.ResourceClaim", required("name"), request=DNS_LABEL)


def _above_their_limits(raw: dict[str, Any]) -> list[str]:
    limits = raw.get("limits", {})
    return [
        name
        for name, wanted in raw.get("requests", {}).items()
        if name in limits and (parse_quantity(wanted) or 0) > (parse_quantity(limits[name]) or 0)
    ]


@rule(
    "api/request-exceeds-limit",
    ERROR,
    "core.ResourceRequirements",
    unless=lambda raw: not _above_their_limits(raw),
)
def request_exceeds_limit(resources: Node) -> Iterator[Finding]:
    for name in _above_their_limits(resources.raw):
        request, limit = resources["requests"][name], resources["limits"][name]
        is_known = limit.known and request.known
        if is_known and milli(request) > milli(limit) >= 0 and _is_compute(resources):
            yield _exceeds(request, limit)


def _exceeds(request: Node, limit: Node) -> Finding:
    return Finding(
        request,
        f"{request.key} request '{request.value}' must not exceed its limit '{limit.value}'",
        related=[Label(limit, "limit set here")],
        help="lower the request or raise the limit",
        # Unsafe: only the author knows which of the two numbers is wrong.
        fix=Fix.unsafe(f"raise the limit to '{request.value}'", Edit.set(limit, request.value)),
    )
