"""The pipeline: paths, units, objects, rules, findings."""

from __future__ import annotations

import os
from collections.abc import Sequence

from kpreflight.engine.comparing import compare
from kpreflight.engine.concluding import Analysis, conclude
from kpreflight.engine.custom_resources import check_custom_resources
from kpreflight.engine.image_facts import gather_image_facts
from kpreflight.engine.loader import Loader
from kpreflight.engine.results import Report
from kpreflight.errors import UsageError
from kpreflight.findings import ERROR, Field, Outcome, findings_in
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import World
from kpreflight.settings import Settings
from kpreflight.source.files import Files, display_path
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Text
from kpreflight.units.assemble import assemble
from kpreflight.units.assembly import Assembly
from kpreflight.units.stream import Stream


def run(paths: Sequence[str], settings: Settings, files: Files | None = None) -> Report:
    analysis = analyse(paths, Loader(settings, files or Files()))
    if findings_in(analysis.outcomes) and not any(map(os.path.isdir, paths)):
        from kpreflight.engine.causes import show_what_was_caused

        show_what_was_caused(analysis, lambda before: analyse(paths, Loader(settings, before)))
    return conclude(analysis)


def survey(paths: Sequence[str], loader: Loader) -> tuple[World, Assembly]:
    """Find, render and read the objects, and run the rules that need only one of them."""
    assembly = assemble(paths, loader.settings, loader.files, loader.load)
    _mark_incomplete(assembly)
    return World(assembly.units, loader.settings, _cluster_state(loader)), assembly


def analyse(paths: Sequence[str], loader: Loader) -> Analysis:
    world, assembly = survey(paths, loader)
    outcomes = [*assembly.outcomes, *(o for each in assembly.loaded for o in each.outcomes)]
    verdicts = check_custom_resources(world, loader.files, outcomes)
    _mark_refused(verdicts)
    outcomes += verdicts
    outcomes += gather_image_facts(world, loader.files)
    outcomes += compare(world, loader.objects.rulebook)
    if loader.settings.custom_rules:
        from kpreflight.engine.team_rules import run_team_rules

        outcomes += run_team_rules(world, loader.files)
    if findings_in(outcomes):
        from kpreflight.units.excuses import excused

        outcomes = excused(outcomes)
    return Analysis(world, assembly, outcomes, loader.files, paths)


def _mark_incomplete(assembly: Assembly) -> None:
    """A document that cannot be read may be the very object that its neighbours refer to."""
    broken = [each for each in assembly.loaded if any(p.refused for p in each.problems)]
    folders = {os.path.dirname(each.stream.path) for each in broken}
    streams = {each.stream for each in broken}
    for unit in assembly.units if broken else ():
        is_beside = unit.kind == "plain" and unit.root in folders
        if is_beside or any(resource.stream in streams for resource in unit.resources):
            unit.complete = False


def _mark_refused(verdicts: list[Outcome]) -> None:
    """A value that failed its schema is reported once, and is unknown to later rules."""
    refused: dict[Resource, list[FieldPath]] = {}
    for verdict in findings_in(verdicts):
        where = verdict.where
        if verdict.severity == ERROR and isinstance(where, Field) and where.path:
            refused.setdefault(where.resource, []).append(where.path)
    for resource, paths in refused.items():
        resource.mark_unknown(paths)


def _cluster_state(loader: Loader) -> Unit | None:
    paths = loader.settings.cluster_state
    if not paths:
        return None
    state = Unit("state", os.path.dirname(paths[0]), cluster="cluster state")
    for loaded in loader.load([Stream(path, strict=True) for path in paths]):
        # A dump that was read in part would make objects look absent.
        if problem := next((p for p in loaded.problems if p.refused), None):
            path = loaded.stream.path
            text = loader.files.read(path) if problem.start else ""
            line, _ = Text(path, text).position(problem.start)
            raise UsageError(f"cluster state {display_path(path)}:{line}: {problem.message}")
        state.add(loaded.resources)
    return state
