"""The second phase: rules that compare objects."""

from __future__ import annotations

from kpreflight.engine.running import run_in_scopes, run_on_cluster, subjects_of
from kpreflight.findings import Outcome
from kpreflight.kube.world import World
from kpreflight.rules.registry import Rulebook


def compare(world: World, rulebook: Rulebook) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for resources in world.by_kind.values():
        if rules := rulebook.rules("cross", subjects_of(resources[0])):
            scopes = [world.scope(resource.unit) for resource in resources]
            for rule in rules:
                run_in_scopes(rule, resources, scopes, outcomes)
    for cluster in world.clusters.values():
        triggers = {
            rule: resources[0]
            for resources in cluster.by_kind.values()
            for rule in rulebook.rules("cluster", subjects_of(resources[0]))
        }
        for rule, resource in triggers.items():
            run_on_cluster(rule, resource, outcomes, cluster)
    return outcomes
