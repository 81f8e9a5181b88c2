"""Rollouts that are valid and guard nothing."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import INFO, WARNING, Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.rules.rollout._canary import (
    actions_of,
    blue_green_of,
    canary_of,
    first_weight,
    holds_a_canary,
    holds_the_preview,
    pods_for,
)
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.rules.rollout.spec import DEFAULT_DEADLINE
from kpreflight.rules.scaling import autoscalers_of, is_zero
from kpreflight.wording import counted


@rule("rollout/no-steps", WARNING, ROLLOUT)
def no_steps(rollout: Node) -> Iterator[Finding]:
    canary = canary_of(rollout)
    steps = canary["steps"]
    if type(canary.raw) is not dict or steps.value not in (None, []) or is_misplaced(steps):
        return
    # A rolling update that an analysis watches is a pattern of its own.
    if "analysis" not in canary or "trafficRouting" in canary:
        yield Finding(
            steps if steps else canary,
            "the canary has no steps, so a release takes all traffic as soon as its pods are ready",
            help="add `steps`: a small `setWeight`, then a `pause` or an `analysis`",
            on_key=True,
        )


@rule("rollout/ungated-weights", WARNING, ROLLOUT)
def ungated_weights(rollout: Node) -> Iterator[Finding]:
    canary = canary_of(rollout)
    steps = canary["steps"]
    if not first_weight(canary) or "analysis" in canary or holds_a_canary(canary):
        return
    # A step that is written wrongly may be the missing gate, and has a finding of its own.
    if all(map(actions_of, steps)) and not is_misplaced(canary["analysis"]):
        yield Finding(
            steps,
            "nothing pauses or analyses the canary before it takes all traffic",
            help="follow a `setWeight` below 100 with a `pause` or an `analysis` step",
            on_key=True,
        )


@rule("rollout/ungated-promotion", WARNING, ROLLOUT)
def ungated_promotion(rollout: Node) -> Iterator[Finding]:
    blue_green = blue_green_of(rollout)
    if not blue_green.mapping or holds_the_preview(blue_green):
        return
    gates = ("autoPromotionEnabled", "autoPromotionSeconds", "prePromotionAnalysis")
    if "postPromotionAnalysis" in blue_green or any(is_misplaced(blue_green[g]) for g in gates):
        return
    yield Finding(
        blue_green["autoPromotionEnabled"] or blue_green,
        "the new version takes all traffic as soon as its pods are ready, with no time to test it",
        help="set `autoPromotionEnabled: false`, `autoPromotionSeconds` or `prePromotionAnalysis`",
        on_key=True,
        # With no preview, the aim may be only to switch all pods at once.
        severity=WARNING if "previewService" in blue_green else INFO,
    )


@rule("rollout/never-aborts", WARNING, ROLLOUT)
def never_aborts(rollout: Node) -> Iterator[Finding]:
    spec = rollout["spec"]
    abort, deadline = spec["progressDeadlineAbort"], spec["progressDeadlineSeconds"]
    has_strategy = canary_of(rollout) or blue_green_of(rollout)
    if not has_strategy or abort.value not in (None, False) or is_misplaced(abort):
        return
    seconds = deadline.integer if deadline.known else None
    when = f"after {seconds or DEFAULT_DEADLINE} s" if deadline.known else "at its deadline"
    yield Finding(
        abort or deadline or spec["strategy"],
        f"if new pods cannot start, the Rollout turns Degraded {when} and never rolls back",
        help="set `spec.progressDeadlineAbort: true`; an analysis step is never reached",
        fix=Fix.unsafe("abort at the deadline", Edit.set(abort, True)),
        on_key=True,
    )


@cross_rule("rollout/coarse-weight", WARNING, ROLLOUT)
def coarse_weight(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    canary, replicas = canary_of(rollout.root), rollout.at("spec", "replicas")
    first = first_weight(canary)
    weight, count = first.integer if first else None, replicas.integer
    # Without `replicas`, an autoscaler that is not in the inputs may set the count.
    if not first or not weight or weight >= 100 or not count or count < 0:
        return
    if "trafficRouting" in canary or autoscalers_of(rollout, scope.cluster):
        return
    new, stable = pods_for(count, weight, not is_zero(canary["maxSurge"]))
    share = round(100 * new / (new + stable))
    if not new or (share >= 2 * weight and share - weight > 10):
        yield Finding(
            first,
            f"`setWeight: {weight}` really sends {share}% of the traffic to the canary:"
            f" {new} of {counted(new + stable, 'pod')}",
            related=[Label(replicas, "without `trafficRouting`, pods are the only measure")],
            help="add `trafficRouting`, or run more replicas",
        )


@rule("rollout/ignored-setting", WARNING, ROLLOUT)
def ignored_setting(rollout: Node) -> Iterator[Finding]:
    canary, blue_green = canary_of(rollout), blue_green_of(rollout)
    enabled, seconds = blue_green["autoPromotionEnabled"], blue_green["autoPromotionSeconds"]
    if enabled.value is False and seconds.integer:
        yield Finding(
            seconds,
            "`autoPromotionSeconds` is ignored, so the Rollout waits for a manual promotion",
            related=[Label(enabled, "automatic promotion is off")],
            help="remove one of the two",
        )
    start, count = canary.at("analysis", "startingStep"), len(canary["steps"])
    if count and (start.integer or 0) >= count:
        yield Finding(
            start,
            f"the analysis never runs: it starts at step {start.integer},"
            f" and the last step is {count - 1}",
            help="steps are counted from 0",
        )
    scale_down = rollout.at("spec", "workloadRef", "scaleDown")
    if scale_down.text not in (None, "never", "onsuccess", "progressively"):
        message = "`scaleDown` is ignored unless it is 'never', 'onsuccess' or 'progressively'"
        yield Finding(scale_down, message)
    pod = rollout.at("spec", "template", "spec")
    if "workloadRef" in rollout["spec"] and len(pod["containers"]):
        yield Finding(
            pod,
            "this pod spec is ignored, because `workloadRef` supplies the template",
            help="remove `template` or `workloadRef`",
            on_key=True,
        )
