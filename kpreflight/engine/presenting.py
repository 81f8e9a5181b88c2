"""Makes findings fit to be shown: located, sorted by suppressions, configured and redacted."""

from __future__ import annotations

from collections import Counter

from kpreflight.engine.filtering import Overrides
from kpreflight.engine.locating import diagnose
from kpreflight.engine.pool import map_in_forks_only
from kpreflight.engine.redaction import Redactor
from kpreflight.engine.results import Diagnostic
from kpreflight.engine.suppression import Suppressions
from kpreflight.findings import Field, Finding
from kpreflight.kube.world import World
from kpreflight.rules.selection import UNUSED_SUPPRESSION, Selection
from kpreflight.source.texts import Texts
from kpreflight.units.assembly import Assembly
from kpreflight.units.stream import Stream

# A finding, and whether a suppression hides it.
_Judged = tuple[Diagnostic, bool]
_MOST_CHARACTERS_PROVED = 10_000_000


def present(
    findings: list[Finding], world: World, assembly: Assembly, texts: Texts
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """Those to be shown, and those that suppressions hide."""
    _ration_fixes(findings)
    presenter = _Presenter(world, assembly, texts)
    if UNUSED_SUPPRESSION in Selection(world.settings):
        from kpreflight.engine.unused_suppressions import unused_suppressions

        judged = list(map(presenter.judge, findings))
        used = presenter.suppressions.used
        judged += map(presenter.judge, unused_suppressions(used, world, texts, assembly.found))
    else:
        # Tracing a render may run a renderer again, which one process should do, and once.
        judged = [presenter.judge(each) for each in findings if not _is_in_plain_files(each)]
        # Those of one file stay together, so that one worker reads it.
        plain = sorted(filter(_is_in_plain_files, findings), key=_file_of)
        known = [each.where.resource for each in plain if isinstance(each.where, Field)]
        judged += map_in_forks_only(presenter.judge, plain, world.settings.jobs, known)
    kept = list(filter(None, judged))
    return [d for d, hidden in kept if not hidden], [d for d, hidden in kept if hidden]


def _ration_fixes(findings: list[Finding]) -> None:
    """Each fix is proved on its whole document. Safe ones go first, and `--fix` comes again."""
    proved: Counter[tuple[Stream, int]] = Counter()
    for finding in sorted(findings, key=lambda each: not (each.fix and each.fix.is_safe)):
        if finding.fix and isinstance(finding.where, Field):
            resource = finding.where.resource
            document = resource.stream, resource.start
            if proved[document] >= _MOST_CHARACTERS_PROVED:
                finding.fix = None
            proved[document] += resource.end - resource.start


class _Presenter:
    def __init__(self, world: World, assembly: Assembly, texts: Texts) -> None:
        self._texts, self._shown = texts, assembly.shown
        self._overrides, self._redactor = Overrides(world.settings), Redactor(texts)
        self.suppressions = Suppressions(texts)

    def judge(self, finding: Finding) -> _Judged | None:
        """None for one that the configuration drops, or that is only about a neighbour."""
        diagnostic = diagnose(finding, self._texts)
        is_hidden = self.suppressions.silence(diagnostic)
        places = (diagnostic.place, *(related.place for related in diagnostic.related))
        if self._shown is not None and not any(place.file in self._shown for place in places):
            return None
        if is_hidden:
            return diagnostic, True
        configured = self._overrides.applied_to(diagnostic)
        return configured and (self._redactor.shown(configured), False)


def _is_in_plain_files(finding: Finding) -> bool:
    places = (finding.where, *(label.where for label in finding.related))
    return all(where.resource.stream.text is None for where in places if isinstance(where, Field))


def _file_of(finding: Finding) -> str:
    where = finding.where
    return where.resource.stream.path if isinstance(where, Field) else where.path
