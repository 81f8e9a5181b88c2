"""From raw outcomes to the report: located, merged, filtered and in a stable order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from kpreflight.engine.results import Diagnostic, Gap, Report
from kpreflight.engine.running import INTERNAL_ERROR
from kpreflight.findings import SEVERITIES, Finding, NotChecked, Outcome
from kpreflight.kube.world import World
from kpreflight.rules.selection import Selection
from kpreflight.source.files import Files, display_path
from kpreflight.source.texts import Texts
from kpreflight.units.assemble import Assembly
from kpreflight.wording import counted


class Analysis(NamedTuple):
    world: World
    assembly: Assembly
    outcomes: list[Outcome]
    files: Files


def conclude(analysis: Analysis) -> Report:
    from kpreflight.engine.filtering import filter_diagnostics
    from kpreflight.engine.locating import diagnose, finding_of

    world, assembly, outcomes, files = analysis
    texts, selection = Texts(files), Selection(world.settings)
    findings = [outcome for outcome in outcomes if isinstance(outcome, Finding)]
    findings += [
        finding_of(p, each.stream, texts) for each in assembly.loaded for p in each.problems
    ]
    crashed = any(finding.rule == INTERNAL_ERROR for finding in findings)
    selected = [f for f in findings if f.rule == INTERNAL_ERROR or str(f.rule) in selection]
    diagnostics = [diagnose(finding, texts) for finding in selected]
    if (shown := assembly.shown) is not None:
        diagnostics = [d for d in diagnostics if not shown.isdisjoint(_files_of(d))]
    checked = list(shown) if shown is not None else [each.stream.path for each in assembly.loaded]
    diagnostics = _merged(filter_diagnostics(diagnostics, world, texts, checked))
    resources = sum(len(each) for each in world.by_kind.values() if not each[0].is_companion)
    notes = (outcome for outcome in outcomes if isinstance(outcome, NotChecked))
    return Report(diagnostics, assembly.files, resources, _gaps(notes), crashed)


def _files_of(diagnostic: Diagnostic) -> list[str]:
    return [diagnostic.place.file, *(related.place.file for related in diagnostic.related)]


def _merged(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """The same fault through ten overlays is one finding, which names them all."""
    ordered = sorted(
        diagnostics,
        key=lambda d: (d.place[:3], d.rule, SEVERITIES.index(d.severity), d.message, d.units),
    )
    merged: dict[object, Diagnostic] = {}
    for diagnostic in ordered:
        key = (diagnostic.place[:3], diagnostic.rule, diagnostic.message)
        first = merged.setdefault(key, diagnostic)
        if new := tuple(unit for unit in diagnostic.units if unit not in first.units):
            merged[key] = first._replace(units=first.units + new)
    return list(merged.values())


def _gaps(notes: Iterable[NotChecked]) -> list[Gap]:
    groups: dict[tuple[str, str], list[NotChecked]] = defaultdict(list)
    for note in notes:
        groups[note.reason, note.noun].append(note)
    gaps = []
    for (reason, noun), members in sorted(groups.items()):
        items = tuple(sorted(map(display_path, {note.item for note in members})))
        # Many objects share one kind, but a file or an image that is named twice is one.
        count = len(members) if noun == "object" else len(items)
        gaps.append(Gap(f"{counted(count, noun)} {reason}", count, items, members[0].help))
    return gaps
