"""The process that runs whole analyses, so that typing never waits for one."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from kpreflight.engine.concluding import Analysis, conclude
from kpreflight.engine.fixing import fix
from kpreflight.engine.results import Diagnostic, Gap, Place, Related, Report
from kpreflight.engine.run import analyse
from kpreflight.errors import UsageError
from kpreflight.images.facts import ImageFacts
from kpreflight.lsp.custom_kinds import CustomKinds, VersionedKind
from kpreflight.lsp.navigation import Navigator, Spot
from kpreflight.lsp.offers import Offer, Surroundings, Wanted
from kpreflight.lsp.own_findings import Context, Role
from kpreflight.lsp.projects import settings_of
from kpreflight.lsp.remembering import RememberingLoader
from kpreflight.lsp.stdio import claim_stdio
from kpreflight.settings import Settings
from kpreflight.source.files import Files
from kpreflight.units.failures import BUILD_FAILED, MISSING_RENDERER

NOT_CHECKED = "this file was not checked"
_WORTH_A_COLLECTION = 20_000  # New objects.


class Verdict(NamedTuple):
    """All that the server needs to know of one open file."""

    findings: list[Diagnostic]
    context: Context
    not_checked: list[Gap]


class Analyst:
    """The server calls these methods through `AnalystProcess`. All is kept by project."""

    def __init__(self) -> None:
        self._loaders: dict[str, RememberingLoader] = {}
        self._latest: dict[str, Analysis] = {}
        # A half-typed base fails its render, just when completion wants the unit's names.
        self._rendered: dict[str, Analysis] = {}

    def judge(self, project: str, paths: list[str], unsaved: Mapping[str, str]) -> list[Verdict]:
        """What `kpreflight check`, run in the project's folder, says of these files."""
        self._latest.pop(project, None)
        analysis = self._latest[project] = analyse(paths, self._loader(project, unsaved))
        if not _has_lost_a_unit(self._rendered.setdefault(project, analysis), analysis):
            self._rendered[project] = analysis
        report, custom = conclude(analysis), CustomKinds(analysis)
        verdicts = []
        for path in paths:
            schemas = pickle.dumps(custom.named_in(path, unsaved[path]))
            context = Context(analysis.world.settings, _role(path, analysis), schemas)
            verdicts.append(Verdict(list(_shown_in(path, report)), context, report.not_checked))
        return verdicts

    def keep_only(self, projects: Collection[str]) -> None:
        for kept in (self._loaders, self._latest, self._rendered):
            for project in kept.keys() - projects:
                del kept[project]

    def fixed(self, project: str, path: str, unsaved: Mapping[str, str]) -> str | None:
        """The file's text after all of its safe fixes; None if it has none."""

        def check(paths: Sequence[str], _: Settings, files: Files) -> Report:
            report = conclude(analyse(paths, self._loader(project, files.overlay)))
            return report._replace(findings=[d for d in report.findings if _edits_only(d, path)])

        settings = settings_of(project)
        change = fix([path], settings, Files(unsaved), unsafe=False, check=check).changes.get(path)
        return change.after if change else None

    def definitions(self, project: str, spot: Spot) -> list[Place]:
        return Navigator(_of(project, self._latest)).definitions(spot)

    def references(self, project: str, spot: Spot, with_definitions: bool) -> list[Place]:
        return Navigator(_of(project, self._latest)).references(spot, with_definitions)

    def offers(self, project: str, file: str, wanted: Wanted) -> list[Offer]:
        return Surroundings(_of(project, self._rendered), file).offers(wanted)

    def pod_ports(
        self, project: str, file: str, selector: dict[str, object], namespace: str | None
    ) -> list[Offer]:
        return Surroundings(_of(project, self._rendered), file).pod_ports(selector, namespace)

    def image_facts(self, project: str, reference: str) -> ImageFacts | None:
        return _of(project, self._rendered).world.images.get(reference)

    def custom_kinds(self, project: str) -> list[VersionedKind]:
        return CustomKinds(_of(project, self._rendered)).served()

    def custom_schema(self, project: str, file: str, kind: VersionedKind) -> Any:
        return CustomKinds(_of(project, self._rendered)).schema(file, kind)

    def _loader(self, project: str, unsaved: Mapping[str, str]) -> RememberingLoader:
        # Outside a repository the engine takes this folder for the tree; a lone file has none.
        os.chdir(project if os.path.isdir(project) else os.sep)
        settings = settings_of(project)
        if project not in self._loaders or self._loaders[project].settings != settings:
            self._loaders[project] = RememberingLoader(settings)
        self._loaders[project].begin(Files(unsaved))
        return self._loaders[project]


def _shown_in(path: str, report: Report) -> Iterator[Diagnostic]:
    """Its own findings. A failed build elsewhere shows here too, or the file would look clean."""
    for finding in report.findings:
        if finding.place.file == path:
            yield finding._replace(origin=None)
        elif finding.rule in (BUILD_FAILED, MISSING_RENDERER):
            message = f"{NOT_CHECKED}: {finding.message}"
            cause = Related(finding.place, "the cause")
            for place in (each.place for each in finding.related if each.place.file == path):
                yield Diagnostic(finding.rule, finding.severity, message, place, related=(cause,))


def _of(project: str, analyses: dict[str, Analysis]) -> Analysis:
    if project not in analyses:
        raise UsageError("the project could not be analysed")
    return analyses[project]


def _has_lost_a_unit(before: Analysis, after: Analysis) -> bool:
    failed = {unit.root for unit in after.world.units if not (unit.complete or unit.resources)}
    return any(unit.resources and unit.root in failed for unit in before.world.units)


def _edits_only(finding: Diagnostic, path: str) -> bool:
    return finding.fix is not None and all(edit.place.file == path for edit in finding.fix.edits)


def _role(path: str, analysis: Analysis) -> Role:
    for loaded in analysis.assembly.loaded:
        if loaded.stream.path == path and loaded.stream.text is None:
            return Role.SUBSTITUTED if loaded.stream.variables else Role.PLAIN
    return Role.PART if path in (analysis.assembly.shown or ()) else Role.UNKNOWN


def serve() -> None:
    """Answer calls until the server closes the pipe, or dies."""
    reader, writer = claim_stdio()
    analyst = Analyst()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Renders then clean up.
    gc.disable()  # One collection after an answer costs less than many before it.
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            method, args, kwargs = pickle.load(reader)
            try:
                reply = pickle.dumps(method(analyst, *args, **kwargs))
            except (UsageError, OSError) as error:
                reply = pickle.dumps(UsageError(str(error)))
            except Exception:
                sys.excepthook(*sys.exc_info())
                reply = pickle.dumps(UsageError("internal error; please report the server's log"))
            writer.write(reply)
            writer.flush()
            if gc.get_count()[0] > _WORTH_A_COLLECTION:
                gc.collect()
