"""Deployments and the other controllers that keep pods running."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.selectors import matches
from kpreflight.rules.api.constraints import (
    CONFLICT,
    RANGE,
    REQUIRED,
    Constraint,
    code,
    each,
    enum,
    first,
    refused,
    since,
    value,
    where,
)
from kpreflight.rules.api.formats import (
    COUNT_OR_PERCENT,
    COUNT_OR_SHARE,
    DNS_LABEL,
    NOT_NEGATIVE,
    amount,
)
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    fields,
    forbidden,
    missing,
    required,
    when,
)
from kpreflight.wording import quoted

SELECTOR = "api/selector-mismatch"
RESTART = "api/restart-policy"


def selector_mismatch(spec: Node) -> Iterator[Finding]:
    selector, labels = spec["selector"], spec.at("template", "metadata", "labels")
    # A ReplicationController's selector is a plain map.
    plain = spec.resource.kind == "ReplicationController"
    wanted = selector if plain else selector["matchLabels"]
    if "template" not in spec:
        return
    for key, label in wanted.items():
        own = labels[key]
        if label.value != own.value:
            has = f"have {quoted(own.value)}" if own else "lack this label"
            yield Finding(
                label,
                f"the selector wants {quoted(f'{key}: {label.value}')}, but the pods {has}",
                related=[Label(own if own else labels, "the labels of the pod template")],
                # The selector cannot change once it is applied, so the labels give way.
                fix=Fix.unsafe("give the pods this label", Edit.set(own, label.value)),
                rule=SELECTOR,
            )
    for expression in () if plain else selector["matchExpressions"]:
        is_valid = expression.get("operator") in ("In", "NotIn", "Exists", "DoesNotExist")
        if is_valid and not matches({"matchExpressions": [expression.value]}, labels.mapping):
            related = [Label(labels, "the labels of the pod template")]
            message = "the selector's expression does not match the pods' labels"
            yield Finding(expression, message, related=related, rule=SELECTOR)


def _selects_own_pods(raw: dict[str, Any]) -> bool:
    labels = raw.get("template", {}).get("metadata", {}).get("labels", {})
    return matches(raw.get("selector", {}), labels)


def _selects_all(selector: Node) -> Iterator[Finding]:
    if not any(selector.value.values()):
        message = "`selector` needs a label in `matchLabels`, or `matchExpressions`"
        yield Finding(selector, message, rule=REQUIRED, on_key=True)


def _restarts_always(policy: Node) -> Iterator[Finding]:
    if policy.raw in ("OnFailure", "Never"):
        advice = "use a Job for pods that run to completion"
        fix = Fix.unsafe("write 'Always'", Edit.set(policy, "Always"))
        yield refused(policy, "must be 'Always' in this workload", RESTART, help=advice, fix=fix)


def _makes_progress(rolling: Node) -> Iterator[Finding]:
    is_daemon_set = rolling.resource.kind == "DaemonSet"
    # A Deployment's defaults are 25%, but all that matters is that they are not 0.
    unavailable = amount(rolling.get("maxUnavailable", 1))
    surge = amount(rolling.get("maxSurge", 0 if is_daemon_set else 1))
    if unavailable == surge == 0:
        yield conflict(rolling["maxUnavailable"], "must not be 0 when `maxSurge` is 0")
    elif is_daemon_set and (surge or 0) > 0 and (unavailable or 0) > 0:
        yield conflict(rolling["maxSurge"], "needs `maxUnavailable: 0` in a DaemonSet")


def _deadline(spec: Node) -> Iterator[Finding]:
    deadline, ready = spec.get("progressDeadlineSeconds", 600), spec.get("minReadySeconds", 0)
    if 0 <= deadline <= ready:
        place = spec["progressDeadlineSeconds"] or spec["minReadySeconds"]
        message = (
            f"`progressDeadlineSeconds` ({deadline}) must be more than `minReadySeconds` ({ready})"
        )
        yield Finding(place, message, rule=CONFLICT)


def _has_selector(spec: Node) -> Iterator[Finding]:
    """A ReplicationController's selector defaults to the labels of its pods."""
    if not spec.get("selector") and not spec.at("template", "metadata", "labels").value:
        yield missing(spec["selector"])


