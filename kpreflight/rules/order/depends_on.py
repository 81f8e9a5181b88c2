"""Flux `dependsOn` entries that are never satisfied."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.likeness import is_typo, is_variant
from kpreflight.kube.producers import is_external
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Cluster, Index, Scope, World, may_share_namespace
from kpreflight.order.flux import Dependency, dependencies
from kpreflight.order.install import Install, Moment
from kpreflight.order.timeline import Timeline
from kpreflight.rules.deployers import has_unseen_manifests
from kpreflight.rules.registry import cluster_rule, cross_rule
from kpreflight.units.layout import FLUX_KUSTOMIZATION, HELM_RELEASE
from kpreflight.wording import quoted

_KINDS = (FLUX_KUSTOMIZATION, HELM_RELEASE)
_NAME = ("metadata", "name")
# With more, likeness of names is chance.
_MOST_CANDIDATES = 500


@cross_rule("order/depends-on-missing", ERROR, _KINDS)
def depends_on_missing(deployer: Resource, scope: Scope) -> Iterator[Finding]:
    world = scope.world
    for dependency in dependencies(deployer):
        name, namespace = dependency.name, dependency.namespace
        # Another cluster's object counts too: a bootstrap script may join the two.
        indexes = [world, *([world.state] if world.state else [])]
        found = [r for index in indexes for r in index.named(deployer.gk, name)]
        if any(may_share_namespace(r.namespace, namespace) for r in found):
            continue
        is_unknown = deployer.holds_unknown(dependency.node.path[:-1])
        if is_unknown or is_external(scope.settings, deployer.gk, name, namespace):
            continue
        if name != "flux-system" and (finding := _missing(deployer, dependency, scope)):
            yield finding


def _missing(deployer: Resource, dependency: Dependency, scope: Scope) -> Finding | None:
    node, name, namespace = dependency
    cluster, gk = scope.cluster, deployer.gk
    target = f"{deployer.kind} {quoted(f'{namespace}/{name}' if namespace else name)}"
    claim = f"{deployer} waits for ever for {target}, which does not exist"
    is_whole = scope.world.derived(_is_whole)
    severity = ERROR if is_whole else WARNING

    def clued(clue: str, meant: Resource, edit: Edit | None = None) -> Finding:
        fix = Fix.unsafe(f"use {quoted(edit.value)}", edit) if edit else None
        related = [Label(Field(meant, _NAME), "this exists")]
        return Finding(node, f"{claim}; {clue}", related=related, fix=fix, severity=severity)

    for other in cluster.named(gk, name):
        if other is not deployer:
            edit = Edit.set(node.parent["namespace"], other.namespace)
            return clued(f"there is one in namespace {quoted(other.namespace)}", other, edit)
    other_kind = HELM_RELEASE if gk == FLUX_KUSTOMIZATION else FLUX_KUSTOMIZATION
    for other in cluster.named(other_kind, name):
        return clued(f"`dependsOn` cannot name a {other.kind}", other)
    beside = cluster.derived(_by_namespace).get((gk, namespace), [])
    siblings = [each for each in beside[:_MOST_CANDIDATES] if each is not deployer]
    for other in siblings:
        if is_typo(name, other.name):
            return clued(f"did you mean {quoted(other.name)}?", other, Edit.set(node, other.name))
    if not is_whole or not (siblings or deployer.unit.deployer):
        return None
    alike = next((r.name for r in siblings if is_variant(name, r.name)), None)
    advice = "remove the entry, or list it under `external` if another repository defines it"
    return Finding(
        node,
        f"{deployer} waits for {target}, which is not in the checked files",
        help=f"did you mean {quoted(alike)}?" if alike else advice,
        severity=WARNING,
    )


def _by_namespace(index: Index) -> dict[tuple[str, str | None], list[Resource]]:
    grouped: dict[tuple[str, str | None], list[Resource]] = {}
    for resource in index.of_kind(*_KINDS):
        grouped.setdefault((resource.gk, resource.namespace), []).append(resource)
    return grouped


def _is_whole(world: World) -> bool:
    """Whether every Flux object is in sight: charts seldom hold any, other sources may."""
    is_blurred = any(r.is_unknown(_NAME) for r in world.of_kind(*_KINDS))
    generators = world.of_kind("fluxcd.controlplane.io/ResourceSet")
    return not (has_unseen_manifests(world) or is_blurred or generators)


@cluster_rule("order/depends-on-cycle", ERROR, _KINDS)
def depends_on_cycle(cluster: Cluster) -> Iterator[Finding]:
    for cycle in cluster.world.derived(_cycles):
        (waiter, dependency), *others = cycle.items()
        if waiter.deployer and waiter.deployer.unit.cluster == cluster.key:
            chain = " -> ".join(quoted(each.name) for each in cycle.values())
            last = [*cycle.values()][-1].name
            closing = "" if last == waiter.deployer.name else ", which waits until it is ready"
            yield Finding(
                dependency.node,
                f"{waiter} can never start: it depends on {chain}{closing}",
                help="remove one of these `dependsOn` entries"
                + (", or the parent's `wait`" if closing else ""),
                related=[Label(each.node, "and this") for _, each in others],
            )


def _cycles(world: World) -> list[dict[Install, Dependency]]:
    """Each cycle's `dependsOn` entries. A parent that waits for its child closes one too."""
    timeline = world.derived(Timeline)
    entries: dict[tuple[Moment, Moment], tuple[Install, Dependency]] = {
        (waiter.start, target.end): (waiter, dependency)
        for waiter, targets in timeline.prerequisites.items()
        for target, dependency in targets.items()
        if dependency
    }
    graph: dict[Moment, list[Moment]] = {}
    pending = [start for start, _ in entries]
    while pending:
        if (moment := pending.pop()) not in graph:
            graph[moment] = list(moment.earlier)
            pending += moment.earlier
    cycles = []
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            edges = [edge for edge in pairwise(error.args[1][::-1]) if edge in entries]
            for start, end in edges:
                graph[start] = [moment for moment in graph[start] if moment is not end]
            first = min(range(len(edges)), key=lambda i: repr(entries[edges[i]][0]))
            cycles.append(dict(entries[edge] for edge in edges[first:] + edges[:first]))
        else:
            return cycles
