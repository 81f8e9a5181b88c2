"""Checks custom resources once all CRDs are known."""

from __future__ import annotations

from kpreflight.findings import NotChecked, Outcome
from kpreflight.kube.world import World
from kpreflight.schema.builtin import api_of
from kpreflight.source.files import Files


def check_custom_resources(world: World, files: Files) -> list[Outcome]:
    groups = api_of(world.settings.minor).groups if world.by_kind else set()
    return [
        NotChecked("without a schema", gk)
        for gk, resources in world.by_kind.items()
        if "." in gk and resources[0].group not in groups
        for _ in resources
    ]
