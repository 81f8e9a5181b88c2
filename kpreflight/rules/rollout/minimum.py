"""The least that a team asks of every progressive release."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.rules.registry import rule
from kpreflight.rules.rollout import FLAGGER_CANARY
from kpreflight.rules.rollout._canary import (
    blue_green_of,
    canary_of,
    first_weight,
    full_weight,
    holds_a_canary,
    holds_the_preview,
)

_NO_GATE = "`canary-require-gate` asks for a pause or an analysis before full traffic"


def _too_heavy(where: Node, percent: float) -> Iterator[Finding]:
    most = where.resource.settings.canary_max_first_weight
    if most is not None and percent > most:
        message = f"the first step takes {percent:g}% of the traffic"
        yield Finding(
            where, f"{message}, and `canary-max-first-weight` allows {most}%", on_key=True
        )


@rule("rollout/minimum-canary", ERROR, ROLLOUT)
def argo_minimum(rollout: Node) -> Iterator[Finding]:
    canary, blue_green = canary_of(rollout), blue_green_of(rollout)
    first = first_weight(canary)
    percent = 100 * (first.integer or 0) / full_weight(canary) if first else 100
    if canary:
        yield from _too_heavy(first or canary, percent)
    if rollout.resource.settings.canary_require_gate:
        is_watched = "analysis" in canary and percent < 100
        if canary and not (is_watched or holds_a_canary(canary)):
            yield Finding(canary["steps"] or canary, _NO_GATE, on_key=True)
        if blue_green and not holds_the_preview(blue_green):
            yield Finding(blue_green, _NO_GATE, on_key=True)


@rule("rollout/minimum-canary", ERROR, FLAGGER_CANARY)
def flagger_minimum(canary: Node) -> Iterator[Finding]:
    analysis, skip = canary.at("spec", "analysis"), canary.at("spec", "skipAnalysis")
    first = analysis["stepWeight"] or analysis.at("stepWeights", 0)
    if skip.value is True:
        yield from _too_heavy(skip, 100)
        if canary.resource.settings.canary_require_gate:
            yield Finding(skip, _NO_GATE)
    elif not analysis.get("iterations"):
        yield from _too_heavy(first, first.integer or 0)
