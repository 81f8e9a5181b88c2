"""How a finding shows why an object is taken to be missing."""

from kpreflight.findings import Field, Label
from kpreflight.kube.absence import Absence


def closest_match(absence: Absence) -> list[Label]:
    return [Label(Field(absence.meant, absence.path), "closest match")] if absence.meant else []
