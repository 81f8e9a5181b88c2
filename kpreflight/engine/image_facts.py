"""Gathers facts about the images that a run's objects use."""

from __future__ import annotations

from kpreflight.findings import Outcome
from kpreflight.kube.world import World
from kpreflight.source.files import Files


def gather_image_facts(world: World, files: Files) -> list[Outcome]:
    return []
