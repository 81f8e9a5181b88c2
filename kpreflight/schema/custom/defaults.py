"""What the API server refuses as a `default` in a CRD's schema."""

from __future__ import annotations

from kpreflight.findings import Finding, findings_in
from kpreflight.kube.resource import Resource
from kpreflight.schema.custom.definition import concluded
from kpreflight.schema.custom.refusals import path_of
from kpreflight.schema.custom.spec import Spec
from kpreflight.schema.custom.structural import Walk
from kpreflight.source.paths import FieldPath


def default_faults(spec: Spec, minor: int) -> list[tuple[FieldPath, str]]:
    """The server fills in no defaults within one."""
    holder = Resource({"apiVersion": "v1", "kind": "the default", "default": spec.default})
    top = Spec({"type": "object"})
    top.properties, top.fields = {"default": spec.raw}, {"default": spec}
    walk = Walk(holder, top, minor, fills_defaults=False)
    walk.value(spec, spec.default, ("default",))
    findings = findings_in(concluded(walk))
    return [(path_of(f)[1:], f.message) for f in findings if not _is_allowed_in_default(f)]


def _is_allowed_in_default(finding: Finding) -> bool:
    is_stray_metadata = finding.rule == "schema/unknown-field" and "metadata" in path_of(finding)
    return is_stray_metadata or finding.rule == "schema/duplicate-item"
