"""Which rules run."""

from __future__ import annotations

from kpreflight.settings import Settings

FAMILIES = (
    *("yaml", "input", "schema", "api", "nonroot", "args", "image", "order", "rollout", "olm"),
    *("ref", "custom", "hardening"),
)
GROUPS = ("all", "default")
UNUSED_SUPPRESSION = "input/unused-suppression"


def names_of(id: str) -> tuple[str, ...]:
    """The names that stand for a rule, the most specific first."""
    family = id.partition("/")[0]
    if id == UNUSED_SUPPRESSION:  # It is right only when every other rule has all its facts.
        return id, "all"
    return (id, family, "all") if family == "hardening" else (id, family, "default", "all")


class Selection:
    """The more specific name wins: a rule over its family, a family over a group.

    Between equals, `ignore` wins.
    """

    def __init__(self, settings: Settings) -> None:
        self._select = frozenset(settings.select or ("default",))
        self._ignore = frozenset(settings.ignore)

    def __contains__(self, id: str) -> bool:
        for name in names_of(id):
            if name in self._ignore or name in self._select:
                return name not in self._ignore
        return False

    def touches(self, family: str) -> bool:
        """Whether any rule of the family may run."""
        by_id = any(name.startswith(f"{family}/") for name in self._select)
        return family in FAMILIES and (by_id or family in self)
