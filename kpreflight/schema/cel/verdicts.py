"""Whether the API server would compile an expression."""

from __future__ import annotations

from kpreflight.findings import Finding, NotChecked, Outcome
from kpreflight.kube.node import Node
from kpreflight.schema.cel.checker import Checker, Scope
from kpreflight.schema.cel.environment import CompileError, UnsupportedError

RULE = "api/cel"


def compile_field(node: Node, variables: Scope, *results: str) -> Checker | Outcome:
    """The checked expression, or why there is none. `results` are the types that it may have."""
    minor = node.resource.settings.minor
    try:
        checked = Checker(node.raw, variables, minor)
    except CompileError as error:
        return Finding(node, f"`{node.key}` does not compile: {error}", rule=RULE)
    except UnsupportedError:
        return NotChecked(
            "with a CEL expression that could not be compiled here",
            repr(node.resource),
            about=node.resource,
        )
    if checked.since > minor:
        message = f"`{node.key}` uses CEL that Kubernetes takes only from 1.{checked.since} on"
        return Finding(node, message, rule=RULE)
    if results and checked.result.kind not in (*results, "unknown"):
        message = f"`{node.key}` must have the type {results[0]}, not {checked.result}"
        advice = f"convert it with `{results[0]}(...)`" if checked.result.kind == "dyn" else None
        return Finding(node, message, help=advice, rule=RULE)
    return checked
