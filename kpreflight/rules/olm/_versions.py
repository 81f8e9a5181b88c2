"""Semantic versions and ranges, as OLM reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.wording import quoted

_NUMBER = r"(0|[1-9][0-9]{0,18})"
_IDENTIFIERS = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"
_VERSION = rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-{_IDENTIFIERS})?(?:\+{_IDENTIFIERS})?"
_BOUND = rf"(?:[<>=!]=?)?(?:{_VERSION}|[0-9]+(?:\.[0-9]+|\.x)?\.x)"

Release = tuple[int, ...]


def release_of(text: str | None) -> Release | None:
    """The major, minor and patch numbers of a valid version."""
    match = re.fullmatch(_VERSION, text or "")
    return tuple(map(int, match.groups())) if match else None


def release_in(name: str | None) -> Release | None:
    """From a name such as `etcd.v0.9.4`."""
    match = re.search(rf"[.-]v?({_VERSION})$", (name or "")[:253])
    return release_of(match[1]) if match else None


def invalid_version(node: Node) -> Iterator[Finding]:
    if node.text and release_of(node.text) is None:
        message = (
            f"`{node.key}` must be a semantic version such as '1.2.0', not {quoted(node.text)}"
        )
        yield Finding(node, message)


def invalid_range(node: Node) -> Iterator[Finding]:
    if not node.text:
        return
    alternatives = [each.split() for each in re.sub(r"(?<=[<>=]) +", "", node.text).split("||")]
    if not all(bounds and all(re.fullmatch(_BOUND, b) for b in bounds) for bounds in alternatives):
        yield Finding(
            node,
            f"{quoted(node.text)} is no version range",
            help="write whole versions with no 'v' and no commas: '>=1.0.0 <1.2.0'",
        )
