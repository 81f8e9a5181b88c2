"""Where else an image is asked for, according to the user's Podman and Docker settings."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.images.credentials import containers_folder, docker_folder, json_file
from kpreflight.images.reference import DOCKER_HUB, Reference, reference_or_none


class Mirrors:
    def __init__(self) -> None:
        self._registries = list(_podman_registries())
        daemon = json_file(docker_folder() / "daemon.json") or json_file(
            Path("/etc/docker/daemon.json")
        )
        urls = daemon.get("registry-mirrors")
        self._of_hub = [str(url).split("://")[-1] for url in urls] if isinstance(urls, list) else []

    def places(self, reference: Reference) -> list[Reference]:
        """The mirrors to try, and last the registry itself."""
        matching = [
            e for e in self._registries if f"{reference.name}/".startswith(f"{_prefix(e)}/")
        ]
        if matching:
            entry = max(matching, key=lambda each: len(_prefix(each)))
            prefix = _prefix(entry)
            mirrors = _tables(entry, "mirror")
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


def _tables(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    value = holder.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _podman_registries() -> Iterator[dict[str, Any]]:
    explicit = os.environ.get("CONTAINERS_REGISTRIES_CONF")
    usual = (containers_folder() / "registries.conf", Path("/etc/containers/registries.conf"))
    main = Path(explicit) if explicit else next(filter(Path.is_file, usual), usual[0])
    drop_ins = sorted(main.with_name(f"{main.name}.d").glob("*.conf"), reverse=True)
    for path in filter(Path.is_file, (*drop_ins, main)):
        try:
            yield from _tables(tomllib.loads(path.read_text(encoding="utf-8")), "registry")
        except (OSError, ValueError) as error:
            raise UsageError(f"cannot read {path}: {error}") from None
