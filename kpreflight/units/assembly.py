"""What discovery and rendering hand to the engine."""

from collections.abc import Sequence
from typing import NamedTuple

from kpreflight.findings import Outcome
from kpreflight.kube.unit import Unit
from kpreflight.units.stream import Loaded


class Assembly(NamedTuple):
    units: list[Unit]
    loaded: list[Loaded]  # The streams whose findings count.
    outcomes: list[Outcome]  # From discovery and rendering.
    files: int
    # When set, a finding is shown only if it, or a related place, is in one of these files.
    shown: frozenset[str] | None = None
    found: Sequence[str] = ()  # The files at or below the named paths.
