"""Runs a team's own rules."""

from __future__ import annotations

from kpreflight.findings import Outcome
from kpreflight.kube.world import World
from kpreflight.source.files import Files


def run_team_rules(world: World, files: Files) -> list[Outcome]:
    return []
