"""Where Docker and Podman keep the user's settings."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from kpreflight.units.data import json_object


def docker_folder() -> Path:
    return Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")


def containers_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "containers"


def json_file(path: Path) -> dict[str, Any]:
    """Empty if it cannot be read."""
    try:
        return json_object(path.read_bytes())
    except OSError:
        return {}
