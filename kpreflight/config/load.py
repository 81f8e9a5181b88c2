"""Merges options into settings."""

from __future__ import annotations

import os
from typing import Any

from kpreflight.schema.versions import parse_version
from kpreflight.settings import Settings

_PATH_LISTS = ("custom_rules", "values", "cluster_state")


def load_settings(
    config: str | None = None, isolated: bool = False, folder: str | None = None, **options: Any
) -> Settings:
    """`options` win over the configuration, which is sought from `folder` upwards."""
    given: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in options.items()
        if value is not None
    }
    minor = parse_version(given.pop("kubernetes_version", None))
    for key in given.keys() & _PATH_LISTS:
        given[key] = tuple(map(os.path.abspath, given[key]))
    settings = Settings(folder or os.getcwd(), minor, **given)
    if settings.select or settings.ignore:
        from kpreflight.rules.pages import require_known

        for name in (*settings.select, *settings.ignore):
            require_known(name)
    return settings
