"""The second phase: rules that compare objects."""

from __future__ import annotations

from kpreflight.engine.running import run_rule
from kpreflight.findings import Outcome
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World
from kpreflight.rules.registry import EVERY_OBJECT, Rulebook


def compare(world: World, rulebook: Rulebook) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for resources in world.by_kind.values():
        if rules := rulebook.rules("cross", _subjects(resources[0])):
            for resource in resources:
                scope = world.scope(resource.unit)
                for rule in rules:
                    run_rule(rule, resource, outcomes, resource, scope)
    for cluster in world.clusters.values():
        triggers = {
            rule: resources[0]
            for resources in cluster.by_kind.values()
            for rule in rulebook.rules("cluster", _subjects(resources[0]))
        }
        for rule, resource in triggers.items():
            run_rule(rule, resource, outcomes, cluster)
    return outcomes


def _subjects(resource: Resource) -> tuple[str, ...]:
    return (resource.gk,) if resource.is_companion else (EVERY_OBJECT, resource.gk)