_TEMPLATE = fields(
    spec=fields(
        forbidden("activeDeadlineSeconds"),
        restartPolicy=Constraint("Always".__eq__, _restarts_always),
    )
)
_CONTROLLER = (required("selector template"), Constraint(_selects_own_pods, selector_mismatch))
_CELLS = {
    "selector": Constraint(lambda raw: any(raw.values()), _selects_all),
    "template": _TEMPLATE,
    "minReadySeconds": NOT_NEGATIVE,
}
_ALSO = (SELECTOR, RESTART)
# The name is also that of a volume.
_CLAIM_NAME = fields(required("metadata"), metadata=fields(required("name"), name=DNS_LABEL))
_RETENTION = enum("Retain Delete")

constrain(
    "apps.Deployment apps.StatefulSet apps.DaemonSet apps.ReplicaSet core.ReplicationController",
    required("spec"),
)
constrain(
    "apps.DeploymentSpec",
    *_CONTROLLER,
    Constraint(
        lambda raw: raw.get("progressDeadlineSeconds", 600) > raw.get("minReadySeconds", 0),
        _deadline,
    ),
    also=_ALSO,
    **_CELLS,
    replicas=NOT_NEGATIVE,
    revisionHistoryLimit=NOT_NEGATIVE,
    progressDeadlineSeconds=NOT_NEGATIVE,
)
constrain(
    "apps.DeploymentStrategy",
    when("type", "Recreate", forbidden("rollingUpdate")),
    type=enum("RollingUpdate Recreate"),
    rollingUpdate=fields(
        code(_makes_progress), maxUnavailable=COUNT_OR_SHARE, maxSurge=COUNT_OR_PERCENT
    ),
)
constrain("apps.ReplicaSetSpec", *_CONTROLLER, also=_ALSO, **_CELLS, replicas=NOT_NEGATIVE)
constrain(
    "apps.DaemonSetSpec", *_CONTROLLER, also=_ALSO, **_CELLS, revisionHistoryLimit=NOT_NEGATIVE
)
constrain(
    "apps.DaemonSetUpdateStrategy",
    type=enum("RollingUpdate OnDelete"),
    rollingUpdate=where(
        lambda rolling: rolling.parent.get("type") != "OnDelete",
        fields(code(_makes_progress), maxUnavailable=COUNT_OR_SHARE, maxSurge=COUNT_OR_SHARE),
    ),
)
constrain(
    "apps.StatefulSetSpec",
    *_CONTROLLER,
    also=_ALSO,
    **_CELLS,
    replicas=NOT_NEGATIVE,
    serviceName=since(33, DNS_LABEL),
    volumeClaimTemplates=each(_CLAIM_NAME),
    podManagementPolicy=enum("OrderedReady Parallel"),
    ordinals=fields(start=NOT_NEGATIVE),
    persistentVolumeClaimRetentionPolicy=fields(whenDeleted=_RETENTION, whenScaled=_RETENTION),
)
constrain(
    "apps.StatefulSetUpdateStrategy",
    when("type", "OnDelete", forbidden("rollingUpdate")),
    type=enum("RollingUpdate OnDelete"),
)
constrain(
    "apps.RollingUpdateStatefulSetStrategy",
    partition=NOT_NEGATIVE,
    maxUnavailable=first(
        COUNT_OR_SHARE, value(lambda count: "must not be 0" if amount(count) == 0 else None, RANGE)
    ),
)
constrain(
    "core.ReplicationControllerSpec",
    first(required("template"), code(_has_selector), code(selector_mismatch)),
    also=_ALSO,
    template=_TEMPLATE,
    replicas=NOT_NEGATIVE,
    minReadySeconds=NOT_NEGATIVE,
)
