"""Resource quotas and limit ranges."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from kpreflight.findings import Finding, Label
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    RANGE,
    REQUIRED,
    Constraint,
    at_most,
    code,
    each,
    enum,
    first,
    mapping,
    refused,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import QUALIFIED, QUANTITY
from kpreflight.rules.api.resources import CONTAINER_RESOURCE, RESOURCE, is_extended, milli
from kpreflight.rules.api.tables import constrain, fields, forbidden, required, unless, when
from kpreflight.wording import closest, quoted

_COUNTED = (
    *("pods", "services", "replicationcontrollers", "resourcequotas", "secrets", "configmaps"),
    *("persistentvolumeclaims", "services.nodeports", "services.loadbalancers"),
)
_POD_COMPUTE = ("cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory")
_STANDARD = (
    *(*_COUNTED, *_POD_COMPUTE, "requests.storage", "ephemeral-storage"),
    *("requests.ephemeral-storage", "limits.ephemeral-storage"),
)
_POD_SCOPES = "Terminating NotTerminating BestEffort NotBestEffort CrossNamespacePodAffinity"
_SCOPE = enum(f"{_POD_SCOPES} PriorityClass VolumeAttributesClass")
# What a quota with one of these scopes may limit. The other scopes are for all of a pod's compute.
_SCOPED = {
    "BestEffort": ("pods",),
    "VolumeAttributesClass": ("persistentvolumeclaims", "requests.storage"),
}
_HUGE_PAGES = ("hugepages-", "requests.hugepages-")
# Each amount of a limit range must not exceed those after it.
_RISING = ("min", "defaultRequest", "default", "max")


def _resource_name(*standard: str) -> Constraint:
    def problem(name: str) -> str | None:
        if "/" in name or name in standard or name.startswith(_HUGE_PAGES):
            return names.qualified_name(name)
        meant = closest(name, standard)
        return f"is not a resource; did you mean '{meant}'?" if meant else "is not a resource"

    return value(problem, RESOURCE)


def _counts(hard: Node) -> Iterator[Finding]:
    for name, quantity in hard.items():
        if (name in _COUNTED or is_extended(name)) and milli(quantity) % 1000:
            yield refused(quantity, "must be a whole number", RESOURCE)


def _scopes(spec: Node) -> Iterator[Finding]:
    selected = [each["scopeName"] for each in spec.at("scopeSelector", "matchExpressions")]
    for scopes in (list(spec["scopes"]), selected):
        for scope in filter(lambda each: _SCOPE.holds(each.value), scopes):
            allowed = _SCOPED.get(scope.value, ("pods", *_POD_COMPUTE))
            for name in spec["hard"].mapping:
                is_standard = name in _STANDARD or name.startswith(_HUGE_PAGES)
                if is_standard and name not in allowed:
                    yield refused(scope, f"cannot limit {quoted(name)}", CONFLICT)
            if f"Not{scope.value}" in [each.value for each in scopes]:
                yield refused(scope, f"must not be used with 'Not{scope.value}'", CONFLICT)


def _limit_order(item: Node) -> Iterator[Finding]:
    for name in dict.fromkeys(name for field in _RISING for name in item[field].mapping):
        amounts = [each for field in _RISING if (each := item[field][name])]
        for low, high in pairwise(amounts):
            if milli(low) > milli(high):
                problem = f"must not be more than {high.path[-2]} {quoted(high.value)}"
                yield refused(low, problem, CONFLICT, related=[Label(high, "set here")])
        request, default = item["defaultRequest"][name], item["default"][name] or item["max"][name]
        is_exact = is_extended(name) or name.startswith("hugepages-")
        if is_exact and request and default and milli(request) < milli(default):
            yield refused(request, "must equal the default limit", RESOURCE)


def _ratios(ratios: Node) -> Iterator[Finding]:
    for name, ratio in ratios.items():
        low, high = (ratios.parent[field][name] for field in ("min", "max"))
        if milli(ratio) < 1000:
            yield refused(ratio, "must be at least 1", RANGE)
        elif low and high and milli(low) > 0 and milli(ratio) * milli(low) > 1000 * milli(high):
            yield refused(ratio, "must not be more than `max` divided by `min`", CONFLICT)


def _claim_limits(item: Node) -> Iterator[Finding]:
    if "storage" not in item["min"] and "storage" not in item["max"]:
        yield Finding(item, "`min` or `max` needs `storage`", rule=REQUIRED)


def _limited(keys: Constraint) -> Constraint:
    return fields(**dict.fromkeys((*_RISING, "maxLimitRequestRatio"), mapping(keys)))


constrain(
    "core.ResourceQuotaSpec",
    code(_scopes),
    also=(RESOURCE,),
    hard=first(mapping(_resource_name(*_STANDARD), QUANTITY), code(_counts)),
    scopes=each(_SCOPE),
)
constrain(
    "core.ScopedResourceSelectorRequirement",
    required("scopeName operator"),
    when("scopeName", _POD_SCOPES, fields(operator=enum("Exists"))),
    when("operator", "In NotIn", required("values")),
    when("operator", "Exists DoesNotExist", forbidden("values")),
    scopeName=_SCOPE,
    operator=enum("In NotIn Exists DoesNotExist"),
)
constrain("core.LimitRangeSpec", limits=unique("type"))
constrain(
    "core.LimitRangeItem",
    required("type"),
    when("type", "Pod Container", _limited(CONTAINER_RESOURCE)),
    unless("type", "Pod Container", _limited(_resource_name(*_STANDARD, "storage"))),
    when("type", "Pod", fields(default=at_most(0), defaultRequest=at_most(0))),
    when("type", "PersistentVolumeClaim", code(_claim_limits)),
    code(_limit_order),
    also=(RESOURCE,),
    type=first(
        where(lambda kind: "/" not in kind.raw, enum("Pod Container PersistentVolumeClaim")),
        QUALIFIED,
    ),
    maxLimitRequestRatio=code(_ratios),
)
