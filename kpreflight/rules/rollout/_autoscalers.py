"""Which autoscalers set a workload's replica count."""

from __future__ import annotations

from collections import defaultdict

from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, may_share_namespace

AUTOSCALERS = {
    "HorizontalPodAutoscaler": "autoscaling/HorizontalPodAutoscaler",
    "ScaledObject": "keda.sh/ScaledObject",
}


def autoscalers_of(workload: Resource, index: Index) -> list[Resource]:
    candidates = index.derived(_by_target).get((workload.kind, workload.name), ())
    return [each for each in candidates if may_share_namespace(each.namespace, workload.namespace)]


def _by_target(index: Index) -> dict[tuple[str, str], list[Resource]]:
    found = defaultdict(list)
    for autoscaler in index.of_kind(*AUTOSCALERS.values()):
        target = autoscaler.at("spec", "scaleTargetRef")
        found[str(target["kind"].raw or "Deployment"), str(target["name"].raw)].append(autoscaler)
    return found
