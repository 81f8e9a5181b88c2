"""Names that must be unique in a list."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kpreflight.findings import Finding, Label
from kpreflight.kube.node import Node
from kpreflight.wording import quoted


def repeated(names: Iterable[Node], what: str) -> Iterator[Finding]:
    seen: dict[str, Node] = {}
    for name in names:
        if name.known and name.text and (first := seen.setdefault(name.text, name)) is not name:
            message = f"{what} {quoted(name.text)} is there twice"
            yield Finding(name, message, related=[Label(first, "the first")])
