"""Words what strict decoding of a built-in type refused."""

from __future__ import annotations

from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.schema.builtin import Shape, api_of
from kpreflight.schema.unknown_field import Layout, unknown_field
from kpreflight.schema.versions import minors
from kpreflight.schema.wrong_type import wrong_type
from kpreflight.source.paths import FieldPath


def explain(
    top: Node,
    shape: Shape,
    unknown_fields: list[FieldPath],
    mistyped: list[tuple[FieldPath, Shape, Any]],
) -> list[Finding]:
    resource = top.resource
    findings, invalid = [], []
    for path, expected, value in mistyped:
        if not resource.is_unknown(path):
            findings.append(wrong_type(Node(value, path, resource), expected.form))
        invalid.append(path)
    for path in unknown_fields:
        if resource.is_unknown(path[:-1]):
            continue
        shapes = _shapes_along(shape, path[len(top.path) : -1])
        layouts = [_layout(each) for each in shapes]
        finding, meant = unknown_field(resource.at(*path), shapes[-1].name, layouts)
        if since := _added_in(shapes[-1], str(path[-1]), resource.settings.minor):
            finding.help, finding.fix = f"the field exists from Kubernetes 1.{since} on", None
        elif meant:
            invalid.append(meant)
        findings.append(finding)
    resource.mark_unknown(invalid)
    return findings


def _shapes_along(shape: Shape, path: FieldPath) -> list[Shape]:
    shapes = [shape]
    for step in path:
        child = shapes[-1].child(step)
        assert child is not None
        shapes.append(child)
    return shapes


def _layout(shape: Shape) -> Layout:
    fields = {name: shape.field(name) for name in shape.field_names}
    return {name: field.field_names if field else [] for name, field in fields.items()}


def _added_in(shape: Shape, field: str, current: int) -> int | None:
    def has_field(minor: int) -> bool:
        definitions = api_of(minor).definitions
        names = [name for name in definitions if name.endswith(f".{shape.subjects[1]}")]
        return any(field in definitions[name].get("properties", ()) for name in names)

    later = [minor for minor in minors() if minor > current]
    return next(filter(has_field, later)) if later and has_field(later[-1]) else None
