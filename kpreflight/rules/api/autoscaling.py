"""Horizontal pod autoscalers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import INFO, Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    INVALID,
    RANGE,
    REQUIRED,
    Constraint,
    between,
    enum,
    first,
    minor_of,
    refused,
    since,
    strict,
)
from kpreflight.rules.api.formats import (
    DNS_LABEL,
    NOT_EMPTY,
    PATH_SEGMENT,
    POSITIVE,
    POSITIVE_QUANTITY,
    QUANTITY,
)
from kpreflight.rules.api.resources import CONTAINER_RESOURCE, RESOURCE
from kpreflight.rules.api.tables import (
    GATE,
    any_of,
    conflict,
    constrain,
    fields,
    one_of,
    required,
    variants,
)

_SOURCES = {
    "Resource": "resource",
    "ContainerResource": "containerResource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}


def _bounds(spec: Node) -> Iterator[Finding]:
    low, high = spec["minReplicas"], spec["maxReplicas"]
    if 0 < (high.value or 0) < (low.value or 0):
        problem = f"({high.value}) must not be less than `minReplicas` ({low.value})"
        yield conflict(high, problem, low)


def _scale_to_zero(low: Node) -> Iterator[Finding]:
    types = [metric.get("type") for metric in low.parent["metrics"]]
    if low.raw < 0 or not {"Object", "External"}.intersection(types):
        problem = "must be at least 1, or 0 with an Object or External metric"
        yield refused(low, problem, RANGE)
    elif minor_of(low) < 37:
        message = "`minReplicas` 0 is refused unless the feature gate HPAScaleToZero is on"
        yield Finding(low, message, rule=GATE, severity=INFO)


def _has_group_and_version(raw: dict[str, Any]) -> bool:
    group, _, version = raw.get("apiVersion", "").partition("/")
    return bool(group and version) and "/" not in version


def _target_version(reference: Node) -> Iterator[Finding]:
    version = reference["apiVersion"]
    text = version.value or ""
    is_target = reference.key == "scaleTargetRef"
    has_group = bool(text.rpartition("/")[0])
    if text.count("/") > 1:
        yield refused(version, "must be a group and a version, such as 'apps/v1'")
    elif is_target and not has_group and reference.get("kind") != "ReplicationController":
        message = "`apiVersion` of the target must have a group, such as 'apps/v1'"
        yield Finding(version, message, rule=INVALID if text else REQUIRED)


def _resource_source(names: str) -> Constraint:
    return fields(required(names), target=one_of("averageUtilization averageValue"))


constrain("autoscaling.HorizontalPodAutoscaler", required("spec"))
constrain(
    "autoscaling.HorizontalPodAutoscalerSpec",
    required("scaleTargetRef maxReplicas"),
    Constraint(lambda raw: raw.get("minReplicas", 0) <= raw.get("maxReplicas", 0), _bounds),
    minReplicas=Constraint(POSITIVE.holds, _scale_to_zero),
    maxReplicas=POSITIVE,
    targetCPUUtilizationPercentage=POSITIVE,
)
constrain(
    "autoscaling.CrossVersionObjectReference",
    first(required("kind name"), since(34, Constraint(_has_group_and_version, _target_version))),
    kind=PATH_SEGMENT,
    name=PATH_SEGMENT,
)
constrain(
    "autoscaling.MetricSpec",
    required("type"),
    variants("type", **_SOURCES),
    also=(RESOURCE,),
    type=enum(" ".join(_SOURCES)),
    resource=_resource_source("name target"),
    containerResource=first(
        _resource_source("name container target"),
        fields(name=CONTAINER_RESOURCE, container=DNS_LABEL),
    ),
    pods=fields(required("metric target"), target=required("averageValue")),
    object=fields(required("describedObject metric target"), target=any_of("value averageValue")),
    external=fields(required("metric target"), target=one_of("value averageValue")),
)
constrain("autoscaling.MetricIdentifier", required("name"), name=PATH_SEGMENT)
constrain(
    "autoscaling.MetricTarget",
    required("type"),
    type=enum("Utilization Value AverageValue"),
    value=POSITIVE_QUANTITY,
    averageValue=POSITIVE_QUANTITY,
    averageUtilization=POSITIVE,
)
constrain(
    "autoscaling.HPAScalingRules",
    stabilizationWindowSeconds=between(0, 3600),
    selectPolicy=strict(enum("Max Min Disabled")),
    policies=NOT_EMPTY,
    tolerance=QUANTITY,
)
constrain(
    "autoscaling.HPAScalingPolicy",
    required("type value periodSeconds"),
    type=enum("Pods Percent"),
    value=POSITIVE,
    periodSeconds=between(1, 1800),
)
