"""What may still happen between the files and the cluster."""

from __future__ import annotations

from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World


def is_applied_as_written(resource: Resource) -> bool:
    """Whether a known tool applies it, so that no `envsubst` or `sed` of a pipeline comes first.

    Values that the tool itself substitutes are unknown, and no rule reports on them.
    """
    return resource.unit.deployer is not None or resource.unit.kind in ("helm", "olm")


def has_unseen_manifests(world: World) -> bool:
    """Whether a source that is no chart was not read in full, and so may hold anything."""
    return any(not unit.complete and not unit.chart for unit in world.units)
