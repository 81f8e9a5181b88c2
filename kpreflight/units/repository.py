"""Assembles a tree that holds kustomizations, charts or deployers."""

from __future__ import annotations

import os

from kpreflight.findings import Finding, Label, NotChecked, Outcome
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.source.texts import Excerpt
from kpreflight.units.assembly import Assembly
from kpreflight.units.building import Builder, Built, Task
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.deployers.forest import Forest
from kpreflight.units.excuses import excuse_absent_fields, excuse_blanks
from kpreflight.units.failures import BUILD_FAILED, MISSING_RENDERER, with_each_renderer_once
from kpreflight.units.kustomize.source import KustomizeSource
from kpreflight.units.layout import is_within
from kpreflight.units.plain import (
    broken_neighbours,
    excuse_forms,
    folder_units,
    neighbours,
    plain_streams,
)
from kpreflight.units.request import Request
from kpreflight.units.sources import Source
from kpreflight.units.strays import Strays
from kpreflight.units.stream import Load, Loaded
from kpreflight.units.survey import Survey
from kpreflight.units.workspace import Workspace


def assemble_tree(request: Request, top: str, load: Load) -> Assembly:
    return _Tree(request, top, load).assemble()


class _Tree:
    def __init__(self, request: Request, top: str, load: Load) -> None:
        self._request, self._load = request, load
        is_repository = request.is_in_repository
        self._workspace = workspace = Workspace(top, request.settings, request.files, is_repository)
        self._named = frozenset(request.found)
        # A named file has its context even in a folder that Git ignores.
        others = () if request.is_whole else (*request.below(top), *request.builds_above())
        self._survey = Survey(workspace, {**dict.fromkeys(others), **request.found})
        self._builder = Builder(workspace, load)
        self._forest = Forest(workspace, self._survey, self._builder)

    def assemble(self) -> Assembly:
        seeds = self._survey.deploying()
        self._forest.grow([self._alone(each) for each in seeds])
        rest, unused = self._undeployed({each.source for each in seeds})
        everything = self._forest.built + self._builder.build(list(map(Task.for_seed, rest)))
        loose_seeds = list(filter(_is_loose, everything))
        built = [each for each in everything if not _is_loose(each)]
        for each in built:
            _excuse_unfinished(each, self._request)
        loose, strays, units = self._loose(loose_seeds)
        affected = self._affected(built)
        clusters = {each.unit.cluster for each in affected} | {unit.cluster for unit in units}
        units += [each.unit for each in built if each.unit.cluster in clusters]
        loaded = [each for each in loose if each.stream.path in self._named]
        loaded += broken_neighbours(e for e in loose if e.stream.path not in self._named)
        loaded += [result for each in affected for result in each.loaded]
        outcomes: list[Outcome] = [*self._request.passed_over(), *unused, *strays]
        for each in affected:
            self._relate_failures(each)
            outcomes += each.outcomes
        outcomes, found = list(with_each_renderer_once(outcomes)), list(self._request.found)
        return Assembly(units, loaded, outcomes, len(found), self._shown(affected), found)

    def _shown(self, affected: list[Built]) -> frozenset[str]:
        read = set[str]().union(*(b.source.inputs for b in affected if self._is_asked_for(b)))
        return self._named.union(p for p in read - self._named if not self._request.is_excluded(p))

    def _alone(self, deployment: Deployment) -> Deployment:
        """Flux may substitute in a source that we cannot link to it."""
        return deployment._replace(variables=self._survey.has_variables)

    def _undeployed(self, seeds: set[Source]) -> tuple[list[Deployment], list[NotChecked]]:
        """The roots that hold no deployer and have none, and the components that nothing uses."""
        survey, forest = self._survey, self._forest
        roots = [d for d in survey.roots if d.source not in seeds and not forest.claims(d.source)]
        covered = set[str]().union(*(each.source.inputs for each in survey.roots))
        unused = []
        for each in survey.kustomizations:
            if each.file in covered or each.makes_a_bundle or forest.deploys(each.file):
                continue
            if not each.is_component:
                roots.append(Deployment(KustomizeSource(each, is_partial=True)))
                covered |= roots[-1].source.inputs
            elif not self._named.isdisjoint(each.own_files):
                own = each.without_patches()
                if own.links:
                    roots.append(Deployment(KustomizeSource(own, is_partial=True)))
                if each.data.keys() - own.data.keys():
                    reason = "with patches that nothing uses"
                    unused.append(NotChecked(reason, each.folder, "component"))
        wanted = [self._alone(d) for d in roots if not self._named.isdisjoint(d.source.inputs)]
        if self._request.named_folders:
            return wanted, unused
        return [self._narrowed(each) for each in wanted], unused

    def _narrowed(self, deployment: Deployment) -> Deployment:
        source = deployment.source
        if isinstance(source, KustomizeSource):
            return deployment._replace(source=source.narrowed(self._named))
        return deployment

    def _loose(self, seeds: list[Built]) -> tuple[list[Loaded], list[NotChecked], list[Unit]]:
        """The files that no source takes in: as read, the patches among them, and their units."""
        request, survey = self._request, self._survey
        loaded = [result for each in seeds for result in each.loaded]
        clusters = {b.unit.root: b.unit.cluster for b in seeds if b.unit.cluster != LOOSE}
        near, partial = ([], set()) if request.is_from_editor else neighbours(request)
        wanted = self._named.union(near)
        done = {result.stream.path for result in loaded}
        paths = [
            path
            for path in survey.plain
            if (path in wanted or request.is_from_editor or os.path.dirname(path) in clusters)
            and not (path in done or self._forest.deploys(path))
        ]
        streams = plain_streams(paths, request.settings)
        for stream in streams:
            stream.variables |= survey.has_variables
        loaded += self._load(streams)
        strays = Strays(self._workspace, survey.kustomizations)
        unlisted = [each for each in loaded if each.stream.path not in done]
        patches = {each.stream.path for each in unlisted if strays.is_patch(each)}
        for result in unlisted:
            if strays.shares_a_folder(result):  # Its kustomization might fill them in.
                excuse_absent_fields(result)
                partial.add(os.path.dirname(result.stream.path))  # The rest is in the build.
        loaded = [each for each in loaded if each.stream.path not in patches]
        excuse_forms(request, loaded)
        units = folder_units(loaded, request.files)
        for root, unit in units.items():
            unit.cluster, unit.complete = clusters.get(root, unit.cluster), root not in partial
        for each in self._forest.built:
            if each.unit.generator and each.unit.deployer:  # The generator may have a new unit.
                each.unit.deployer.unit = each.unit.generator.unit
        reason = "that no kustomization lists"
        notes = [NotChecked(reason, path, "patch file") for path in patches & self._named]
        return loaded, notes, list(units.values())

    def _affected(self, built: list[Built]) -> list[Built]:
        """The units that read a named file, or whose deployer is written in one."""
        if self._request.is_whole:
            return built
        holders = [self._workspace.text(p) for p in self._survey.deployer_files(self._named)]

        def is_affected(each: Built) -> bool:
            deployer = each.unit.generator or each.unit.deployer
            is_written_there = deployer and any(deployer.name in text for text in holders)
            return bool(is_written_there) or not self._named.isdisjoint(each.source.inputs)

        return list(filter(is_affected, built))

    def _is_asked_for(self, built: Built) -> bool:
        """Naming a folder asks for all about the builds in it, wherever their bases are."""
        return any(is_within(built.unit.root, folder) for folder in self._request.named_folders)

    def _relate_failures(self, built: Built) -> None:
        """A failed build leaves a named file unchecked, so it is shown wherever its cause is."""
        named = self._named & built.source.inputs
        if not named or self._is_asked_for(built):
            return
        for each in built.outcomes:
            if isinstance(each, Finding) and each.rule in (BUILD_FAILED, MISSING_RENDERER):
                assert isinstance(each.where, Excerpt)
                if each.where.path not in self._named:
                    each.related = [Label(Excerpt(min(named)), "so this file is not checked")]


def _is_loose(built: Built) -> bool:
    return built.source.kind == "plain" and not built.unit.deployer


def _excuse_unfinished(built: Built, request: Request) -> None:
    """For a build that nothing here deploys, so that a pipeline may yet change its output."""
    source = built.source
    if built.unit.deployer or not isinstance(source, KustomizeSource):
        return
    is_form = request.is_in_repository and source.inputs.isdisjoint(request.named_files)
    for result in built.loaded:
        if source.kustomization.is_component:
            excuse_absent_fields(result)
        # Nobody overlooks a variable in an object's name, so the build is piped through envsubst.
        if is_form or any("${" in resource.name for resource in result.resources):
            result.stream.is_form = True
            excuse_blanks(result)
