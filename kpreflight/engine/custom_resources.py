"""Checks custom resources once all CRDs are known."""

from __future__ import annotations

from kpreflight.findings import Outcome
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World
from kpreflight.rules.selection import Selection
from kpreflight.schema.builtin import api_of
from kpreflight.source.files import Files


def custom_resources(world: World) -> list[Resource]:
    groups = api_of(world.settings.minor).groups if world.by_kind else set()
    return [
        resource
        for gk, resources in world.by_kind.items()
        if "." in gk and resources[0].group not in groups and not resources[0].is_companion
        for resource in resources
    ]


def check_custom_resources(world: World, files: Files, earlier: list[Outcome]) -> list[Outcome]:
    """Removes from `earlier` the findings that a CRD's verdict on the same field replaces."""
    resources = custom_resources(world)
    is_needed = resources or world.settings.schema_locations
    if not is_needed or not Selection(world.settings).touches("schema"):
        return []
    from kpreflight.engine.custom_verdicts import judge_all

    return judge_all(resources, world, files, earlier)
