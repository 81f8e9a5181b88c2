"""A source together with how it is applied."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from kpreflight.kube.resource import Resource
from kpreflight.units.sources import Source


class Deployment(NamedTuple):
    source: Source
    deployer: Resource | None = None
    namespace: str | None = None
    destination: str | None = None  # Another cluster than the deployer's own.
    generator: Resource | None = None
    variables: bool = False  # Whether `${VAR}` in the result is yet to be filled in.
    substitute: Callable[[str], str] | None = None  # Fills in those that are known.


def known(text: str) -> str | None:
    """The text, unless it is empty or waits for a variable."""
    return text if text and "${" not in text else None
