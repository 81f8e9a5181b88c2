"""What a CRD says about one version of its kind, and the verdict on an object."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Protocol

from kpreflight.findings import ERROR, Edit, Field, Finding, Fix, NotChecked, Outcome, findings_in
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.schema.custom import refusals
from kpreflight.schema.custom.refusals import path_of
from kpreflight.schema.custom.spec import InvalidSchemaError, Schema, Spec
from kpreflight.schema.custom.structural import Walk
from kpreflight.source.paths import FieldPath, dig
from kpreflight.wording import listed, quoted

_SCALE_PATHS = {"specReplicasPath": int, "statusReplicasPath": int, "labelSelectorPath": str}
_REPLICAS = range(2**31)


class Definition(Protocol):
    @property
    def schema(self) -> Schema | None: ...

    def check(self, resource: Resource, minor: int) -> list[Outcome]: ...


def definition_in(crd_spec: Any, version: str) -> Definition:
    """`crd_spec` is the `spec` of a CRD, however malformed."""
    listed_versions = dig(crd_spec, "versions")
    if type(listed_versions) is not list:
        return Structural(None)
    served = {str(dig(v, "name")): v for v in listed_versions if dig(v, "served") is True}
    if version not in served:
        return Unserved(list(served))
    schema = dig(served[version], "schema", "openAPIV3Schema")
    return Structural(schema, dig(served[version], "subresources"))


def unusable(resource: Resource) -> NotChecked:
    return NotChecked("whose schema is invalid", resource.gk, help="check the CRD itself")


class Unserved:
    """A version that the CRD does not serve."""

    schema = None

    def __init__(self, served: list[str]) -> None:
        self.served = sorted(served, key=lambda v: ("alpha" not in v, "beta" not in v, v))

    def check(self, resource: Resource, minor: int) -> list[Outcome]:
        node = resource.at("apiVersion")
        message = f"the CRD of {resource.kind} does not serve version {quoted(resource.version)}"
        finding = Finding(node, message, rule="schema/unknown-kind", severity=ERROR)
        if self.served:
            newest = f"{resource.group}/{self.served[-1]}"
            finding.help = f"it serves {listed(self.served)}"
            finding.fix = Fix.unsafe(f"use {newest}", Edit.set(node, newest))
        return [finding]


class Structural:
    """A served version. Its schema may be one that no server would take."""

    def __init__(self, schema: Schema | None, subresources: Any = None) -> None:
        self.schema, self.subresources = schema, subresources

    def __reduce__(self) -> tuple[Any, ...]:
        return Structural, (self.schema, self.subresources)

    @cached_property
    def _root(self) -> Spec:
        return Spec(self.schema, is_root=True)

    def check(self, resource: Resource, minor: int) -> list[Outcome]:
        try:
            walk = Walk(resource, self._root, minor)
            stored = walk.mapping(self._root, resource.data, ())
            if dig(self.subresources, "status") is not None and "status" in stored:
                _discard_status(walk, stored)
            walk.constrain(self._root, stored, ())
            self._check_scale(walk, stored)
            return concluded(walk)
        except InvalidSchemaError:
            return [unusable(resource)]

    def _check_scale(self, walk: Walk, stored: dict[str, Any]) -> None:
        for name, kind in _SCALE_PATHS.items():
            json_path = dig(self.subresources, "scale", name)
            path = tuple(json_path.split(".")[1:]) if type(json_path) is str else ()
            value = dig(stored, *path) if path else None
            if value is None or walk.resource.is_unknown(path) or path in _faulty(walk):
                continue
            if type(value) is not kind or (kind is int and value not in _REPLICAS):
                what = "a count of replicas, from 0 to 2147483647" if kind is int else "a string"
                message = f"{refusals.subject(path)} must be {what}"
                walk.findings.append(refusals.refusal(Node(value, path, walk.resource), message))


def _faulty(walk: Walk) -> set[FieldPath]:
    """The paths that have a finding, or hold one."""
    paths = map(path_of, walk.findings)
    return {path[:length] for path in paths for length in range(len(path) + 1)}


def _discard_status(walk: Walk, stored: dict[str, Any]) -> None:
    """The server decodes a status, refusing unknown fields, and drops it before validating."""
    del stored["status"]
    walk.sites = [site for site in walk.sites if site.path[0] != "status"]
    walk.findings = [f for f in walk.findings if path_of(f)[0] != "status" or _is_undecodable(f)]


def _is_undecodable(finding: Finding) -> bool:
    if finding.rule != "schema/type":
        return finding.rule == "schema/unknown-field"
    assert isinstance(finding.where, Field)
    value = finding.where.resource.at(*finding.where.path).raw
    return type(value) is dict and bool(value)  # Its keys are unknown fields.


def concluded(walk: Walk) -> list[Outcome]:
    """The walk's findings, and those of the CEL rules on the values that are otherwise sound."""
    faulty = _faulty(walk)
    sites = [site for site in walk.sites if site.path not in faulty]
    if not sites:
        return [*walk.findings]
    from kpreflight.schema.custom.validations import run_validations

    return [*walk.findings, *run_validations(walk.resource, sites)]


def check_against_crd(data: dict[str, Any], crd: Resource, minor: int) -> list[Finding]:
    """Judge any mapping that has `apiVersion` and `kind`. Paths count from that mapping."""
    resource = Resource(data)
    outcomes = definition_in(crd.data.get("spec"), resource.version).check(resource, minor)
    return findings_in(outcomes)
