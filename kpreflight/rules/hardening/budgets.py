"""Disruption budgets that allow no disruption."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil

from kpreflight.findings import WARNING, Finding, Label
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import selected_pods
from kpreflight.kube.world import Scope
from kpreflight.rules.hardening import BUDGET
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.scaling import amount, autoscalers_of, is_zero
from kpreflight.wording import counted

_EFFECT = "so no pod can be evicted, and a node's drain hangs"
_SCALED_KINDS = ("Deployment", "StatefulSet", "ReplicaSet", "Rollout")


@cross_rule("hardening/blocking-pdb", WARNING, BUDGET)
def blocking_budget(budget: Resource, scope: Scope) -> Iterator[Finding]:
    most, least = budget.at("spec", "maxUnavailable"), budget.at("spec", "minAvailable")
    if is_zero(most):
        yield Finding(most, f"`maxUnavailable` is 0, {_EFFECT}", help="allow at least 1")
    elif least.text == "100%":
        yield Finding(least, f"`minAvailable` is 100%, {_EFFECT}", help="use `maxUnavailable: 1`")
    elif (wanted := amount(least)) and (counts := _replica_counts(budget, scope)):
        total = sum(count for count, _ in counts)
        needed = ceil(total * wanted / 100) if least.text else wanted
        if 0 < total <= needed:
            yield Finding(
                least,
                f"the budget needs all of {counted(total, 'pod')} available, {_EFFECT}",
                related=[label for _, label in counts],
                help="use `maxUnavailable: 1`, or run more replicas",
            )


def _replica_counts(budget: Resource, scope: Scope) -> list[tuple[int, Label]]:
    """The fewest pods of each selected workload; empty if any count is not known."""
    selector = budget.at("spec", "selector")
    if len(selector["matchExpressions"]) or not len(selector["matchLabels"]):
        return []
    counts = []
    labels = selector["matchLabels"].mapping
    for workload, _ in selected_pods(scope, labels, budget.namespace) or ():
        if workload.kind not in _SCALED_KINDS:
            return []
        replicas = workload.at("spec", "replicas")
        for autoscaler in autoscalers_of(workload, scope.cluster):
            spec = autoscaler.root["spec"]
            replicas = spec["minReplicas"] or spec["minReplicaCount"]
        count = 1 if replicas.integer is None else replicas.integer
        counts.append((count, Label(replicas, f"{counted(count, 'replica')} of {workload}")))
    return counts
