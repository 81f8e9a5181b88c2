"""Findings that only say that a file is not applied as it stands are listed as not checked."""

from __future__ import annotations

import re
from collections.abc import Callable

from kpreflight.findings import ERROR, Field, Finding, NotChecked, Outcome
from kpreflight.kube.unknowns import has_variable, paths_where
from kpreflight.source.files import STDIN
from kpreflight.source.paths import dig
from kpreflight.units.data import text_at
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.stream import Loaded, Stream

NAMED_AS_PATCH = r"(?i)(?<!dis)patch"
_BLANK = r"\$\{\w|\$[A-Z][A-Z_]{2}|<[A-Za-z][\w .-]*>|\{\{.*\}\}|__[A-Z][A-Z_]*__"
_PATCH_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


def excuse_loose_file(result: Loaded, top: str) -> None:
    if result.stream.is_form:
        excuse_blanks(result)
    if re.search(NAMED_AS_PATCH, result.stream.path.removeprefix(top)):
        excuse_absent_fields(result)


def excuse_blanks(result: Loaded) -> None:
    """`${NAME}` or `<name>` where the API refuses it marks a form to fill in."""
    note = _blanks_note(result.stream)
    _excuse(result, _is_about_a_blank, note)
    for resource in result.resources if note in result.outcomes else ():
        resource.mark_unknown(paths_where(has_variable, resource.data))
    # The reader has listed such a template already.
    result.problems[:] = [p for p in result.problems if p.refused or p.rule != "yaml/template"]


def excuse_absent_fields(result: Loaded) -> None:
    note = NotChecked("with absent fields, as a patch may have", result.stream.path, "file")
    _excuse(result, is_about_absence, note)


def excused(outcomes: list[Outcome]) -> list[Outcome]:
    """The last word, once the CRDs and the rules that compare objects have had theirs."""
    patches = set(filter(None, map(_patch_behind, outcomes)))
    if patches:
        outcomes = [outcome for outcome in outcomes if not _involves(outcome, patches)]
        outcomes += [NotChecked("with a merge directive", p.path, "patch file") for p in patches]
    return [_excuse_for(outcome) or outcome for outcome in outcomes]


def _excuse_for(outcome: Outcome) -> NotChecked | None:
    if not (isinstance(outcome, Finding) and isinstance(outcome.where, Field)):
        return None
    resource, stream = outcome.where.resource, outcome.where.resource.stream
    if stream.is_form and _is_about_a_blank(outcome):
        return _blanks_note(stream)._replace(about=resource)
    return stream.excuse(outcome, outcome.where) if isinstance(stream, RenderedStream) else None


def _patch_behind(outcome: Outcome) -> Stream | None:
    """The loose file in which a key such as `$patch` was refused."""
    field = _refused_field(outcome)
    if not (field and field.path and str(field.path[-1]).startswith(_PATCH_DIRECTIVES)):
        return None
    unit, stream = field.resource.unit, field.resource.stream
    return stream if unit.kind == "plain" and not unit.deployer and stream.path != STDIN else None


def _involves(outcome: Outcome, streams: set[Stream]) -> bool:
    if not isinstance(outcome, Finding):
        return False
    places = (outcome.where, *(label.where for label in outcome.related))
    return any(isinstance(each, Field) and each.resource.stream in streams for each in places)


def is_about_absence(outcome: Outcome) -> bool:
    field = _refused_field(outcome)
    if field is None or field.path in field.resource.unknown:
        return False
    return dig(field.resource.data, *field.path) is None


def _blanks_note(stream: Stream) -> NotChecked:
    advice = "name one to have it judged as it stands"
    return NotChecked("where blanks are to be filled in", stream.path, "file", advice)


def _is_about_a_blank(outcome: Outcome) -> bool:
    if not (isinstance(outcome, Finding) and isinstance(field := outcome.where, Field)):
        return False
    rule = str(outcome.rule)
    if not rule.startswith(("api/", "schema/")) or rule == "schema/unknown-field":
        return False
    # A value of the wrong type is gone from the data, and only the message still shows it.
    return bool(re.search(_BLANK, text_at(field.resource.data, *field.path) or outcome.message))


def _refused_field(outcome: Outcome) -> Field | None:
    if isinstance(outcome, Finding) and outcome.severity == ERROR:
        return outcome.where if isinstance(outcome.where, Field) else None
    return None


def _excuse(result: Loaded, is_excused: Callable[[Outcome], bool], note: NotChecked) -> None:
    kept = [outcome for outcome in result.outcomes if not is_excused(outcome)]
    if len(kept) < len(result.outcomes):
        result.outcomes[:] = [*kept, note]
