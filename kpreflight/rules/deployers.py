"""What may still happen to an object between its file and the cluster."""

from __future__ import annotations

from kpreflight.kube.resource import Resource


def is_applied_as_written(resource: Resource) -> bool:
    """Whether a known tool applies it, so that no `envsubst` or `sed` of a pipeline comes first.

    Values that the tool itself substitutes are unknown, and no rule reports on them.
    """
    return resource.unit.deployer is not None or resource.unit.kind in ("helm", "olm")
