"""The types of CEL values, with the largest size that the API server reckons with."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Fields(NamedTuple):
    """The fields of an object."""

    lookup: Callable[[str], Type | None]
    names: Callable[[], list[str]]


class Type(NamedTuple):
    # A name of CEL's, `object`, `optional`, `opaque` (a quantity, an address...), or `unknown`
    # for what this package lost track of.
    kind: str
    size: int = 0
    element: Type | None = None  # Of a list, a map or an optional.
    fields: Fields | None = None
    is_text: bool = False  # A duration or a timestamp that the data holds as a string.
    is_unordered: bool = False  # A list that the server compares and adds as a set or a map.

    @property
    def is_open(self) -> bool:
        return self.kind in ("dyn", "unknown")

    @property
    def inner(self) -> Type:
        return self.element or (self if self.kind == "dyn" else UNKNOWN)

    def __str__(self) -> str:
        return f"{self.kind}({self.element})" if self.element else self.kind


BOOL, INT, STRING, DYN, UNKNOWN = map(Type, ("bool", "int", "string", "dyn", "unknown"))
_MAY_BE_NULL = ("null", "object", "duration", "timestamp", "optional", "opaque")


def optional_of(element: Type) -> Type:
    return Type("optional", element=element)


def object_of(fields: dict[str, Type]) -> Type:
    return Type("object", fields=Fields(fields.get, lambda: list(fields)))


def unsized(type: Type) -> Type:
    """The server loses sight of the schema's bounds behind a computed value."""
    fields = type.fields
    if fields:
        lookup = fields.lookup
        fields = Fields(lambda name: (found := lookup(name)) and unsized(found), fields.names)
    return type._replace(size=0, element=type.element and unsized(type.element), fields=fields)


def are_alike(one: Type, other: Type) -> bool:
    """False only if the server is sure to tell them apart."""
    if one.is_open or other.is_open:
        return True
    if "null" in (one.kind, other.kind):
        return one.kind in _MAY_BE_NULL and other.kind in _MAY_BE_NULL
    return one.kind == other.kind and (not one.element or are_alike(one.inner, other.inner))
