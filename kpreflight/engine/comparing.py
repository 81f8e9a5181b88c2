"""The second phase: rules that compare objects."""

from __future__ import annotations

from kpreflight.engine.running import run_rule
from kpreflight.findings import Outcome
from kpreflight.kube.world import World
from kpreflight.rules.registry import EVERY_OBJECT, Rulebook


def compare(world: World, rulebook: Rulebook) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for gk, resources in world.by_kind.items():
        if rules := rulebook.rules("cross", (EVERY_OBJECT, gk)):
            for resource in resources:
                scope = world.scope(resource.unit)
                for rule in rules:
                    run_rule(rule, resource, outcomes, resource, scope)
    for cluster in world.clusters.values():
        triggers = {
            rule: resources[0]
            for gk, resources in cluster.by_kind.items()
            for rule in rulebook.rules("cluster", (EVERY_OBJECT, gk))
        }
        for rule, resource in triggers.items():
            run_rule(rule, resource, outcomes, cluster)
    return outcomes
