"""What a repository says, outside its manifests, about how it is first installed.

These functions read files, so they are asked only when a finding is about to be made.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from kpreflight.kube.world import World
from kpreflight.source.files import decode, read_bytes
from kpreflight.source.walk import ancestors, repository_root

_DEEPEST = 4
_NEVER_ENTERED = (".git", ".venv", ".terraform", "node_modules", "vendor")
_LARGEST_FILE = 2**18


def bootstrapped_names(world: World) -> frozenset[str]:
    """The words in what Helmfile, Terraform, Talos or a bootstrap script installs."""
    deployer = next((unit.deployer for unit in world.units if unit.deployer), None)
    top = deployer and repository_root(os.path.dirname(deployer.stream.path))
    words: set[str] = set()
    for folder, below, names in os.walk(top) if top else ():
        relative = folder.removeprefix(top or "")
        is_deep = relative.count(os.sep) >= _DEEPEST
        below[:] = [] if is_deep else [name for name in below if name not in _NEVER_ENTERED]
        for name in names:
            for line in _installing_lines(os.path.join(folder, name), f"{relative}/{name}"):
                words.update(re.findall(r"[a-z0-9-]+", line))
    return frozenset(words)


def _installing_lines(path: str, relative: str) -> list[str]:
    if "helmfile" in relative:
        pattern = r"(?m)^[ -]*(?:name|chart):.*"
    elif relative.endswith(".tf"):
        pattern = r"(?m)^\s*chart\s*=.*"
    elif "bootstrap" in relative and not relative.endswith((".md", ".json")):
        pattern = r"(?m)^[^#\n]*?\b((?:helm (?:upgrade|install)|kubectl (?:apply|create) -).*)"
    elif "talos" in relative and relative.endswith((".yaml", ".yml")):
        pattern = r"(?m)^\s*- https://\S+\.ya?ml"  # As under `extraManifests`.
    else:
        return []
    return re.findall(pattern, _commands_in(path))


def documents_second_apply(folder: str) -> bool:
    """Whether a README here or above says to retry `kubectl apply`, or to wait for CRDs."""
    top = repository_root(folder) or folder
    readmes = (os.path.join(up, "README.md") for up in ancestors(folder) if len(up) >= len(top))
    pattern = r"(?:while !|until) .*kubectl (?:apply|create)|kubectl wait .*(?i:established)"
    return any(re.search(pattern, _commands_in(path)) for path in readmes)


def _commands_in(path: str) -> str:
    """The text, with continued lines joined."""
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) < _LARGEST_FILE:
            return decode(read_bytes(path)).replace("\\\n", " ")
    return ""
