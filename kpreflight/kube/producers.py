"""Objects that are in no manifest and exist all the same: controllers make them, or people do."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from itertools import product as combinations
from typing import Any, NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.pods import each
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope, may_share_namespace
from kpreflight.settings import Settings
from kpreflight.shipped import table


class Product(NamedTuple):
    name: str  # May hold `*`.
    namespace: str | None  # None: any.
    producer: Resource
    path: tuple[str | int, ...]  # Where the producer names it.
    keys: frozenset[str] | None  # None: not known.


def is_external(settings: Settings, gk: str, name: str, namespace: str | None) -> bool:
    """Whether the object is built into clusters, or the configuration says that it exists."""
    kind = gk.partition("/")[2]
    for entry in (*settings.external, *table("producers")["everywhere"]):
        entry_kind, *space, pattern = entry.split("/", 2)
        in_space = not space or (fnmatchcase(namespace, space[0]) if namespace else pattern != "*")
        if entry_kind in (kind, "*") and in_space and fnmatchcase(name, pattern):
            return True
    return False


def producers_of(scope: Scope, gk: str, name: str, namespace: str | None) -> list[Product]:
    """What in the unit's cluster makes this object."""
    catalogue = scope.cluster.derived(Products)
    exact, patterns = catalogue.of_kind(gk)
    found = [*exact.get(name, ()), *(p for p in patterns if fnmatchcase(name, p.name))]
    return [product for product in found if may_share_namespace(product.namespace, namespace)]


class Products:
    """What the objects of an index make. For `Index.derived`."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._by_kind: dict[str, tuple[dict[str, list[Product]], list[Product]]] = {}

    def of_kind(self, gk: str) -> tuple[dict[str, list[Product]], list[Product]]:
        """Those with an exact name, by name, and those with a pattern."""
        if gk not in self._by_kind:
            exact, patterns = self._by_kind[gk] = {}, []
            for product in self._all(gk.partition("/")[2]):
                is_pattern = "*" in product.name
                (patterns if is_pattern else exact.setdefault(product.name, [])).append(product)
        return self._by_kind[gk]

    def _all(self, kind: str) -> Iterator[Product]:
        if not self._index.by_kind:
            return
        settings = next(iter(self._index.by_kind.values()))[0].settings
        for row in (*table("producers")["producers"], *settings.producers):
            if kind in _as_list(row["makes"]):
                for producer in self._index.of_kind(*_as_list(row["kind"])):
                    yield from _products(row, producer)


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _products(row: Mapping[str, Any], producer: Resource) -> Iterator[Product]:
    if "when" in row and not any(_is_set(producer, path) for path in row["when"]):
        return
    root, keys = producer.root, None
    if "keys" in row and not any(_fields(root, path) for path in row.get("more-keys-when", ())):
        keys = frozenset(key for path in row["keys"] for key in _keys(root, path))
        keys = None if not keys or any("*" in key for key in keys) else keys
    namespace = None if row.get("any-namespace") else producer.namespace
    for template in _as_list(row["name"]):
        for name, path in _expanded(root, template):
            yield Product(name, namespace, producer, path, keys)


def _fields(root: Node, path: str) -> list[Node]:
    return each(root, _steps(path))


@cache
def _steps(path: str) -> tuple[str, ...]:
    steps = re.findall(r"\[([^\]]+)\]|([^.\[]+)", path)
    return tuple(bracketed or plain for bracketed, plain in steps)


def _is_set(producer: Resource, path: str) -> bool:
    """Most objects lack the field's very name, which shows without unpacking them."""
    name = "".join(_steps(path)[-1:]).strip("*")
    return name.encode() in producer.fingerprint and bool(_fields(producer.root, path))


def _keys(root: Node, path: str) -> Iterator[str]:
    for node in _fields(root, path):
        yield from map(_pattern, node.raw if isinstance(node.raw, dict) else [node.raw])


def _pattern(value: object) -> str:
    """A value with its template variables as wildcards."""
    return re.sub(r"\{\{.*?\}\}|\$\{.*?\}", "*", str(value))


def _expanded(root: Node, template: str) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    """The names for `{spec.a|metadata.name}-x`: the first alternative that is set counts."""
    pieces = re.split(r"\{([^}]+)\}", template)
    choices = [
        next(filter(None, (_fields(root, path) for path in alternatives.split("|"))), [])
        for alternatives in pieces[1::2]
    ]
    for nodes in combinations(*choices):
        pieces[1::2] = [_pattern(node.raw) for node in nodes]
        yield "".join(pieces), nodes[0].path if nodes else ("metadata", "name")
