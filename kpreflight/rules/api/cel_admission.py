"""Whether the CEL in admission policies, match conditions and device selectors compiles."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kpreflight.findings import ERROR, Outcome
from kpreflight.kube.kinds import WEBHOOK_CONFIGURATIONS
from kpreflight.kube.node import Node
from kpreflight.kube.pods import each
from kpreflight.rules.registry import rule

if TYPE_CHECKING:
    from kpreflight.schema.cel.checker import Scope

POLICIES = (
    "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
    "admissionregistration.k8s.io/MutatingAdmissionPolicy",
)
# Where a policy has expressions, and the types that they may have.
_POLICY_FIELDS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("validations", "*", "expression"): ("bool",),
    ("validations", "*", "messageExpression"): ("string",),
    ("auditAnnotations", "*", "valueExpression"): ("string", "null"),
    ("mutations", "*", "applyConfiguration", "expression"): (),
    ("mutations", "*", "jsonPatch", "expression"): (),
}
_CONDITIONS = ("matchConditions", "*", "expression")


def _written(holder: Node, pattern: tuple[str, ...]) -> list[Node]:
    return [node for node in each(holder, pattern) if node.known and node.raw.strip()]


def _faults(nodes: list[Node], scope: Scope, *results: str) -> Iterator[Outcome]:
    from kpreflight.schema.cel.checker import Checker
    from kpreflight.schema.cel.verdicts import compile_field

    for node in nodes:
        if not isinstance(checked := compile_field(node, scope, *results), Checker):
            yield checked


@rule("api/cel", ERROR, WEBHOOK_CONFIGURATIONS)
def match_conditions(configuration: Node) -> Iterator[Outcome]:
    if conditions := _written(configuration, ("webhooks", "*", *_CONDITIONS)):
        from kpreflight.schema.cel.admission import ADMISSION

        yield from _faults(conditions, ADMISSION, "bool")


@rule("api/cel", ERROR, "resource.CELDeviceSelector")
def device_selector(selector: Node) -> Iterator[Outcome]:
    from kpreflight.schema.cel.admission import DEVICE

    # Only here does Kubernetes have `cel.bind`, which the checker does not know.
    written = [node for node in _written(selector, ("expression",)) if "cel.bind" not in node.raw]
    yield from _faults(written, DEVICE, "bool", "dyn")


@rule("api/cel", ERROR, POLICIES)
def policy_expressions(policy: Node) -> Iterator[Outcome]:
    from kpreflight.schema.cel.admission import ADMISSION
    from kpreflight.schema.cel.checker import Checker
    from kpreflight.schema.cel.types import DYN, UNKNOWN, Type, object_of
    from kpreflight.schema.cel.verdicts import compile_field

    spec = policy["spec"]
    scope = ADMISSION | ({"params": DYN} if "paramKind" in spec else {})
    yield from _faults(_written(spec, _CONDITIONS), scope, "bool")
    variables: dict[str, Type] = {}
    if len(spec["variables"]):
        scope["variables"] = object_of(variables)
    for variable in spec["variables"]:
        result = UNKNOWN
        for node in _written(variable, ("expression",)):
            if not isinstance(checked := compile_field(node, scope), Checker):
                yield checked
            elif checked.result.kind in ("bool", "int", "string", "dyn"):
                result = checked.result
        variables[variable.get("name", "")] = result
    for pattern, results in _POLICY_FIELDS.items():
        is_message = pattern[-1] == "messageExpression"
        visible = {k: v for k, v in scope.items() if not (is_message and k == "authorizer")}
        yield from _faults(_written(spec, pattern), visible, *results)
