"""Registry credentials, from where Docker and Podman keep them."""

from __future__ import annotations

import base64
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kpreflight.images.reference import DOCKER_HUB
from kpreflight.images.tool_settings import containers_folder, docker_folder, json_file
from kpreflight.units.data import json_object, mapping_at

HELPER_SECONDS = 20
_HUB_KEY = "https://index.docker.io/v1/"
_HUB_HOSTS = ("index.docker.io", "registry-1.docker.io")


class Credentials(NamedTuple):
    basic: str | None = None  # `user:password` in base64.
    identity_token: str | None = None  # To be exchanged for a bearer token.
    bearer_token: str | None = None

    def __repr__(self) -> str:
        return "Credentials(...)"


class Keychain:
    """The credentials for one registry. A helper is asked once, as it may prompt."""

    def __init__(self, registry: str) -> None:
        self._registry = registry
        self._configurations = list(_configurations())
        self._answers: dict[str, Credentials | None] = {}

    def find(self, repository: str) -> Credentials:
        for configuration in self._configurations:
            helpers = {_scope(k): v for k, v in mapping_at(configuration, "credHelpers").items()}
            helper = helpers.get(self._registry) or configuration.get("credsStore")
            found = self._from_helper(helper) if isinstance(helper, str) else None
            if found := found or self._from_auths(mapping_at(configuration, "auths"), repository):
                return found
        return Credentials()

    def _from_auths(self, auths: dict[str, Any], repository: str) -> Credentials | None:
        """Podman's keys may hold a repository path; the longest wins."""
        name = f"{self._registry}/{repository}/"
        keys = [key for key in auths if name.startswith(f"{_scope(key)}/")]
        for key in sorted(keys, key=lambda key: -len(_scope(key))):
            entry = {k: v for k, v in mapping_at(auths, key).items() if isinstance(v, str) and v}
            basic = entry.get("auth")
            if basic is None and "password" in entry:
                basic = _basic(entry.get("username", ""), entry["password"])
            found = Credentials(basic, entry.get("identitytoken"), entry.get("registrytoken"))
            if any(found):
                return found
        return None

    def _from_helper(self, name: str) -> Credentials | None:
        if name not in self._answers:
            key = _HUB_KEY if self._registry == DOCKER_HUB else self._registry
            self._answers[name] = _ask_helper(name, key) if re.fullmatch(r"[\w.-]+", name) else None
        return self._answers[name]


def _configurations() -> Iterator[dict[str, Any]]:
    yield json_object(os.environ.get("DOCKER_AUTH_CONFIG", ""))
    if explicit := os.environ.get("REGISTRY_AUTH_FILE"):
        yield json_file(Path(explicit))
    yield json_file(docker_folder() / "config.json")
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield json_file(Path(runtime) / "containers" / "auth.json")
    yield json_file(containers_folder() / "auth.json")


def _scope(key: str) -> str:
    """The registry, and perhaps a path in it, that a key stands for."""
    _, scheme, rest = key.rpartition("://")
    host, _, path = rest.partition("/")
    host = DOCKER_HUB if host in _HUB_HOSTS else host
    return host if scheme else f"{host}/{path}".rstrip("/")


def _basic(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode(errors="replace")).decode()


def _ask_helper(name: str, key: str) -> Credentials | None:
    command = [f"docker-credential-{name}", "get"]
    try:
        done = subprocess.run(
            command, input=key.encode(), capture_output=True, timeout=HELPER_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    answer = json_object(done.stdout)
    user, secret = answer.get("Username"), answer.get("Secret")
    if not (isinstance(user, str) and isinstance(secret, str) and secret):
        return None
    if user == "<token>":
        return Credentials(identity_token=secret)
    return Credentials(_basic(user, secret))
