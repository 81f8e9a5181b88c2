"""The forms in which a file holds a schema: a CRD, a JSON Schema, or an imported CRD."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from kpreflight.schema.custom.definition import Definition, definition_in
from kpreflight.schema.custom.locations import Kind
from kpreflight.source.paths import dig

_STORED_VERSION = 1


def crd_specs(value: Any) -> Iterator[dict[str, Any]]:
    """The `spec` of a CRD, or of each CRD in a list."""
    items = dig(value, "items")
    for item in items if type(items) is list else [value]:
        kind = dig(item, "kind") or str(dig(value, "kind")).removesuffix("List")
        is_current = not str(dig(item, "apiVersion")).endswith("v1beta1")
        if kind == "CustomResourceDefinition" and is_current and type(dig(item, "spec")) is dict:
            yield item["spec"]


def stored_form(crd_spec: dict[str, Any]) -> bytes:
    """Not a manifest, so that a committed folder is not taken for something to apply."""
    versions = [
        {key: dig(version, key) for key in ("name", "served", "subresources", "schema")}
        for version in crd_spec["versions"]
    ]
    stored = {"kpreflight-schema": _STORED_VERSION, "versions": versions}
    return json.dumps(stored, indent=1, sort_keys=True).encode() + b"\n"


def definition_from(value: Any, kind: Kind) -> Definition | None:
    """From a JSON Schema, a stored CRD or a CRD. Raises `ValueError`."""
    if type(value) is not dict:
        raise ValueError("it is not a schema")
    if "kpreflight-schema" in value:
        if value["kpreflight-schema"] != _STORED_VERSION:
            raise ValueError("it was written by another version of kpreflight; import it again")
        return definition_in(value, kind.version)
    if "kind" in value:
        defining = (spec for spec in crd_specs(value) if _defines(spec, kind))
        return next((definition_in(spec, kind.version) for spec in defining), None)
    if not value.keys() & {"properties", "$ref", "allOf", "anyOf", "oneOf", "type"}:
        raise ValueError("it is not a schema")
    from kpreflight.schema.custom.json_schema import from_json_schema

    return from_json_schema(value)


def _defines(crd_spec: dict[str, Any], kind: Kind) -> bool:
    return (crd_spec.get("group"), dig(crd_spec, "names", "kind")) == (kind.group, kind.kind)
