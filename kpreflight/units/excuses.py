"""Errors that only say that a file is not applied as it stands are listed as not checked."""

from __future__ import annotations

import re
from collections.abc import Callable

from kpreflight.findings import ERROR, Field, Finding, NotChecked, Outcome
from kpreflight.kube.unknowns import has_variable, paths_where
from kpreflight.units.data import dig, text_at
from kpreflight.units.stream import Loaded

NAMED_AS_PATCH = r"(?i)(?<!dis)patch"
_BLANK = r"\$\{\w|\$[A-Z][A-Z_]{2}|<[A-Za-z][\w .-]*>|\{\{.*\}\}|__[A-Z][A-Z_]*__"


def excuse_blanks(result: Loaded) -> None:
    """`${NAME}` or `<name>` where the API refuses it marks a form to fill in."""
    advice = "name one to have it judged as it stands"
    note = NotChecked("where blanks are to be filled in", result.stream.path, "file", advice)
    _excuse(result, _is_about_a_blank, note)
    for resource in result.resources if note in result.outcomes else ():
        resource.mark_unknown(paths_where(has_variable, resource.data))


def excuse_absent_fields(result: Loaded) -> None:
    note = NotChecked("with absent fields, as a patch may have", result.stream.path, "file")
    _excuse(result, is_about_absence, note)


def is_about_absence(outcome: Outcome) -> bool:
    field = _refused_field(outcome)
    if field is None or field.path in field.resource.unknown:
        return False
    return dig(field.resource.data, *field.path) is None


def _is_about_a_blank(outcome: Outcome) -> bool:
    field = _refused_field(outcome)
    if not (field and isinstance(outcome, Finding) and re.match("api/|schema/", str(outcome.rule))):
        return False
    # A value of the wrong type is gone from the data, and only the message still shows it.
    shown = text_at(field.resource.data, *field.path) or outcome.message
    return outcome.rule != "schema/unknown-field" and bool(re.search(_BLANK, shown))


def _refused_field(outcome: Outcome) -> Field | None:
    if isinstance(outcome, Finding) and outcome.severity == ERROR:
        return outcome.where if isinstance(outcome.where, Field) else None
    return None


def _excuse(result: Loaded, is_excused: Callable[[Outcome], bool], note: NotChecked) -> None:
    kept = [outcome for outcome in result.outcomes if not is_excused(outcome)]
    if len(kept) < len(result.outcomes):
        result.outcomes[:] = [*kept, note]
