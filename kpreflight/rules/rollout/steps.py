"""What makes a canary's step invalid."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import wraps

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.duration import parse_duration
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.rules.registry import rule
from kpreflight.rules.rollout._canary import (
    ACTIONS,
    EXCLUSIVE_ACTIONS,
    ROUTE_ACTIONS,
    actions_of,
    canary_of,
    full_weight,
    pause_seconds,
    routers,
)
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.wording import listed, quoted

_ROUTERS_FOR = {
    "setHeaderRoute": ("istio", "alb", "apisix", "plugins"),
    "setMirrorRoute": ("istio", "plugins"),
    "weight": ("istio", "alb", "smi", "plugins"),
}

StepCheck = Callable[[Node, Node], Iterator[Finding]]


def step_rule(check: StepCheck) -> Callable[[Node], Iterator[Finding]]:
    @wraps(check)
    def each_step(rollout: Node) -> Iterator[Finding]:
        canary = canary_of(rollout)
        for step in canary["steps"]:
            if step.known:
                yield from check(step, canary)

    return rule("rollout/invalid-step", ERROR, ROLLOUT)(each_step)


@step_rule
def shape(step: Node, canary: Node) -> Iterator[Finding]:
    exclusive = [f"`{action}`" for action in EXCLUSIVE_ACTIONS if action in step]
    if len(exclusive) > 1:
        message = f"one step cannot have {listed(exclusive)}"
        yield Finding(step, message, help="start each with its own `- `")
    elif actions_of(step):
        return
    elif "pause" in step.mapping:
        fix = Fix.unsafe("pause until promoted", Edit.set(step["pause"], {}))
        yield Finding(
            step["pause"],
            "a `pause:` with no value is an empty step",
            help="write `pause: {}` to wait for a manual promotion, or indent its `duration`",
            fix=fix if len(step) == 1 else None,
            on_key=True,
        )
    elif step.raw is None or (type(step.raw) is dict and set(step.mapping) <= set(ACTIONS)):
        yield Finding(
            step, "the step is empty", help="give it a `setWeight`, `pause` or `analysis`"
        )


@step_rule
def values(step: Node, canary: Node) -> Iterator[Finding]:
    weight, most = step["setWeight"], full_weight(canary)
    if not 0 <= (weight.integer or 0) <= most:
        yield Finding(weight, f"`setWeight` must be between 0 and {most}, not {weight.integer}")
    pause = step.at("pause", "duration")
    if type(pause.raw) in (str, int) and ((seconds := pause_seconds(pause)) is None or seconds < 0):
        yield bad_duration(pause)
    duration = step.at("experiment", "duration")
    if duration.text and parse_duration(duration.text) is None:
        yield bad_duration(duration)
    for template in step.at("experiment", "templates"):
        if template["specRef"].text not in ("canary", "stable"):
            yield Finding(template["specRef"], "`specRef` must be 'canary' or 'stable'")


def bad_duration(duration: Node) -> Finding:
    fix = None
    if days := re.fullmatch(r"([0-9]{1,4})d", duration.text or ""):
        hours = f"{int(days[1]) * 24}h"
        fix = Fix.safe(f"write '{hours}'", Edit.set(duration, hours))
    message = f"{quoted(duration.raw)} is not a valid `{duration.key}`"
    return Finding(duration, message, help="write it with s, m or h, such as 90s or 24h", fix=fix)


@step_rule
def needs_router(step: Node, canary: Node) -> Iterator[Finding]:
    routing = canary["trafficRouting"]
    weights = [template["weight"] for template in step.at("experiment", "templates")]
    actions = [step[action] for action in ("setCanaryScale", *ROUTE_ACTIONS)]
    for feature in filter(None, actions + weights):
        able = _ROUTERS_FOR.get(str(feature.key))
        if not routing:
            if not is_misplaced(routing):
                yield Finding(feature, f"`{feature.key}` needs `trafficRouting`", on_key=True)
        elif able and routers(canary).isdisjoint(able):
            message = f"`{feature.key}` works only with {listed(able, 'or')}"
            yield Finding(feature, message, on_key=True)


@step_rule
def routes(step: Node, canary: Node) -> Iterator[Finding]:
    routing = canary["trafficRouting"]
    for route in filter(None, (step[action] for action in ROUTE_ACTIONS)):
        managed = [each["name"].text for each in routing["managedRoutes"]]
        if routing and route["name"].text not in managed:
            message = f"route {quoted(route['name'].text or '')} must be listed in `managedRoutes`"
            yield Finding(route["name"], message, help="add it under `trafficRouting`")
    matchers = [match["headerValue"] for match in step.at("setHeaderRoute", "match")]
    for matcher in matchers:
        if "alb" in routing and _forms(matcher) in (["regex"], ["prefix"]):
            yield Finding(matcher, "alb matches headers only by `exact`")
    for match in step.at("setMirrorRoute", "match"):
        matchers += filter(None, (match["method"], match["path"]))
    for matcher in matchers:
        if len(_forms(matcher)) != 1:
            message = f"`{matcher.key}` must have exactly one of `exact`, `regex` and `prefix`"
            yield Finding(matcher, message)


def _forms(matcher: Node) -> list[str]:
    return [form for form in ("exact", "regex", "prefix") if matcher.get(form, "") != ""]
