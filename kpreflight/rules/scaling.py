"""Counts of pods, and the autoscalers that set them."""

from __future__ import annotations

import re
from collections import defaultdict

from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, may_share_namespace

AUTOSCALERS = {
    "HorizontalPodAutoscaler": "autoscaling/HorizontalPodAutoscaler",
    "ScaledObject": "keda.sh/ScaledObject",
}


def whole_number(node: Node) -> int | None:
    """An int-or-string that holds a number."""
    text = node.text
    return int(text) if text and re.fullmatch(r"[-+]?[0-9]{1,18}", text) else node.integer


def amount(node: Node) -> int | None:
    """The number in a field such as `maxSurge`, be it pods or per cent."""
    percentage = re.fullmatch(r"([0-9]{1,18})%", node.text or "")
    return int(percentage[1]) if percentage else whole_number(node)


def is_zero(node: Node) -> bool:
    return amount(node) == 0


def autoscalers_of(workload: Resource, index: Index) -> list[Resource]:
    candidates = index.derived(_by_target).get((workload.kind, workload.name), ())
    return [each for each in candidates if may_share_namespace(each.namespace, workload.namespace)]


def _by_target(index: Index) -> dict[tuple[str, str], list[Resource]]:
    found = defaultdict(list)
    for autoscaler in index.of_kind(*AUTOSCALERS.values()):
        target = autoscaler.at("spec", "scaleTargetRef")
        found[str(target["kind"].raw or "Deployment"), str(target["name"].raw)].append(autoscaler)
    return found
