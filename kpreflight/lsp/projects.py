"""Where `kpreflight check` would be run for a file."""

from __future__ import annotations

import os
from collections.abc import Collection

from kpreflight.config.load import load_settings
from kpreflight.settings import Settings
from kpreflight.source.walk import ancestors, repository_root


def project_of(path: str, workspace_folders: Collection[str]) -> str:
    """The nearest workspace folder or repository, else the file alone."""
    folder = os.path.dirname(path)
    roots = {*workspace_folders, repository_root(folder)}
    return next((up for up in ancestors(folder) if up in roots), path)


def settings_of(project: str) -> Settings:
    return load_settings(project if os.path.isdir(project) else os.path.dirname(project))
