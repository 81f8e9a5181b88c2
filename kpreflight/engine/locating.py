"""Gives findings their places."""

from __future__ import annotations

from kpreflight.engine.results import Diagnostic, Place, Related, TextEdit, TextFix
from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.source.files import display_path
from kpreflight.source.paths import spell
from kpreflight.source.problems import Problem
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.stream import Located, Stream


def finding_of(problem: Problem, stream: Stream, texts: Texts) -> Finding:
    related = []
    if problem.earlier:
        related.append(Label(stream.locate_text(texts, *problem.earlier), "this is dropped"))
    return Finding(
        stream.locate_text(texts, problem.start, problem.end),
        problem.message,
        help=problem.help,
        related=related,
        rule=problem.rule,
        severity=ERROR if problem.refused else WARNING,
    )


def place_of(excerpt: Excerpt, texts: Texts, where: Field | Excerpt | None = None) -> Place:
    text = texts[excerpt.path]
    start, end = (min(offset, len(text.content)) for offset in (excerpt.start, excerpt.end))
    (line, column), (end_line, end_column) = text.position(start), text.position(end)
    is_secret = isinstance(where, Field) and where.resource.gk == "core/Secret"
    path = display_path(text.path)
    return Place(path, line, column, end_line, end_column, text.path, is_secret=is_secret)


def locate(where: Field | Excerpt, texts: Texts, on_key: bool = False) -> Located:
    if isinstance(where, Excerpt):
        return Located(where)
    return where.resource.stream.locate(texts, where, on_key)


def diagnose(finding: Finding, texts: Texts) -> Diagnostic:
    """The result may hold secrets until a `Redactor` has seen it."""
    assert finding.rule and finding.severity
    located = locate(finding.where, texts, finding.on_key)
    others = [(locate(r.where, texts).excerpt, r.where, r.message) for r in finding.related]
    others += [(excerpt, finding.where, message) for excerpt, message in located.related]
    origin = finding.where if isinstance(finding.where, Field) else None
    unit = origin.resource.unit if origin else None
    return Diagnostic(
        finding.rule,
        finding.severity,
        finding.message,
        place_of(located.excerpt, texts, finding.where),
        field=spell(origin.path) if origin else None,
        resource=repr(origin.resource) if origin else None,
        related=tuple(
            Related(place_of(excerpt, texts, where), message) for excerpt, where, message in others
        ),
        help=finding.help,
        fix=_text_fix(finding, texts),
        units=(display_path(unit.root),) if unit and unit.kind in ("kustomize", "helm") else (),
        origin=origin,
    )


def _text_fix(finding: Finding, texts: Texts) -> TextFix | None:
    if finding.fix is None or not isinstance(finding.where, Field):
        return None
    from kpreflight.engine.fix_edits import replacements_for
    from kpreflight.source.edits import CannotEditError

    try:
        file, replacements = replacements_for(finding.fix, finding.where.resource, texts)
    except CannotEditError:
        return None
    edits = (TextEdit(place_of(Excerpt(file, *each[:2]), texts), *each) for each in replacements)
    return TextFix(finding.fix.title, finding.fix.is_safe, tuple(edits))
