"""The second phase: rules that compare objects."""

from __future__ import annotations

from functools import partial

from kpreflight.engine.pool import map_in_forks_only
from kpreflight.engine.running import run_in_scopes, run_on_cluster, subjects_of
from kpreflight.findings import Outcome
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Cluster, Index, World
from kpreflight.rules.registry import Rulebook

# Neighbours share their lookup tables and their memory pages, so they go to one worker.
_OBJECTS_IN_A_TASK = 256


def compare(world: World, rulebook: Rulebook) -> list[Outcome]:
    resources = [resource for unit in world.units for resource in unit.resources]
    starts = range(0, len(resources), _OBJECTS_IN_A_TASK)
    tasks = [
        partial(_compare_each, resources[at : at + _OBJECTS_IN_A_TASK], world) for at in starts
    ]
    clusters = [partial(_check_cluster, cluster) for cluster in world.clusters.values()]
    # The first tasks show whether workers will pay, and a long one should not come last.
    tasks[len(tasks) // 2 : len(tasks) // 2] = clusters
    known = [*resources, *(world.state.of_kind(*world.state.by_kind) if world.state else ())]
    results = map_in_forks_only(lambda task: task(rulebook), tasks, world.settings.jobs, known)
    return [outcome for outcomes in results for outcome in outcomes]


def _compare_each(objects: list[Resource], world: World, rulebook: Rulebook) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for resources in Index(objects).by_kind.values():
        if rules := rulebook.rules("cross", subjects_of(resources[0])):
            scopes = [world.scope(resource.unit) for resource in resources]
            for rule in rules:
                run_in_scopes(rule, resources, scopes, outcomes)
    return outcomes


def _check_cluster(cluster: Cluster, rulebook: Rulebook) -> list[Outcome]:
    outcomes: list[Outcome] = []
    triggers = {
        rule: resources[0]
        for resources in cluster.by_kind.values()
        for rule in rulebook.rules("cluster", subjects_of(resources[0]))
    }
    for rule, resource in triggers.items():
        run_on_cluster(rule, resource, outcomes, cluster)
    return outcomes
