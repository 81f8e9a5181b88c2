"""A committed file with `${NAME}` or `<name>` where the API refuses it is a form to fill in."""

from __future__ import annotations

import re

from kpreflight.findings import ERROR, Field, Finding, NotChecked, Outcome
from kpreflight.units.data import text_at
from kpreflight.units.stream import Loaded

_BLANK = r"\$\{\w|\$[A-Z][A-Z_]{2}|<[A-Za-z][\w .-]*>|\{\{.*\}\}|__[A-Z][A-Z_]*__"


def excuse_blanks(result: Loaded) -> None:
    kept = [outcome for outcome in result.outcomes if not _is_about_a_blank(outcome)]
    if len(kept) < len(result.outcomes):
        advice = "name one to have it judged as it stands"
        note = NotChecked("where blanks are to be filled in", result.stream.path, "file", advice)
        result.outcomes[:] = [*kept, note]


def _is_about_a_blank(outcome: Outcome) -> bool:
    if not (isinstance(outcome, Finding) and outcome.severity == ERROR):
        return False
    where = outcome.where
    is_refusal = str(outcome.rule).startswith(("api/", "schema/"))
    if not (is_refusal and isinstance(where, Field)) or outcome.rule == "schema/unknown-field":
        return False
    return bool(re.search(_BLANK, text_at(where.resource.data, *where.path)))
