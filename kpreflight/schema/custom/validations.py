"""Runs the `x-kubernetes-validations` rules of a schema."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import Field, Finding, NotChecked, Outcome
from kpreflight.kube.resource import Resource
from kpreflight.schema.cel.environment import UnsupportedError
from kpreflight.schema.cel.programs import EvaluationError, Program
from kpreflight.schema.cel.schema_types import variables_of, view
from kpreflight.schema.custom.refusals import refusal, subject
from kpreflight.schema.custom.spec import Schema, Spec
from kpreflight.schema.custom.structural import Site
from kpreflight.source.paths import FieldPath
from kpreflight.wording import quoted

RULE = "schema/cel"


def _program(spec: Spec, rule: Schema, key: str) -> Program:
    return Program(str(rule.get(key)), variables_of(spec, rule) or {})


def _rules_for_creation(spec: Spec) -> list[tuple[Schema, Program]]:
    """A rule about a change does not run when the object is created."""
    if Program not in spec.memo:
        compiled = [(rule, _program(spec, rule, "rule")) for rule in spec.rules]
        spec.memo[Program] = [
            (rule, program)
            for rule, program in compiled
            if "oldSelf" not in program.variables_read or rule.get("optionalOldSelf")
        ]
    rules: list[tuple[Schema, Program]] = spec.memo[Program]
    return rules


def run_validations(resource: Resource, sites: list[Site]) -> Iterator[Outcome]:
    views: dict[int, Any] = {}
    has_gap = False
    for spec, value, path in sites:
        data = {"self": view(spec, value, views)}
        for rule, program in _rules_for_creation(spec):
            try:
                if program.evaluate(data) is False:
                    yield _broken(Field(resource, path), spec, rule, data)
            except EvaluationError as error:
                finding = _broken(Field(resource, path), spec, rule, data)
                finding.help = f"the CRD's rule fails with an error here: {error}"
                yield finding
            except UnsupportedError:
                has_gap = True
    if has_gap:
        yield NotChecked("with a CEL rule that could not be evaluated", resource.gk)


def _broken(where: Field, spec: Spec, rule: Schema, data: dict[str, Any]) -> Finding:
    words = _computed_message(spec, rule, data) or " ".join(str(rule.get("message") or "").split())
    source = quoted(" ".join(str(rule["rule"]).split()))
    inner = spec.resolve(str(rule.get("fieldPath")))
    path: FieldPath = where.path + (inner[0] if inner else ())
    message = f"{subject(path)}: {words}" if words else f"{subject(path)} must satisfy {source}"
    return refusal(Field(where.resource, path), message, RULE)


def _computed_message(spec: Spec, rule: Schema, data: dict[str, Any]) -> str:
    if not rule.get("messageExpression"):
        return ""
    try:
        return " ".join(str(_program(spec, rule, "messageExpression").evaluate(data)).split())[:500]
    except (EvaluationError, UnsupportedError):
        return ""
