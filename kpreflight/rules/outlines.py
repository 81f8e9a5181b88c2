"""Finds stray and mistyped fields in a custom kind whose CRD is not at hand.

An outline is a mapping of fields, a list of one item, or the name of a scalar's form.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kpreflight.findings import WARNING, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.source.paths import FieldPath, spell

if TYPE_CHECKING:
    from kpreflight.kube.world import Scope

Outline = dict[str, Any] | list[Any] | str

ANY, TEXT, INTEGER, FLAG, INTEGER_OR_TEXT = "any", "string", "int64", "boolean", "int-or-string"
_TYPES: dict[str, tuple[type, ...]] = {
    "struct": (dict,),
    "list": (list,),
    TEXT: (str,),
    INTEGER: (int,),
    FLAG: (bool,),
    INTEGER_OR_TEXT: (int, str),
}


def fields(form: Outline, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), form)


def field_findings(spec: Node, outline: Outline, scope: Scope) -> Iterator[Finding]:
    """Nothing when the kind's schema was found: that is the better judge."""
    if spec.resource.gk not in scope.world.kinds_with_schema:
        yield from (finding for finding, _ in _faults(spec, (outline,)))


def is_misplaced(node: Node, outline: Outline) -> bool:
    """Whether a stray field of the object's `spec` was meant to be this absent one."""
    return any(meant == node.path for _, meant in _faults(node.resource.at("spec"), (outline,)))


def _faults(
    node: Node, outlines: tuple[Outline, ...]
) -> Iterator[tuple[Finding, FieldPath | None]]:
    outline, value = outlines[-1], node.raw
    if value is None or outline == ANY or node.resource.is_unknown(node.path):
        return
    form = outline if isinstance(outline, str) else "list" if type(outline) is list else "struct"
    is_whole_number = type(value) is float and value.is_integer() and int in _TYPES[form]
    if type(value) not in _TYPES[form] and not is_whole_number:
        from kpreflight.schema.wrong_type import wrong_type

        finding = wrong_type(node, form)
        finding.rule = None
        yield finding, None
    elif isinstance(outline, list):
        for item in node:
            yield from _faults(item, (*outlines, outline[0]))
    elif isinstance(outline, dict):
        for name, child in node.items():
            if name in outline:
                yield from _faults(child, (*outlines, outline[name]))
            else:
                yield _stray(child, outlines)


def _stray(node: Node, outlines: tuple[Outline, ...]) -> tuple[Finding, FieldPath | None]:
    from kpreflight.schema.unknown_field import unknown_field

    layouts = [{name: _names(each[name]) for name in _names(each)} for each in _mappings(outlines)]
    finding, meant = unknown_field(node, f"`{spell(node.path[:-1])}`", layouts)
    finding.rule = None
    if finding.help is None:
        homes = list(_homes(node.resource.at("spec"), outlines[0], str(node.key)))
        if len(homes) == 1:
            meant, place = (*homes[0].path, str(node.key)), spell(homes[0].path)
            finding.help = f"this belongs in `{place}`"
            finding.fix = Fix.unsafe(f"move it into `{place}`", Edit.move(node, homes[0]))
        else:
            finding.severity = WARNING
            finding.help = "remove it; if the field is new, pass its CRD with --schema-location"
    return finding, meant


def _mappings(outlines: tuple[Outline, ...]) -> list[dict[str, Any]]:
    return [outline if isinstance(outline, dict) else {} for outline in outlines]


def _names(outline: Outline) -> list[str]:
    return list(outline) if isinstance(outline, dict) else []


def _homes(node: Node, outline: Outline, name: str) -> Iterator[Node]:
    """The mappings of this object that could hold the field, and do not."""
    if isinstance(outline, dict) and type(node.raw) is dict:
        if name in outline and name not in node.raw:
            yield node
        for key, inner in outline.items():
            yield from _homes(node[key], inner, name)
