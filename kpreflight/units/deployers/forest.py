"""Follows deployers from the sources that nothing deploys, down to the last child."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import count

from kpreflight.findings import NotChecked
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.kube.world import may_share_namespace
from kpreflight.source.walk import ancestors
from kpreflight.units.building import Builder, Built, Task
from kpreflight.units.data import list_at, text_at
from kpreflight.units.deployers.checkouts import Checkouts
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.deployers.expansion import expand
from kpreflight.units.layout import (
    APPLICATION,
    APPLICATION_SET,
    DEPLOYERS,
    FLUX_KUSTOMIZATION,
    HELM_RELEASE,
    joined,
)
from kpreflight.units.sources import Opaque, Source
from kpreflight.units.survey import Survey
from kpreflight.units.workspace import Workspace

_DEEPEST, _MOST_SOURCES = 12, 2000
_PATH_FIELD = r"(?m)^[ -]+path: *[\"']?([\w.][\w./-]*)"
_ARGO_HOME = "Argo CD's own cluster"


class Forest:
    """`built` ends up with each object once: as its deployer applies it, if it has one."""

    def __init__(self, workspace: Workspace, survey: Survey, builder: Builder) -> None:
        self._workspace, self._survey, self._builder = workspace, survey, builder
        self._checkouts = Checkouts(workspace, survey.paths)
        self.built: list[Built] = []
        self._named: dict[tuple[str, str], list[Resource]] = defaultdict(list)
        self._followed: set[tuple[Source, str, str, str | None, str]] = set()
        self._argo_folders: dict[str, str] = {}  # Where each loose Application is, by name.
        self._claims: dict[str, set[Source]] = defaultdict(set)  # The seeds that deploy a file.

    def grow(self, pending: list[Deployment]) -> None:
        seeds = self._likely_seeds(pending)
        while pending:
            shallowest = min(each.source.root.count(os.sep) for each in pending)
            seeds = seeds or [d for d in pending if d.source.root.count(os.sep) == shallowest]
            self._grow(seeds)
            taken = {each.source for each in seeds}
            pending = [d for d in pending if d.source not in taken and not self.claims(d.source)]
            seeds = []
        self._prune()

    def claims(self, source: Source) -> bool:
        return self.deploys(source.head) and not source.is_requested

    def deploys(self, path: str) -> bool:
        return bool(self._claims.get(path))

    def _likely_seeds(self, pending: list[Deployment]) -> list[Deployment]:
        """A guess that saves renders: what some `path:` points at has a deployer."""
        pointers: dict[str, set[Source]] = defaultdict(set)
        for each in pending:
            for file in self._survey.deployer_files(each.source.inputs):
                for path in re.findall(_PATH_FIELD, self._workspace.text(file)):
                    pointers[joined(self._workspace.top, path)].add(each.source)

        def is_pointed_at(source: Source) -> bool:
            return any(pointers.get(up, set()) - {source} for up in ancestors(source.root))

        return [each for each in pending if not is_pointed_at(each.source)]

    def _grow(self, seeds: list[Deployment]) -> None:
        level = self._builder.build(list(map(Task.for_seed, seeds)))
        for each in level:
            if each.source.kind == "plain":
                each.unit.cluster = self._cluster_of_loose(each)
            elif any(resource.gk == FLUX_KUSTOMIZATION for resource in each.unit.resources):
                each.unit.cluster = _cluster_of(each.source.root)
        releases: list[tuple[Built, Resource]] = []
        for depth in count(1):
            self._record(level)
            tasks: list[Task] = []
            for parent in level:
                for resource in parent.unit.resources:
                    if resource.gk == HELM_RELEASE:
                        releases.append((parent, resource))
                    elif resource.gk in DEPLOYERS:
                        tasks += self._follow(parent, resource)
            # A release waits until every source and ConfigMap that it may name is known.
            if not tasks:
                tasks, releases = [task for pair in releases for task in self._follow(*pair)], []
            if not tasks:
                return
            if depth > _DEEPEST:
                tasks = [_cut_off(task, f"below {_DEEPEST} levels of deployers") for task in tasks]
            level = self._builder.build(tasks)

    def _cluster_of_loose(self, seed: Built) -> str:
        """Loose Applications share Argo CD's cluster, unless one name turns up in two folders."""
        folder, resources = seed.source.root, seed.unit.resources
        if not any(r.gk in DEPLOYERS or r.group.endswith("fluxcd.io") for r in resources):
            return LOOSE
        names = [r.name for r in resources if r.gk in (APPLICATION, APPLICATION_SET)]
        homes = {self._argo_folders.setdefault(name, folder) for name in names}
        is_argo_home = homes == {folder} and _cluster_of(folder) == folder
        return _ARGO_HOME if is_argo_home else _cluster_of(folder)

    def _record(self, level: list[Built]) -> None:
        self.built += level
        for each in level:
            for resource in each.unit.resources:
                self._named[resource.kind, resource.name].append(resource)
                if resource.kind == "ArtifactGenerator":
                    for artifact in list_at(resource.data, "spec", "artifacts"):
                        self._named["ExternalArtifact", text_at(artifact, "name")].append(resource)
            if each.unit.deployer:
                for path in each.source.inputs:
                    self._claims[path].add(each.task.seed)

    def _follow(self, parent: Built, deployer: Resource) -> Iterator[Task]:
        cluster, seed = parent.unit.cluster, parent.task.seed
        identity = seed, cluster, deployer.gk, deployer.namespace, deployer.name
        if identity not in self._followed:
            self._followed.add(identity)
            find = partial(self._find, cluster)
            deployments = expand(self._workspace, self._checkouts, deployer, find)
            for number, each in enumerate(deployments, 1):
                destination = f"{cluster} -> {each.destination}" if each.destination else cluster
                task = Task(each, destination, seed)
                if number > _MOST_SOURCES:
                    yield _cut_off(task, f"with more than {_MOST_SOURCES:,} sources")
                    return
                yield task

    def _find(self, cluster: str, kind: str, name: str, namespace: str | None) -> Resource | None:
        anywhere = self._named.get((kind, name), ())
        named = [r for r in anywhere if may_share_namespace(r.namespace, namespace)]
        near = [resource for resource in named if resource.unit.cluster == cluster]
        # Settings differ from cluster to cluster; the address of a source hardly does.
        return next(reversed(near or (named if kind != "ConfigMap" else [])), None)

    def _prune(self) -> None:
        """Drops the seeds that turned out to have a deployer, with all that grew from them."""
        seeds = list(dict.fromkeys(each.task.seed for each in self.built))
        dropped: set[Source] = set()
        for seed in reversed(seeds):
            if self.claims(seed) and self._claims[seed.head] - dropped - {seed}:
                dropped.add(seed)
        for claimants in self._claims.values():
            claimants.difference_update(dropped)
        self.built = [each for each in self.built if each.task.seed not in dropped]
        doubles = {b.unit for b in self.built if not b.unit.deployer and self.claims(b.task.seed)}
        self.built = [each for each in self.built if each.unit not in doubles]
        self._reattach(doubles)

    def _reattach(self, doubles: set[Unit]) -> None:
        """A seed that deploys itself is kept as deployed, so its deployers are found there."""
        kept = {each.unit for each in self.built}

        def twin(resource: Resource) -> Resource:
            named = self._named.get((resource.kind, resource.name), ())
            alike = (r for r in named if r.unit in kept and r.unit.cluster == resource.unit.cluster)
            return next(alike, resource) if resource.unit in doubles else resource

        for unit in kept:
            if unit.generator and unit.deployer:
                unit.generator = twin(unit.generator)
                unit.deployer.unit = unit.generator.unit
            elif unit.deployer:
                unit.deployer = twin(unit.deployer)


def _cluster_of(folder: str) -> str:
    """By convention all that lies in `clusters/NAME` is one cluster's."""
    home = re.match(r".*[/\\]clusters[/\\][^/\\]+", folder)
    return home[0] if home else folder


def _cut_off(task: Task, reason: str) -> Task:
    deployment = task.deployment
    note = NotChecked(reason, repr(deployment.generator or deployment.deployer), "deployer")
    opaque = Opaque(deployment.source.root, note)
    return task._replace(deployment=deployment._replace(source=opaque))
