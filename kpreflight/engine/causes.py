"""Shows the findings in other files that an edit of the named files has caused.

Most such findings already name the edited file as a related place. For the rest (a deleted key,
a changed helper) the check is repeated on the last commit, and what is new is the edit's doing.
"""

from __future__ import annotations

from collections.abc import Callable

from kpreflight.engine.concluding import Analysis
from kpreflight.engine.locating import diagnose
from kpreflight.findings import Field, Finding, Label, findings_in
from kpreflight.source.files import Files
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.request import CommittedFiles


def show_what_was_caused(analysis: Analysis, analyse: Callable[[Files], Analysis]) -> None:
    shown = analysis.assembly.shown or frozenset()
    suspects = [f for f in findings_in(analysis.outcomes) if not _is_plainly_in(f, shown)]
    if not suspects:
        return
    from kpreflight.units.history import committed_texts

    before = committed_texts(analysis.assembly.found, analysis.files)
    if not before:
        return
    known = set(map(_identity, findings_in(analyse(CommittedFiles(before)).outcomes)))
    texts = Texts(analysis.files)
    cause = "this file" if len(before) == 1 else f"this file or one of {len(before) - 1} others"
    for finding in suspects:
        if _identity(finding) not in known:
            diagnostic = diagnose(finding, texts)
            places = (diagnostic.place, *(each.place for each in diagnostic.related))
            if not any(place.file in shown for place in places):
                label = Label(Excerpt(min(before)), f"it follows from the change to {cause}")
                finding.related = [*finding.related, label]


def _is_plainly_in(finding: Finding, files: frozenset[str]) -> bool:
    if not isinstance(finding.where, Field):
        return finding.where.path in files
    stream = finding.where.resource.stream
    return stream.text is None and stream.path in files


def _identity(finding: Finding) -> tuple[object, ...]:
    """What stays the same when lines and list items move."""
    where = finding.where
    if not isinstance(where, Field):
        return finding.rule, where.path, finding.message
    keys = tuple(step for step in where.path if isinstance(step, str))
    return finding.rule, where.resource.stream.path, repr(where.resource), keys, finding.message
