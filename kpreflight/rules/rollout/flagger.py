"""A Flagger Canary by itself."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from kpreflight.findings import ERROR, WARNING, Edit, Finding, Fix, Label
from kpreflight.kube.duration import parse_duration
from kpreflight.kube.node import Node
from kpreflight.rules.registry import rule
from kpreflight.rules.rollout import FLAGGER_CANARY
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.wording import closest, quoted

_BUILT_IN_METRICS = ("request-success-rate", "request-duration")
_TARGET_KINDS = ("Deployment", "DaemonSet", "Service")
_NEEDED_BY_PROVIDER = {
    "nginx": ("ingressRef",),
    "skipper": ("ingressRef",),
    "apisix": ("routeRef",),
    "gatewayapi": ("service", "gatewayRefs"),
}


@rule("rollout/flagger-invalid", ERROR, FLAGGER_CANARY)
def invalid_canary(canary: Node) -> Iterator[Finding]:
    spec = canary["spec"]
    target, provider = spec["targetRef"], (spec["provider"].text or "").partition(":")[0]
    for needed in (target, spec["analysis"]):
        if not needed and not is_misplaced(needed) and "canaryAnalysis" not in spec:
            yield Finding(needed, f"a Canary needs `{needed.key}`")
    if target["kind"].text not in (None, *_TARGET_KINDS):
        yield Finding(target["kind"], "Flagger steers only a Deployment, a DaemonSet or a Service")
    path = _NEEDED_BY_PROVIDER.get(provider)
    if path and not spec.at(*path).value and not is_misplaced(spec.at(*path)):
        yield Finding(spec["provider"], f"provider {quoted(provider)} needs `{'.'.join(path)}`")
    is_knative = (target["apiVersion"].text or "").startswith("serving.knative.dev/")
    if target and is_knative != (provider == "knative"):
        message = "a Knative Service and `provider: knative` go only with each other"
        yield Finding(spec["provider"] or target["apiVersion"], message)
    elif is_knative and "autoscalerRef" in spec:
        yield Finding(spec["autoscalerRef"], "a Knative Service scales itself", on_key=True)
    affinity = spec.at("analysis", "sessionAffinity")
    if affinity["cookieName"] and affinity["cookieName"].text == affinity["primaryCookieName"].text:
        yield Finding(affinity["primaryCookieName"], "the two cookies must have different names")


@rule("rollout/flagger-metric", ERROR, FLAGGER_CANARY)
def metrics(canary: Node) -> Iterator[Finding]:
    for metric in canary.at("spec", "analysis", "metrics"):
        name, limits = metric["name"], metric["thresholdRange"]
        has_source = name.text in _BUILT_IN_METRICS or "templateRef" in metric or "query" in metric
        if name.text and not has_source and not is_misplaced(metric["templateRef"]):
            meant = closest(name.text, _BUILT_IN_METRICS)
            yield Finding(
                name,
                f"metric {quoted(name.text)} is not built in and has no `templateRef`,"
                " so every release is rolled back",
                help="use request-success-rate or request-duration, or name a MetricTemplate",
                fix=Fix.unsafe(f"use '{meant}'", Edit.set(name, meant)) if meant else None,
            )
        least, most = _number(limits["min"]), _number(limits["max"])
        if least is not None and most is not None and least > most:
            yield Finding(limits["min"], "`min` is above `max`, so no value passes")
        elif name.text == "request-success-rate" and "templateRef" not in metric:
            yield from _success_rate(metric, least)


def _number(node: Node) -> float | None:
    return node.value if type(node.raw) in (int, float) else None


def _success_rate(metric: Node, least: float | None) -> Iterator[Finding]:
    limit = metric.at("thresholdRange", "min")
    if least is not None and least > 100:
        yield Finding(limit, "a success rate is at most 100, so no value passes")
    elif least is not None and 0 < least < 1:
        message = f"the success rate is in per cent, so this passes {least}% of requests succeeding"
        yield Finding(limit, message, help="write 99 for 99%", severity=WARNING)
    elif _lacks_a_minimum(metric):
        message = "the success rate has no `thresholdRange.min`, so failing requests pass"
        yield Finding(limit.parent or metric["name"], message, severity=WARNING)


def _lacks_a_minimum(metric: Node) -> bool:
    limits = metric["thresholdRange"]
    has_one = "min" in limits if limits else "threshold" in metric  # The older field.
    return not (has_one or is_misplaced(limits["min"]) or is_misplaced(limits))


@rule("rollout/flagger-steps", WARNING, FLAGGER_CANARY)
def steps(canary: Node) -> Iterator[Finding]:
    spec = canary["spec"]
    analysis = spec["analysis"]
    if type(analysis.raw) is not dict or spec["skipAnalysis"].value is True:
        return
    interval = analysis["interval"]
    if interval.text and parse_duration(interval.text) is None:
        yield Finding(interval, f"{quoted(interval.text)} is no duration, so Flagger uses 60s")
    if analysis.get("iterations"):
        for unused in filter(None, (analysis["stepWeight"], analysis["stepWeights"])):
            message = f"`{unused.key}` is ignored, because `iterations` replaces the steps"
            yield Finding(unused, message, related=[Label(analysis["iterations"], "set here")])
    else:
        yield from _weights(analysis, spec["provider"].text)


def _weights(analysis: Node, provider: str | None) -> Iterator[Finding]:
    step, listed, most = analysis["stepWeight"], analysis["stepWeights"], analysis["maxWeight"]
    if not (step.value or listed.value):
        drivers = (step, listed, analysis["iterations"])
        if provider != "kubernetes" and not any(map(is_misplaced, drivers)):
            message = (
                "the canary never advances: it has no `stepWeight`, `stepWeights` or `iterations`"
            )
            # The controller's default provider may be `kubernetes`, which sets `iterations`.
            yield Finding(analysis, message, on_key=True, severity=ERROR if provider else WARNING)
        return
    if provider == "kubernetes":
        message = "provider 'kubernetes' cannot split traffic, so the weights are ignored"
        yield Finding(step or listed, message, help="use `iterations`, or a mesh or an ingress")
    elif step.value and listed.value:
        yield Finding(listed, "with `stepWeight` set, only the last of `stepWeights` counts")
    elif (step.integer or 0) >= 100:
        yield Finding(step, "the first step sends all traffic to the canary")
    elif 0 < (most.integer or 0) < (step.integer or 0):
        yield Finding(step, f"the first step already exceeds `maxWeight` ({most.integer})")
    if (most.integer or 0) > 100 and not listed:
        yield Finding(
            most, "no weight exceeds 100, so the canary is never promoted", severity=ERROR
        )
    for before, weight in pairwise(listed):
        if weight.integer is not None and weight.integer <= (before.integer or 0):
            yield Finding(weight, f"`stepWeights` must rise, and this follows {before.integer}")
