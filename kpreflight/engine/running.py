"""Calls a rule, so that no rule can end the run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from kpreflight.findings import ERROR, Field, Finding, NotChecked, Outcome
from kpreflight.kube.node import GuardedNode, Node, UndecidableError
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Cluster, Scope
from kpreflight.rules.registry import EVERY_OBJECT, Rule
from kpreflight.source.paths import FieldPath

INTERNAL_ERROR = "input/internal-error"
Outcomes = dict[Resource, list[Outcome]]  # Always a `defaultdict`.
# An object or a struct in one: its kind or type, its value, its path and its object.
Part = tuple[object, dict[str, Any], FieldPath, Resource]


def subjects_of(resource: Resource) -> tuple[str, ...]:
    return (resource.gk,) if resource.is_companion else (EVERY_OBJECT, resource.gk)


def run_on_cluster(rule: Rule, about: Resource, outcomes: list[Outcome], cluster: Cluster) -> None:
    try:
        for outcome in rule.check(cluster):
            _keep(rule, outcome, outcomes)
    except Exception as error:
        outcomes += _failure(rule, about, error)


def run_in_scopes(
    rule: Rule, resources: list[Resource], scopes: list[Scope], outcomes: list[Outcome]
) -> None:
    check = rule.check
    for resource, scope in zip(resources, scopes, strict=True):
        try:
            for outcome in check(resource, scope):
                if isinstance(outcome, NotChecked):
                    outcomes.append(outcome._replace(about=resource))
                else:
                    _keep(rule, outcome, outcomes)
        except Exception as error:
            outcomes += _failure(rule, resource, error)


def run_on_each(rule: Rule, parts: Sequence[Part], outcomes: Outcomes) -> None:
    check, is_plain = rule.check, rule.unless
    for _, value, path, resource in parts:
        try:
            if not (is_plain and is_plain(value)):
                node = (GuardedNode if resource.unknown else Node)(value, path, resource)
                for outcome in check(node):
                    _keep(rule, outcome, outcomes[resource])
        except Exception as error:
            outcomes[resource] += _failure(rule, resource, error)


def summarise_each(rule: Rule, resources: list[Resource], outcomes: Outcomes) -> None:
    for resource in resources:
        try:
            rule.check(resource)
        except Exception as error:
            outcomes[resource] += _failure(rule, resource, error)


def _keep(rule: Rule, outcome: Outcome, outcomes: list[Outcome]) -> None:
    """With the rule's id and severity, unless it is about a value that cannot be read."""
    if isinstance(outcome, Finding):
        outcome.rule = outcome.rule or rule.id
        outcome.severity = outcome.severity or rule.severity
        where = outcome.where
        if isinstance(where, Field) and where.resource.is_unknown(where.path):
            return
    outcomes.append(outcome)


def _failure(rule: Rule, about: Resource, error: Exception) -> list[Outcome]:
    return [] if isinstance(error, UndecidableError) else [crash(rule.id, about, error)]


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
