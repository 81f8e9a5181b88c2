"""From raw outcomes to the report: located, filtered, merged, redacted and in a stable order.

Each step is imported when it has work, because a clean run needs none of them.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kpreflight.engine.results import BaselineUse, Diagnostic, Gap, Report
from kpreflight.engine.running import INTERNAL_ERROR
from kpreflight.findings import SEVERITIES, Finding, NotChecked, Outcome, findings_in
from kpreflight.kube.world import World
from kpreflight.rules.selection import UNUSED_SUPPRESSION, Selection
from kpreflight.source.files import Files, display_path
from kpreflight.source.texts import Texts
from kpreflight.units.assembly import Assembly
from kpreflight.wording import counted


class Analysis(NamedTuple):
    world: World
    assembly: Assembly
    outcomes: list[Outcome]
    files: Files
    paths: Sequence[str] = ()  # As they were named.


def conclude(analysis: Analysis) -> Report:
    world, assembly, outcomes, files, _ = analysis
    texts, selection = Texts(files), Selection(world.settings)
    findings = _findings(analysis, texts)
    crashes = [finding for finding in findings if finding.rule == INTERNAL_ERROR]
    findings = [f for f in findings if f.rule != INTERNAL_ERROR and str(f.rule) in selection]
    located: list[Diagnostic] = []
    suppressed, baseline = 0, None
    if findings or UNUSED_SUPPRESSION in selection:
        from kpreflight.engine.presenting import present

        located, silenced = present(findings, world, assembly, texts)
        suppressed = len(_grouped(silenced))
    groups: Sequence[Sequence[Diagnostic]] = _grouped(located)
    if world.settings.baseline:
        groups, baseline = _new(world.settings.baseline, groups, analysis)
    if crashes:  # Nothing may hide that the run proves nothing.
        from kpreflight.engine.locating import diagnose

        groups = [*groups, *_grouped([diagnose(crash, texts) for crash in crashes])]
    resources = sum(
        not each.is_companion for loaded in assembly.loaded for each in loaded.resources
    )
    streams = {loaded.stream for loaded in assembly.loaded}  # The others are only context.
    notes = (outcome for outcome in outcomes if isinstance(outcome, NotChecked))
    gaps = _gaps(note for note in notes if note.about is None or note.about.stream in streams)
    shown = list(map(_merged, groups))
    return Report(shown, assembly.files, resources, gaps, bool(crashes), suppressed, baseline)


def _findings(analysis: Analysis, texts: Texts) -> list[Finding]:
    findings = findings_in(analysis.outcomes)
    for loaded in analysis.assembly.loaded:
        if loaded.problems:
            from kpreflight.engine.locating import finding_of

            findings += [finding_of(problem, loaded.stream, texts) for problem in loaded.problems]
    return findings


def _new(
    path: str, groups: Sequence[Sequence[Diagnostic]], analysis: Analysis
) -> tuple[list[Sequence[Diagnostic]], BaselineUse]:
    from kpreflight.engine.baseline import apply_baseline

    checked, selection = set(analysis.assembly.found), Selection(analysis.world.settings)
    named = tuple(os.path.join(os.path.abspath(each), "") for each in analysis.paths)

    def was_judged(rule: str, file: str) -> bool:
        is_covered = analysis.assembly.shown is None or file.startswith(named)
        is_deleted = is_covered and not os.path.exists(file)
        return rule in selection and (file in checked or is_deleted)

    return apply_baseline(path, groups, was_judged)


def _grouped(diagnostics: list[Diagnostic]) -> list[list[Diagnostic]]:
    """The same fault through ten overlays is one finding."""
    ordered = sorted(
        diagnostics,
        key=lambda d: (d.place[:3], d.rule, SEVERITIES.index(d.severity), d.message, d.units),
    )
    groups: dict[object, list[Diagnostic]] = defaultdict(list)
    for diagnostic in ordered:
        groups[diagnostic.place[:3], diagnostic.rule, diagnostic.message].append(diagnostic)
    return list(groups.values())


def _merged(group: Sequence[Diagnostic]) -> Diagnostic:
    units = dict.fromkeys(unit for diagnostic in group for unit in diagnostic.units)
    return group[0]._replace(units=tuple(units))


def _gaps(notes: Iterable[NotChecked]) -> list[Gap]:
    groups: dict[tuple[str, str], list[NotChecked]] = defaultdict(list)
    for note in notes:
        groups[note.reason, note.noun].append(note)
    gaps = []
    for (reason, noun), members in sorted(groups.items()):
        from kpreflight.kube.credentials import redact

        items = tuple(sorted(redact(display_path(item)) for item in {n.item for n in members}))
        # Many objects share one kind, but a file or an image that is named twice is one.
        count = len(members) if noun == "object" else len(items)
        gaps.append(Gap(f"{counted(count, noun)} {reason}", count, items, members[0].help))
    return gaps
