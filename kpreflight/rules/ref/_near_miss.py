"""Evidence that a selector which matches nothing was meant for something in the unit."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kpreflight.findings import Edit, Field, Finding, Fix, Label
from kpreflight.kube.absence import may_be_generated
from kpreflight.kube.likeness import MOST_CANDIDATES, is_typo, is_variant
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.reference_sites import SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pod_index, pods_behind, pods_of, service_facts
from kpreflight.kube.world import Scope
from kpreflight.wording import quoted

# Programs put such labels on their own pods as they run.
_SET_AT_RUN_TIME = r"role|active|leader|master|primary|ready|status|state|sealed|initialized"


class Labelled(NamedTuple):
    labels: Mapping[str, str]
    where: Field


def missed_pods(
    where: Field, selector: Mapping[str, str], scope: Scope, effect: str
) -> Iterator[Finding]:
    owner = where.resource
    if owner.namespace is not None:
        for workload, _ in scope.derived(pod_index).matching(selector, None)[:1]:
            if owner.gk != SERVICE or workload not in scope.derived(_served):
                message = (
                    f"the pods that match are in namespace '{workload.namespace}', so {effect}"
                )
                related = [Label(Field(workload, ("metadata", "namespace")), "they are here")]
                yield Finding(
                    where, message, related=related, help="a selector stays in its namespace"
                )
                return
    workloads = scope.derived(_by_namespace).get(owner.namespace, [])
    served = scope.derived(_served) if owner.gk == SERVICE else set()
    candidates = [
        Labelled(pods.labels, Field(workload, (*pods.path, "metadata", "labels")))
        for workload in (workloads if len(workloads) <= MOST_CANDIDATES else ())
        if workload.name == owner.name or workload not in served
        for pods in pods_of(workload)
        if pods.labels
    ]
    yield from near_miss(where, selector, candidates, scope, f"matches no pod, so {effect}")


def near_miss(
    where: Field,
    selector: Mapping[str, str],
    candidates: Sequence[Labelled],
    scope: Scope,
    effect: str,
) -> Iterator[Finding]:
    owner = where.resource
    # An operator's pods often sit beside its own, with labels that are much alike.
    slips_only = may_be_generated(scope, owner.namespace)
    for labels, labels_at in sorted(candidates, key=lambda c: c.where.resource.name != owner.name):
        wrong = [key for key, value in selector.items() if labels.get(key) != value]
        key, other = wrong[0], labels_at.resource
        wanted, actual = selector[key], labels.get(key)
        twin = next((k for k, v in labels.items() if v == wanted and k not in selector), None)
        is_slip = len(wrong) == 1 and (
            is_typo(wanted, actual) if actual else bool(twin and is_typo(key, twin))
        )
        is_meant = _is_meant(owner, selector, wrong, other, labels) or (
            len(candidates) == 1 and key in labels and _serves_its_ports(owner, other, scope)
        )
        if not is_slip and (slips_only or not is_meant):
            continue
        node = owner.at(*where.path, key)
        subject = "it has" if other.kind == "Service" else "its pods have"
        if actual is not None:
            advice = f"{subject} '{actual}'"
            fix: Fix | None = Fix.unsafe(f"use '{actual}'", Edit.set(node, actual))
        elif twin:
            advice = f"{subject} that value under `{twin}`"
            fix = Fix.unsafe(f"select on `{twin}`", Edit.rename(node, twin))
        else:
            advice, fix = f"{subject} no label `{key}`", None
        yield Finding(
            node,
            f"the selector {key}={quoted(wanted)} {effect}",
            related=[
                Label(Field(other, (*labels_at.path, twin or key)), f"closest match: {other!r}")
            ],
            help=advice,
            fix=fix,
        )
        return


def _is_meant(
    owner: Resource,
    selector: Mapping[str, str],
    wrong: list[str],
    other: Resource,
    labels: Mapping[str, str],
) -> bool:
    if all(key not in labels and re.search(_SET_AT_RUN_TIME, key) for key in wrong):
        return False
    own_labels = other.at("metadata", "labels").raw or {}
    if owner.name == other.name or selector.items() <= own_labels.items():
        return True
    if len(wrong) > 1:
        return False
    wanted, actual = selector[wrong[0]], labels.get(wrong[0])
    is_related = is_variant(owner.name, other.name)
    if actual is None:
        return (
            wanted in labels.values() or wanted == other.name or (is_related and len(selector) > 1)
        )
    return is_related or is_variant(wanted, actual) or wanted == other.name


def _serves_its_ports(service: Resource, workload: Resource, scope: Scope) -> bool:
    """The unit's only workload declares every port that the Service sends to."""
    if service.gk != SERVICE or len(scope.of_kind(*POD_HOLDERS)) != 1:
        return False
    declared = {each for pods in pods_of(workload) for port in pods.ports or () for each in port}
    targets = {target or port for _, port, target in service_facts(service).ports or ()}
    return bool(targets) and targets <= declared


def _served(scope: Scope) -> set[Resource]:
    services = scope.of_kind(SERVICE)
    return {workload for each in services for workload, _ in pods_behind(each, scope) or ()}


def _by_namespace(scope: Scope) -> dict[str | None, list[Resource]]:
    spaces: dict[str | None, list[Resource]] = {}
    for workload in scope.of_kind(*POD_HOLDERS):
        spaces.setdefault(workload.namespace, []).append(workload)
    return spaces
