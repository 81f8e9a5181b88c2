"""Where else an image is asked for, according to the user's Podman and Docker settings."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.images.reference import DOCKER_HUB, Reference, reference_or_none
from kpreflight.images.tool_settings import containers_folder, docker_folder, json_file
from kpreflight.units.data import mappings_at, texts_at


class Mirrors:
    def __init__(self) -> None:
        self._registries = list(_podman_registries())
        own, system = docker_folder() / "daemon.json", Path("/etc/docker/daemon.json")
        daemon = json_file(own) or json_file(system)
        self._of_hub = [url.split("://")[-1] for url in texts_at(daemon, "registry-mirrors")]

    def places(self, reference: Reference) -> list[Reference]:
        """The mirrors to try, and last the registry itself."""
        name = f"{reference.name}/"
        matching = [entry for entry in self._registries if name.startswith(f"{_prefix(entry)}/")]
        if matching:
            entry = max(matching, key=lambda each: len(_prefix(each)))
            prefix = _prefix(entry)
            mirrors = mappings_at(entry, "mirror")
            locations = [m.get("location") for m in mirrors if _serves(entry, m, reference)]
            locations.append(entry.get("location") or prefix)
        elif reference.registry == DOCKER_HUB:
            prefix, locations = DOCKER_HUB, [*self._of_hub, DOCKER_HUB]
        else:
            return [reference]
        rest = str(reference).removeprefix(prefix)
        moved = (reference_or_none(f"{str(location).rstrip('/')}{rest}") for location in locations)
        return [place for place in moved if place] or [reference]


def _prefix(entry: dict[str, Any]) -> str:
    return str(entry.get("prefix") or entry.get("location"))


def _serves(entry: dict[str, Any], mirror: dict[str, Any], reference: Reference) -> bool:
    pulls = "digest-only" if entry.get("mirror-by-digest-only") else mirror.get("pull-from-mirror")
    return "location" in mirror and pulls != ("tag-only" if reference.digest else "digest-only")


def _podman_registries() -> Iterator[dict[str, Any]]:
    explicit = os.environ.get("CONTAINERS_REGISTRIES_CONF")
    usual = (containers_folder() / "registries.conf", Path("/etc/containers/registries.conf"))
    main = Path(explicit) if explicit else next(filter(Path.is_file, usual), usual[0])
    drop_ins = sorted(main.with_name(f"{main.name}.d").glob("*.conf"), reverse=True)
    for path in filter(Path.is_file, (*drop_ins, main)):
        try:
            yield from mappings_at(tomllib.loads(path.read_text(encoding="utf-8")), "registry")
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read {path}: {error}") from None
