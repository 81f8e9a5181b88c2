"""The view through which rules read an object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kpreflight.kube.quantity import parse_quantity
from kpreflight.source.paths import FieldPath, dig

if TYPE_CHECKING:
    from kpreflight.kube.resource import Resource

_EMPTY: dict[str, Any] = {}


class UndecidableError(Exception):
    """A rule read a value that is invalid, encrypted or set at deploy time. It ends silently."""


class Node:
    """A field and its path. An absent, null or mistyped field reads as None or as empty.

    `raw` is the plain value with no guard against unknown values, for code that must be fast.
    """

    __slots__ = ("path", "raw", "resource")

    def __init__(self, raw: Any, path: FieldPath, resource: Resource) -> None:
        self.raw = raw
        self.path = path
        self.resource = resource

    def __getitem__(self, key: str | int) -> Node:
        raw = self.raw
        if type(raw) is dict:
            child = raw.get(key)
        else:
            child = raw[key] if type(raw) is list and type(key) is int and key < len(raw) else None
        return self.__class__(child, self.path + (key,), self.resource)  # noqa: RUF005

    def at(self, *path: str | int) -> Node:
        return self.__class__(dig(self.raw, *path), self.path + path, self.resource)

    def __bool__(self) -> bool:
        """Whether the field is set, even to `false`, `0` or something empty."""
        return self.raw is not None

    def __contains__(self, key: str) -> bool:
        """Whether the mapping sets this key."""
        return type(self.raw) is dict and self.raw.get(key) is not None

    def __iter__(self) -> Iterator[Node]:
        """The items of a list."""
        if type(self.raw) is not list:
            return iter(())
        view, path, resource = self.__class__, self.path, self.resource
        return iter([view(item, (*path, i), resource) for i, item in enumerate(self.raw)])

    def __len__(self) -> int:
        return len(self.raw) if type(self.raw) in (list, dict) else 0

    def items(self) -> list[tuple[str, Node]]:
        """The entries of a mapping."""
        if type(self.raw) is not dict:
            return []
        view, path, resource = self.__class__, self.path, self.resource
        return [(key, view(item, (*path, key), resource)) for key, item in self.raw.items()]

    def get(self, key: str, default: Any = None) -> Any:
        """A child's plain value; faster than `node[key].value`."""
        value = self.raw.get(key) if type(self.raw) is dict else None
        return default if value is None else value

    @property
    def value(self) -> Any:
        return self.raw

    @property
    def text(self) -> str | None:
        return self.raw if type(self.raw) is str else None

    @property
    def integer(self) -> int | None:
        return self.raw if type(self.raw) is int else None

    @property
    def mapping(self) -> dict[str, Any]:
        """The plain mapping, empty if there is none. Not to be changed."""
        value = self.value
        return value if type(value) is dict else _EMPTY

    def quantity(self) -> int | None:
        """The quantity in billionths of its unit."""
        value = self.value
        return parse_quantity(value) if type(value) in (str, int, float) else None

    @property
    def known(self) -> bool:
        """Whether this value, and all that it holds, can be read."""
        return True

    @property
    def key(self) -> str | int | None:
        return self.path[-1] if self.path else None

    @property
    def parent(self) -> Node:
        return self.up(1)

    def up(self, levels: int) -> Node:
        return self.resource.at(*self.path[:-levels])


class GuardedNode(Node):
    """The view of an object with unknown values: reading one raises `UndecidableError`."""

    __slots__ = ()

    def _require_own_value(self) -> None:
        if self.resource.is_unknown(self.path):
            raise UndecidableError

    def __bool__(self) -> bool:
        return self.raw is not None or self.resource.is_unknown(self.path)

    def __contains__(self, key: str) -> bool:
        return bool(self[key])

    def __iter__(self) -> Iterator[Node]:
        self._require_own_value()
        return super().__iter__()

    def __len__(self) -> int:
        self._require_own_value()
        return super().__len__()

    def items(self) -> list[tuple[str, Node]]:
        self._require_own_value()
        return super().items()

    def get(self, key: str, default: Any = None) -> Any:
        value = self[key].value
        return default if value is None else value

    @property
    def value(self) -> Any:
        if not self.known:
            raise UndecidableError
        return self.raw

    @property
    def text(self) -> str | None:
        self._require_own_value()
        return super().text

    @property
    def integer(self) -> int | None:
        self._require_own_value()
        return super().integer

    @property
    def known(self) -> bool:
        return self.resource.is_known(self.path)
