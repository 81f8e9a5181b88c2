"""JSON Schemas, such as kubeconform's and those of the CRDs catalog."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NoReturn

from kpreflight.findings import Field, Finding, Outcome
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.schema.custom import refusals
from kpreflight.schema.custom.definition import Definition, Structural, unusable
from kpreflight.schema.custom.refusals import path_of
from kpreflight.schema.custom.spec import (
    IDENTITY,
    JUNCTORS,
    KEYWORDS,
    PRESERVE,
    Schema,
    mistyped_keyword,
)
from kpreflight.schema.nulls import without_nulls
from kpreflight.source.paths import FieldPath, dig

_REMARKS = ("default", "example", "examples", "externalDocs", "$schema", "$comment", "deprecated")


class _NotStructuralError(Exception):
    pass


def from_json_schema(schema: Schema) -> Definition:
    """A schema that was made from a CRD is read as one, with its defaults and its CEL rules."""
    try:
        structural = _structural(schema)
    except _NotStructuralError:
        return JsonSchema(schema)
    # The schema does not tell whether the server keeps a status, so assume that it does not.
    required = [name for name in structural.get("required", ()) if name != "status"]
    return Structural(structural | {"required": required}, {"status": {}})


def _structural(schema: Any, is_nested: bool = False) -> Schema:
    if type(schema) is not dict or mistyped_keyword(schema) or schema.get("uniqueItems"):
        raise _NotStructuralError
    if any(key not in KEYWORDS and key not in _REMARKS and key[:2] != "x-" for key in schema):
        raise _NotStructuralError
    result = {key: value for key, value in schema.items() if value is not None}
    for key in result.keys() & {"allOf", "anyOf", "oneOf"}:
        result[key] = [_structural(branch, True) for branch in result[key]]
    for key in result.keys() & {"not", "items", "additionalProperties"}:
        if type(result[key]) is dict:
            result[key] = _structural(result[key], is_nested or key == "not")
    if "properties" in result:
        fields = result["properties"].items()
        result["properties"] = {name: _structural(each, is_nested) for name, each in fields}
    # Converters close every mapping, even in alternatives and where the CRD keeps it open.
    is_closed = result.get("additionalProperties") is False
    if type(result.get("additionalProperties")) is bool:
        del result["additionalProperties"]
    if not is_closed and result.get("type") in ("object", None):
        result[PRESERVE] = True
    elif result.get("type") == "null":
        raise _NotStructuralError
    elif is_closed:
        result.setdefault("type", "object")
    return result


def _no_retrieval(uri: str) -> NoReturn:
    raise LookupError(uri)


class JsonSchema:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def __reduce__(self) -> tuple[Any, ...]:
        return JsonSchema, (self.schema,)

    @cached_property
    def _validator(self) -> Any:
        import jsonschema_rs

        # Converters write a `$schema` that names no draft; OpenAPI's is the fourth.
        is_draft = "draft" in str(self.schema.get("$schema", "draft"))
        make = jsonschema_rs.validator_for if is_draft else jsonschema_rs.Draft4Validator
        try:
            return make(
                self.schema,
                validate_formats=False,
                retriever=_no_retrieval,
                pattern_options=jsonschema_rs.RegexOptions(),  # Matches in linear time.
            )
        except (ValueError, jsonschema_rs.ReferencingError):
            return None

    def check(self, resource: Resource, minor: int) -> list[Outcome]:
        if self._validator is None:
            return [unusable(resource)]
        data = without_nulls(resource.data | {"status": None})
        findings: list[Finding] = []
        for error in self._validator.iter_errors(data):
            path = tuple(error.instance_path)
            is_about_keys = type(error.kind).__name__.endswith(("Required", "AdditionalProperties"))
            if is_about_keys or not resource.holds_unknown(path):
                findings += self._worded(error, Node(dig(data, *path), path, resource))
        return [finding for finding in findings if _is_judged(resource, path_of(finding))]

    def _worded(self, error: Any, node: Node) -> Iterator[Finding]:
        from kpreflight.schema.unknown_field import unknown_field

        keyword = error.schema_path[-1] if error.schema_path else "schema"
        fields = dig(self.schema, *error.schema_path[:-1], "properties") or {}
        if keyword == "required":
            if dig(fields, error.kind.property, "default") is None:
                yield refusals.missing(Field(node.resource, (*node.path, error.kind.property)))
        elif keyword == "additionalProperties" and hasattr(error.kind, "unexpected"):
            owner = refusals.subject(node.path) if node.path else node.resource.kind
            for name in error.kind.unexpected:
                if node.path or name not in IDENTITY:
                    yield unknown_field(node[name], owner, [dict.fromkeys(fields, ())])[0]
        elif keyword == "type" and len(types := set(error.kind.types) - {"null"}) == 1:
            yield refusals.mistyped(node, types.pop())
        else:
            limit = dig(self.schema, *error.schema_path)
            shown = "" if keyword in JUNCTORS or limit is None else f": {str(limit)[:120]}"
            message = f"{refusals.subject(node.path)} must meet its schema's `{keyword}{shown}`"
            yield refusals.refusal(node, message)


def _is_judged(resource: Resource, path: FieldPath) -> bool:
    """Metadata has its own checks."""
    return path[:1] not in (("metadata",), ("status",)) and not resource.is_unknown(path)
