"""What a Rollout's canary strategy will do."""

from __future__ import annotations

from kpreflight.kube.duration import parse_duration
from kpreflight.kube.node import Node
from kpreflight.rules.scaling import whole_number

EXCLUSIVE_ACTIONS = ("setWeight", "pause", "analysis", "experiment")
ROUTE_ACTIONS = ("setHeaderRoute", "setMirrorRoute")
ACTIONS = (*EXCLUSIVE_ACTIONS, "setCanaryScale", *ROUTE_ACTIONS, "plugin")
_ROUTERS = ("istio", "nginx", "alb", "smi", "ambassador", "appMesh", "traefik", "apisix")


def canary_of(rollout: Node) -> Node:
    return rollout.at("spec", "strategy", "canary")


def blue_green_of(rollout: Node) -> Node:
    return rollout.at("spec", "strategy", "blueGreen")


def routers(canary: Node) -> set[str]:
    routing = canary["trafficRouting"]
    named = {name for name in _ROUTERS if name in routing}
    return named | {"plugins"} if len(routing["plugins"]) else named


def actions_of(step: Node) -> list[str]:
    return [action for action in ACTIONS if action in step]


def full_weight(canary: Node) -> int:
    return canary.at("trafficRouting", "maxTrafficWeight").integer or 100


def pause_seconds(duration: Node) -> float | None:
    seconds = whole_number(duration)
    return parse_duration(duration.text or "") if seconds is None else seconds


def first_weight(canary: Node) -> Node | None:
    """The first `setWeight` that sends traffic to the new version."""
    weights = (step["setWeight"] for step in canary["steps"])
    return next((weight for weight in weights if (weight.integer or 0) > 0), None)


def holds_a_canary(canary: Node) -> bool:
    """Whether some step waits or measures while the new version runs without all the traffic."""
    weight, is_running = 0, False
    for step in canary["steps"]:
        if "setWeight" in step:
            weight = step["setWeight"].integer or 0
        is_running = is_running or weight > 0 or "setCanaryScale" in step
        pauses = "pause" in step and pause_seconds(step.at("pause", "duration")) != 0
        # An experiment starts pods of its own, and a plugin may do anything.
        is_own_gate = "experiment" in step or "plugin" in step
        holds = is_own_gate or (is_running and (pauses or "analysis" in step))
        if holds and weight < full_weight(canary):
            return True
    return False


def holds_the_preview(blue_green: Node) -> bool:
    return (
        blue_green["autoPromotionEnabled"].value not in (None, True)
        or blue_green["autoPromotionSeconds"].value not in (None, 0)
        or "prePromotionAnalysis" in blue_green
    )


def pods_for(replicas: int, weight: int, may_surge: bool) -> tuple[int, int]:
    """The canary and stable pods that stand for a weight of 1 to 99 when nothing routes."""
    fewer, more = replicas * weight // 100, -(-replicas * weight // 100)
    may_be_empty = replicas == 1 and not may_surge
    options = []
    for total in (replicas, replicas + 1) if may_surge else (replicas,):
        if more < total or may_be_empty:
            options.append((more, total))
        if total * weight % 100 != 50 and (fewer or may_be_empty):
            options.append((fewer, total))
    canary, total = min(
        options, key=lambda pods: abs(pods[0] * 100 / pods[1] - weight), default=(0, replicas)
    )
    return canary, total - canary
