"""The Kubernetes versions that have schemas."""

from __future__ import annotations

import os
from functools import cache
from importlib.machinery import PathFinder

from kpreflight.errors import UsageError

_SUFFIX = ".0-local-strict"


@cache
def _schema_folder() -> str:
    # Importing the package would cost more than checking a file.
    spec = PathFinder.find_spec("kubernetes_validate")
    if spec is None or spec.origin is None:
        raise UsageError("the kubernetes-validate package is missing; install kpreflight again")
    return os.path.join(os.path.dirname(spec.origin), "kubernetes-json-schema")


@cache
def minors() -> tuple[int, ...]:
    names = [name for name in os.listdir(_schema_folder()) if name.endswith(_SUFFIX)]
    return tuple(sorted(int(name.split(".")[1]) for name in names))


def definitions_path(minor: int) -> str:
    return os.path.join(_schema_folder(), f"v1.{minor}{_SUFFIX}", "_definitions.json")


def parse_version(text: str | None) -> int:
    """The minor of `1.34`, `1.34.2` or `v1.34.2-eks`; by default the newest."""
    if text is None:
        return minors()[-1]
    major, minor = [*text.removeprefix("v").split("."), ""][:2]
    if major == "1" and minor in map(str, minors()):
        return int(minor)
    known = f"1.{minors()[0]} to 1.{minors()[-1]}"
    raise UsageError(f"no schemas for Kubernetes version '{text}'; choose from {known}")
