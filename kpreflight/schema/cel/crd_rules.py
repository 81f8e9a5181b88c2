"""What the API server refuses in the `x-kubernetes-validations` of a CRD."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from kpreflight.findings import Finding, Outcome
from kpreflight.kube.node import Node
from kpreflight.schema.cel.checker import Checker
from kpreflight.schema.cel.costs import UNBOUNDED
from kpreflight.schema.cel.schema_types import REQUEST_BYTES, shortest, variables_of
from kpreflight.schema.cel.verdicts import RULE, compile_field
from kpreflight.schema.custom.spec import VALIDATIONS, Schema, Spec
from kpreflight.schema.custom.well_formed import Context
from kpreflight.source.paths import FieldPath
from kpreflight.wording import quoted

_RULE_BUDGET, _SCHEMA_BUDGET = 10**7, 10**8
_HOW_TO_SAVE = "set `maxItems`, `maxProperties` and `maxLength` on what it reads, and on all above"


def rule_faults(
    root: Node, sites: Sequence[tuple[FieldPath, Schema, Context]]
) -> Iterator[Outcome]:
    costs: list[tuple[int, Node]] = []
    for path, schema, context in sites:
        spec = Spec(schema, is_root=not path)
        for rule in root.at(*path, VALIDATIONS):
            yield from _faults(rule, spec, context, costs)
    dear = [(cost, node) for cost, node in costs if cost > _RULE_BUDGET]
    for cost, node in dear:
        yield _too_dear(node, f"`{node.key}` may cost", cost / _RULE_BUDGET)
    if not dear and (total := sum(cost for cost, _ in costs)) > _SCHEMA_BUDGET:
        _, dearest = max(costs, key=lambda each: each[0])
        yield _too_dear(dearest, "together, the schema's rules may cost", total / _SCHEMA_BUDGET)


def _too_dear(node: Node, subject: str, factor: float) -> Finding:
    times = "over 100" if factor > 100 else f"{factor:.2f}"
    message = f"{subject} {times} times what the API server allows"
    return Finding(node, message, help=_HOW_TO_SAVE, rule="api/cel-cost")


def _faults(
    rule: Node, spec: Spec, context: Context, costs: list[tuple[int, Node]]
) -> Iterator[Outcome]:
    variables = variables_of(spec, rule.raw)
    if variables is None:
        yield Finding(rule["rule"], "a rule needs a value whose schema has a type", rule=RULE)
        return
    field_path = rule["fieldPath"]
    if field_path.raw and not spec.resolve(field_path.raw):
        yield Finding(field_path, f"the schema has no field {quoted(field_path.raw)}", rule=RULE)
    checked = compile_field(rule["rule"], variables, "bool")
    if not isinstance(checked, Checker):
        yield checked
        return
    count = REQUEST_BYTES // (shortest(spec) + 1) if context.count is None else context.count
    costs.append((min(checked.cost * count, UNBOUNDED), rule["rule"]))
    if "oldSelf" not in checked.variables_read:
        if rule["optionalOldSelf"].raw is not None:
            message = "`optionalOldSelf` needs a rule that reads `oldSelf`"
            yield Finding(rule["optionalOldSelf"], message, rule=RULE)
    elif not context.has_old_value:
        message = "`oldSelf` cannot be used inside a list, unless the list is of type 'map'"
        yield Finding(rule["rule"], message, rule=RULE)
    if (computed := rule["messageExpression"]).raw:
        checked = compile_field(computed, variables, "string")
        if isinstance(checked, Checker):
            costs.append((min(checked.cost, UNBOUNDED), computed))
        else:
            yield checked
