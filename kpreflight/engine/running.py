"""Calls a rule, so that no rule can end the run."""

from __future__ import annotations

from typing import Any

from kpreflight.findings import ERROR, Field, Finding, Outcome
from kpreflight.kube.node import UndecidableError
from kpreflight.kube.resource import Resource
from kpreflight.rules.registry import Rule

INTERNAL_ERROR = "input/internal-error"


def run_rule(rule: Rule, about: Resource, outcomes: list[Outcome], *arguments: Any) -> None:
    try:
        for outcome in rule.check(*arguments):
            if not isinstance(outcome, Finding):
                is_subject = arguments[0] is about
                outcomes.append(outcome._replace(about=about) if is_subject else outcome)
                continue
            outcome.rule = outcome.rule or rule.id
            outcome.severity = outcome.severity or rule.severity
            where = outcome.where
            if not (isinstance(where, Field) and where.resource.is_unknown(where.path)):
                outcomes.append(outcome)
    except UndecidableError:
        pass
    except Exception as error:
        outcomes.append(crash(rule.id, about, error))


def crash(what: str, about: Resource, error: Exception) -> Finding:
    """The exception's own text is left out, as it may quote a Secret."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_globals['__name__']}:{trace.tb_lineno}" if trace else ""
    message = f"{what} crashed on this object: {type(error).__name__}{place}"
    advice = "this is a bug in kpreflight; please report it"
    return Finding(
        Field(about, ("kind",)), message, help=advice, rule=INTERNAL_ERROR, severity=ERROR
    )
