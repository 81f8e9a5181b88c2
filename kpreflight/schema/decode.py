"""One walk over an object that does what the API server's strict decoding does.

It leaves data that rules can trust: no nulls, no unknown fields and no value of the wrong type.
"""

from __future__ import annotations

from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.schema.builtin import Shape
from kpreflight.schema.scalar_forms import ACCEPTS, ZERO
from kpreflight.source.paths import FieldPath

# A struct that was met: its type, its value and its path.
Visit = tuple[Shape, dict[str, Any], FieldPath]


def decode(node: Node, shape: Shape, visits: list[Visit]) -> list[Finding]:
    """Clean `node` in place, add its structs to `visits`, and mark what is invalid as unknown."""
    walk = _Walk(visits)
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
    def __init__(self, visits: list[Visit]) -> None:
        self.visits = visits
        self.unknown_fields: list[FieldPath] = []
        self.mistyped: list[tuple[FieldPath, Shape, Any]] = []
        self.dropped: list[tuple[dict[str, Any], str]] = []

    def struct(self, shape: Shape, value: dict[str, Any], path: FieldPath) -> None:
        self.visits.append((shape, value, path))
        fields = shape.fields
        for name, item in value.items():
            field = fields[name] if name in fields else shape.field(name)
            if field is None:
                self.unknown_fields.append((*path, name))
            elif type(item) is field.plain:
                continue
            elif name in shape.discarded and item is not None:
                # Its types must be right, but no rule looks at it.
                visited = len(self.visits)
                fits = self.fits(field, item, (*path, name))
                del self.visits[visited:]
                if fits:
                    continue
            elif field.form == "struct" and type(item) is dict:
                self.struct(field, item, path + (name,))  # noqa: RUF005
                continue
            elif item is not None and self.fits(field, item, path + (name,)):  # noqa: RUF005
                continue
            self.dropped.append((value, name))

    def fits(self, shape: Shape, value: Any, path: FieldPath) -> bool:
        form, kind = shape.form, type(value)
        if (kind is dict and form == "map") or (kind is list and form == "list"):
            element = shape.element
            plain, is_struct = element.plain, element.form == "struct"
            for key, item in enumerate(value) if kind is list else value.items():
                if is_struct and type(item) is dict:
                    self.struct(element, item, path + (key,))  # noqa: RUF005
                elif type(item) is not plain:
                    self.value(element, item, value, key, path + (key,))  # noqa: RUF005
        elif kind is dict and form == "struct":
            self.struct(shape, value, path)
        elif form not in ACCEPTS or not ACCEPTS[form](value):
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
