"""Words what a CRD's schema refused."""

from __future__ import annotations

from typing import Any

from kpreflight.findings import ERROR, Edit, Field, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.schema.custom.spec import IDENTITY, Schema, Spec
from kpreflight.source.paths import FieldPath, spell
from kpreflight.wording import closest, listed, quoted

_FORMS = {"object": "struct", "array": "list", "integer": "int64"}


def path_of(finding: Finding | Label) -> FieldPath:
    assert isinstance(finding.where, Field)
    return finding.where.path


def subject(path: FieldPath) -> str:
    """The last field of a path, with any indexes after it."""
    start = max((i for i, step in enumerate(path) if isinstance(step, str)), default=0)
    return f"`{spell(path[start:])}`" if path else "the object"


def refusal(where: Node | Field, message: str, rule: str = "schema/value") -> Finding:
    return Finding(where, message, rule=rule, severity=ERROR)


def mistyped(node: Node, wanted: str) -> Finding:
    from kpreflight.schema.wrong_type import wrong_type

    if not node.path:
        return refusal(node, f"the value must be of type `{wanted}`", "schema/type")
    return wrong_type(node, _FORMS.get(wanted, wanted))


def unknown(node: Node, top: Spec) -> tuple[Finding, FieldPath | None]:
    from kpreflight.schema.unknown_field import unknown_field

    specs: list[Spec | None] = [top]
    for step in node.path[:-1]:
        specs.append(specs[-1] and specs[-1].child(step))
    layouts = [_layout(spec) if spec else {} for spec in specs]
    owner = subject(node.path[:-1]) if node.path[:-1] else node.resource.kind
    return unknown_field(node, owner, layouts)


def _layout(spec: Spec) -> dict[str, list[str]]:
    layout: dict[str, list[str]] = {name: [] for name in IDENTITY if spec.is_resource}
    fields = {name: spec.field(name) for name in spec.properties}
    return layout | {name: list(field.properties) for name, field in fields.items() if field}


def missing(where: Field) -> Finding:
    message = f"{subject(where.path[:-1])} must have `{where.path[-1]}`"
    return refusal(where, message, "schema/required")


def refused(node: Node, fault: str, spec: Spec) -> Finding:
    finding = refusal(node, f"{subject(node.path)} {fault}")
    choices = [choice for choice in spec.raw.get("enum", ()) if type(choice) is str]
    value = node.raw
    if type(value) is str and value not in choices and (meant := closest(value, choices)):
        make = Fix.safe if meant.lower() == value.lower() else Fix.unsafe
        finding.help = f"did you mean {quoted(meant)}?"
        finding.fix = make(f"write {quoted(meant)}", Edit.set(node, meant))
    return finding


def repeated(path: FieldPath, keys: list[str] | None, item: Any) -> str:
    if not keys:
        what = "this item" if type(item) in (dict, list) else quoted(item)
        return f"{subject(path)} must not hold {what} twice"
    shared = listed(f"`{key}` {quoted(item.get(key))}" for key in keys)
    return f"{subject(path)} must not have two items with {shared}"


def unmatched(
    where: Field, junctor: str, branches: list[Spec], faults: list[list[Finding]]
) -> Finding:
    """A value fits the wrong number of its schema's alternatives."""
    name, fitting = subject(where.path), faults.count([])
    fields = [_only_requires(branch.raw) for branch in branches]
    named = listed(filter(None, fields), "or", most=8)
    if junctor == "not":
        what = f"have {named}" if named else "be what its schema rules out"
        return refusal(where, f"{name} must not {what}")
    # Generators write "at most one" as a first branch that excludes all the others.
    is_optional = "not" in branches[0].raw and all(fields[1:])
    if all(fields) or (is_optional and named):
        count = "at least" if junctor == "anyOf" else "at most" if is_optional else "exactly"
        return refusal(where, f"{name} must have {count} one of {named}")
    if fitting:
        return refusal(where, f"{name} must fit only one of its schema's forms, but fits {fitting}")
    finding = refusal(where, f"{name} fits none of the forms that its schema allows")
    finding.help = "; or ".join(dict.fromkeys(found[0].message for found in faults[:4]))
    return finding


def _only_requires(raw: Schema) -> str:
    is_plain = raw.keys() == {"required"}
    return " with ".join(f"`{name}`" for name in raw["required"]) if is_plain else ""
