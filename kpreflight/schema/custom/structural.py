"""One walk that does what the API server does to a custom resource: prune, default, validate."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from kpreflight.findings import ERROR, Field, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.schema.custom import refusals
from kpreflight.schema.custom.constraints import constraints_of
from kpreflight.schema.custom.spec import IDENTITY, LIST_KEYS, LIST_TYPE, InvalidSchemaError, Spec
from kpreflight.source.paths import FieldPath

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "": (),
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "int-or-string": (int, str),
}
_INT64 = range(-(2**63), 2**63)
_MOST_COLLECTIONS = 200_000  # Defaults within defaults can multiply without end.
# Under `additionalProperties: true` the server keeps scalars, and no field of a mapping.
_FIELDLESS = Spec({"x-kubernetes-preserve-unknown-fields": True, "nullable": True})
_FIELDLESS.keeps_unknown = False
_FIELDLESS.items = _FIELDLESS


class Site(NamedTuple):
    """A value that has CEL rules."""

    spec: Spec
    value: Any
    path: FieldPath


class Walk:
    def __init__(
        self, resource: Resource, top: Spec, minor: int, fills_defaults: bool = True
    ) -> None:
        """`top` describes the value at the start of the paths."""
        self.resource, self.top, self.minor = resource, top, minor
        self._fills_defaults = fills_defaults
        self._collections = 0
        self.findings: list[Finding] = []
        self.sites: list[Site] = []
        self.meant: set[FieldPath] = set()  # Fields that are there under a wrong name.

    def value(self, spec: Spec, value: Any, path: FieldPath) -> Any:
        """The value as the server would store it. The given one stays as it is."""
        resource, kind = self.resource, type(value)
        if kind is spec.plain or (resource.unknown and resource.is_unknown(path)):
            return value
        fits = kind in _PYTHON_TYPES[spec.type] and (kind is not int or value in _INT64)
        if not fits and not self._is_excused(spec, value):
            self.findings.append(refusals.mistyped(Node(value, path, resource), spec.type))
            return value
        if kind is dict or kind is list:
            self._collections += 1
            if self._collections > _MOST_COLLECTIONS:
                raise InvalidSchemaError
            value = (self.mapping if kind is dict else self._list)(spec, value, path)
        self.constrain(spec, value, path)
        return value

    def _is_excused(self, spec: Spec, value: Any) -> bool:
        # The server forgets int-or-string when it checks a default.
        if not spec.type or (spec.type == "int-or-string" and not self._fills_defaults):
            return True
        if type(value) is list and spec.type == "string" and "format" in spec.raw:
            from kpreflight.schema.custom.formats import format_test

            # A gap in the server's validator, but an error must mean that it refuses.
            is_known = format_test(spec.raw["format"], self.minor) is not None
            return is_known or not self._fills_defaults
        return spec.nullable if value is None else type(value) is int and spec.type == "number"

    def mapping(self, spec: Spec, value: dict[str, Any], path: FieldPath) -> dict[str, Any]:
        stored = {}
        fills = self._fills_defaults
        defaulted = spec.defaults | value if fills and spec.defaults else value
        for name, given in defaulted.items():
            field = spec.fields.get(name) or spec.child(name)
            item, here = given, (*path, name)
            if spec.is_resource and name in IDENTITY:
                stored[name] = self._identity(field, item, here)
                continue
            if field is None and not (field := self._undeclared(spec, here)):
                stored[name] = item
                continue
            if item is None and fills and not field.nullable and not field.is_nested:
                item = field.default
                if item is None:
                    continue
            stored[name] = self.value(field, item, here)
        if spec.is_resource and not spec.is_root:
            from kpreflight.schema.custom.embedded import embedded_faults

            self.findings += embedded_faults(Node(stored, path, self.resource), self.minor)
        return stored

    def _identity(self, field: Spec | None, value: Any, path: FieldPath) -> Any:
        """Every resource has these fields, so its schema can only narrow them."""
        if field and value is not None:
            if "identity" not in field.memo:
                field.memo["identity"] = Spec(field.raw, is_nested=True)
            self.value(field.memo["identity"], value, path)
        return value

    def _undeclared(self, spec: Spec, path: FieldPath) -> Spec | None:
        additional = spec.raw.get("additionalProperties")
        if additional:
            return _FIELDLESS
        if additional is False or not spec.keeps_unknown:
            finding, meant = refusals.unknown(self.resource.at(*path), self.top)
            self.findings.append(finding)
            self.meant.add(meant or path)
        return None

    def _list(self, spec: Spec, value: list[Any], path: FieldPath) -> list[Any]:
        items = spec.items
        if items is None:
            return value
        for_null = None if items.nullable else items.default
        stored = [
            self.value(items, for_null if item is None else item, (*path, index))
            for index, item in enumerate(value)
        ]
        if len(stored) > 1 and spec.raw.get(LIST_TYPE) in ("set", "map"):
            self._require_unique(spec.raw.get(LIST_KEYS), stored, path)
        return stored

    def _require_unique(self, keys: list[str] | None, items: list[Any], path: FieldPath) -> None:
        resource = self.resource
        seen: dict[str, int] = {}
        for index, item in enumerate(items):
            if resource.is_unknown((*path, index)) or (keys and type(item) is not dict):
                continue
            identity = json.dumps([item.get(key) for key in keys] if keys else item, sort_keys=True)
            first = seen.setdefault(identity, index)
            if first != index:
                earlier = Label(Field(resource, (*path, first)), "first here")
                where = Field(resource, (*path, index))
                message, rule = refusals.repeated(path, keys, item), "schema/duplicate-item"
                self.findings.append(
                    Finding(where, message, related=[earlier], rule=rule, severity=ERROR)
                )

    def constrain(self, spec: Spec, value: Any, path: FieldPath) -> None:
        """Judge a value as a whole, once its parts have been walked."""
        resource = self.resource
        if type(value) is dict:
            for name in spec.raw.get("required", ()):
                if name not in value and not self._is_accounted_for((*path, name)):
                    self.findings.append(refusals.missing(Field(resource, (*path, name))))
        if resource.unknown and resource.holds_unknown(path):
            return
        for constraint in constraints_of(spec, self.minor):
            if (fault := constraint(value)) is not None:
                self.findings.append(refusals.refused(Node(value, path, resource), fault, spec))
                return
        if value is None:
            return
        for name, branches in spec.junctors:
            self._combine(name, branches, value, path)
        if spec.rules and not spec.is_nested:
            self.sites.append(Site(spec, value, path))

    def _is_accounted_for(self, path: FieldPath) -> bool:
        return path in self.meant or self.resource.is_unknown(path)

    def _holds_misnamed_field(self, path: FieldPath) -> bool:
        return any(meant[: len(path)] == path for meant in self.meant)

    def _combine(self, name: str, branches: list[Spec], value: Any, path: FieldPath) -> None:
        # This spares wording why a string is no integer, for each quantity.
        if name == "anyOf" and any(type(value) is branch.plain for branch in branches):
            return
        faults = []
        for branch in branches:
            walk = Walk(self.resource, self.top, self.minor)
            walk.value(branch, value, path)
            if name == "anyOf" and not walk.findings:
                return
            faults.append(walk.findings)
        if name == "allOf":
            self.findings += [finding for found in faults for finding in found]
            return
        must_fit = 0 if name == "not" else 1
        if faults.count([]) != must_fit and not self._holds_misnamed_field(path):
            where = Field(self.resource, path)
            self.findings.append(refusals.unmatched(where, name, branches, faults))
