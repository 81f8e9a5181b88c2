"""One walk over an object that does what the API server's strict decoding does.

It leaves data that rules can trust: no nulls, no unknown fields and no value of the wrong type.
"""

from __future__ import annotations

from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.schema.builtin import Shape
from kpreflight.schema.scalar_forms import ZERO
from kpreflight.source.paths import FieldPath

# A struct that was met: its type, its value, its path and its object.
Visit = tuple[Shape, dict[str, Any], FieldPath, Resource]


def decode(node: Node, shape: Shape, visits: list[Visit]) -> list[Finding]:
    """Clean `node` in place, add its structs to `visits`, and mark what is invalid as unknown."""
    walk = _Walk(node.resource, visits)
    if node.path:
        walk.value(shape, node.raw, node.parent.raw, node.key, node.path)
    else:
        walk.struct(shape, node.raw, ())
    findings = []
    if walk.unknown_fields or walk.mistyped:
        from kpreflight.schema.decode_findings import explain

        findings = explain(node, shape, walk.unknown_fields, walk.mistyped)
    for mapping, key in walk.dropped:
        del mapping[key]
    return findings


class _Walk:
    __slots__ = ("dropped", "mistyped", "resource", "unknown_fields", "visits")

    def __init__(self, resource: Resource, visits: list[Visit]) -> None:
        self.resource, self.visits = resource, visits
        self.unknown_fields: list[FieldPath] = []
        self.mistyped: list[tuple[FieldPath, Shape, Any]] = []
        self.dropped: list[tuple[dict[str, Any], str]] = []

    def struct(self, shape: Shape, value: dict[str, Any], path: FieldPath) -> None:
        self.visits.append((shape, value, path, self.resource))
        plain_types = shape.plain_types
        for name, item in value.items():
            if type(item) is plain_types.get(name):
                continue
            field = shape.fields.get(name) or shape.field(name)
            if field is None:
                self.unknown_fields.append((*path, name))
            elif item is None:
                pass
            elif name in shape.discarded:
                if self.fits_unseen(field, item, (*path, name)):
                    continue
            elif field.form == "struct" and type(item) is dict:
                self.struct(field, item, path + (name,))  # noqa: RUF005
                continue
            elif (field.accepts and field.accepts(item)) or self.fits(field, item, (*path, name)):
                continue
            self.dropped.append((value, name))

    def fits_unseen(self, shape: Shape, value: Any, path: FieldPath) -> bool:
        """The types of a discarded field must be right, but no rule looks at it."""
        visited = len(self.visits)
        fits = self.fits(shape, value, path)
        del self.visits[visited:]
        return fits

    def fits(self, shape: Shape, value: Any, path: FieldPath) -> bool:
        form, kind = shape.form, type(value)
        if (kind is dict and form == "map") or (kind is list and form == "list"):
            element = shape.element
            plain, is_struct = element.plain, element.form == "struct"
            for key, item in enumerate(value) if kind is list else value.items():
                if is_struct and type(item) is dict:
                    self.struct(element, item, path + (key,))  # noqa: RUF005
                elif type(item) is not plain and not (element.accepts and element.accepts(item)):
                    self.value(element, item, value, key, path + (key,))  # noqa: RUF005
        elif kind is dict and form == "struct":
            self.struct(shape, value, path)
        elif not (shape.accepts and shape.accepts(value)):
            self.mistyped.append((path, shape, value))
            return False
        return True

    def value(self, shape: Shape, item: Any, holder: Any, key: Any, path: FieldPath) -> None:
        """An item of a list or a map, where null stands for the type's zero value."""
        if item is None:
            item = holder[key] = ZERO[shape.form]()
            if shape.form == "struct":
                self.struct(shape, item, path)
        elif not self.fits(shape, item, path):
            holder[key] = ZERO[shape.form]()
