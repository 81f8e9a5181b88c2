"""The API server's validation of a CRD's schemas."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Field, Finding, NotChecked, Outcome
from kpreflight.kube.kinds import CRD
from kpreflight.kube.node import Node
from kpreflight.rules.registry import rule
from kpreflight.schema.custom.spec import EMBEDDED, InvalidSchemaError, Schema, Spec
from kpreflight.schema.custom.well_formed import Survey
from kpreflight.source.paths import FieldPath
from kpreflight.wording import quoted

_MOST_SELECTABLE = 8
_SELECTABLE_TYPES = ("string", "boolean", "integer")


@rule("api/crd-schema", ERROR, CRD, also=("api/cel", "api/cel-cost"))
def crd_schema(crd: Node) -> Iterator[Outcome]:
    resource, sound = crd.resource, []
    for version in crd.at("spec", "versions"):
        root = version.at("schema", "openAPIV3Schema")
        if root.raw is None or any(_hides_structure(path, root) for path in resource.unknown):
            continue
        has_status = version.at("subresources", "status").raw is not None
        # Most versions repeat one schema.
        if (root.raw, has_status) not in sound:
            survey = Survey(root.raw, has_status)
            for path, message in survey.faults:
                yield Finding(Field(resource, root.path + path), message, on_key=True)
            if survey.faults:
                continue
            sound.append((root.raw, has_status))
            yield from _meaning(root, survey)
        yield from _selectable_fields(version["selectableFields"], root)


def _hides_structure(path: FieldPath, root: Node) -> bool:
    return path[: len(root.path)] == root.path[: len(path)] and path[-1] != "description"


def _meaning(root: Node, survey: Survey) -> Iterator[Outcome]:
    """What can be asked only of a well-formed schema."""
    try:
        for path, schema in survey.defaults:
            yield from _default(root, path, schema)
        if survey.rules:
            from kpreflight.schema.cel.crd_rules import rule_faults

            yield from rule_faults(root, survey.rules)
    except InvalidSchemaError:
        yield NotChecked(
            "whose schema could not be read in full", repr(root.resource), about=root.resource
        )


def _default(root: Node, path: FieldPath, schema: Schema) -> Iterator[Finding]:
    from kpreflight.schema.custom.defaults import default_faults

    spec = Spec(schema if path else schema | {EMBEDDED: True})
    for inner, message in default_faults(spec, root.resource.settings.minor):
        where = Field(root.resource, (*root.path, *path, "default", *inner))
        yield Finding(where, f"invalid default: {message}")


def _selectable_fields(fields: Node, root: Node) -> Iterator[Finding]:
    seen = set()
    for entry in fields:
        node = entry["jsonPath"]
        text = node.text or ""
        found = None if "[" in text else Spec(root.raw, is_root=True).resolve(text)
        if not found or found[0][0] == "metadata" or found[1].type not in _SELECTABLE_TYPES:
            what = "a string, a boolean or an integer of the schema, outside `metadata`"
            yield Finding(node, f"the selectable field {quoted(text)} must be {what}")
        elif text in seen:
            yield Finding(node, f"the selectable field {quoted(text)} is listed twice")
        seen.add(text)
    if len(seen) > _MOST_SELECTABLE:
        yield Finding(fields, f"at most {_MOST_SELECTABLE} fields may be selectable", on_key=True)
