"""Calls a rule, so that no rule can end the run."""

from __future__ import annotations

from contextlib import suppress

from kpreflight.findings import ERROR, Field, Finding, NotChecked, Outcome
from kpreflight.kube.node import GuardedNode, Node, UndecidableError
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Cluster, Scope
from kpreflight.rules.registry import EVERY_OBJECT, Rule
from kpreflight.schema.decode import Visit

INTERNAL_ERROR = "input/internal-error"
Outcomes = dict[Resource, list[Outcome]]  # Always a `defaultdict`.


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


def run_on_each(rule: Rule, nodes: list[Node], outcomes: Outcomes) -> None:
    check = rule.check
    for node in nodes:
        try:
            for outcome in check(node):
                _keep(rule, outcome, outcomes[node.resource])
        except Exception as error:
            outcomes[node.resource] += _failure(rule, node.resource, error)


def run_on_parts(rule: Rule, visits: list[Visit], outcomes: Outcomes) -> None:
    if is_sound := rule.unless:
        with suppress(Exception):  # Then the rule looks at all, and fails on the one to blame.
            visits = [visit for visit in visits if not is_sound(visit[1])]
    nodes = [
        (GuardedNode if resource.unknown else Node)(value, path, resource)
        for _, value, path, resource in visits
    ]
    run_on_each(rule, nodes, outcomes)


def summarise_each(rule: Rule, resources: list[Resource], outcomes: Outcomes) -> None:
    for resource in resources:
        try:
            rule.check(resource)
        except Exception as error:
            outcomes[resource] += _failure(rule, resource, error)


def _keep(rule: Rule, outcome: Outcome, outcomes: list[Outcome]) -> None:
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
