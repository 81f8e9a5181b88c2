"""The API server's estimate of what a call costs at worst. Where they differ, this one is lower."""

from __future__ import annotations

from collections.abc import Sequence

from kpreflight.schema.cel.types import Type

_SCANS = (
    *("url", "ip", "cidr", "isIP", "isCIDR", "quantity", "isQuantity", "semver", "isSemver"),
    "format",
)
_COPIES = ("lowerAscii", "upperAscii", "substring", "trim")
_LIST_SCANS = ("isSorted", "sum", "max", "min", "indexOf", "lastIndexOf")
_TEXTS = ("string", "bytes")
UNBOUNDED = 2**64
_UNSIZED = (
    *("string", "charAt", "format", "orValue"),
    *("getScheme", "getHost", "getHostname", "getPort", "getEscapedPath"),
)
_UNSIZED_UNTIL = 34  # The newest version on which this was confirmed.


def loses_size(name: str, arguments: Sequence[Type], minor: int) -> bool:
    """Whether the server takes the string that this returns to be of any length."""
    is_sized = not arguments or arguments[0].kind == "bytes"
    return name in _UNSIZED and not is_sized and minor <= _UNSIZED_UNTIL


def _scan(size: int) -> int:
    """Reading costs a tenth for each byte, rounded up."""
    return -(-size // 10)


def call_cost(name: str, arguments: Sequence[Type]) -> tuple[int, int]:
    """The cost of the call itself, and the size of its result."""
    if not arguments:
        return 1, 0
    first, last = arguments[0], arguments[-1]
    size = first.size
    orders_texts = name in ("_<_", "_<=_", "_>_", "_>=_") and first.kind in _TEXTS
    if orders_texts or name in ("_==_", "_!=_"):
        return _scan(min(size, last.size)), 0
    if name == "_+_" and first.kind in (*_TEXTS, "list"):
        return 1 if first.kind == "list" else _scan(size + last.size), size + last.size
    if name == "@in" and last.kind == "list":
        return last.size, 0
    if name in ("matches", "find", "findAll"):
        return _scan(size + 1) * -(-arguments[1].size // 4), 0
    if name == "contains":
        return _scan(size) * _scan(last.size), 0
    if name in ("startsWith", "endsWith"):
        return _scan(last.size), 0
    if name in _SCANS or name in _COPIES:
        return _scan(size), size if name in _COPIES else 0
    if name in ("split", "replace"):
        return _scan(2 * size), size if len(arguments) == 2 else 0
    if name in _LIST_SCANS:
        each = 1 + (_scan(first.inner.size) if first.inner.kind in _TEXTS else 0)
        return size * each if first.kind == "list" else _scan(size), 0
    if name == "validate":
        return _scan(last.size) * 32, 0
    if name == "join":
        return _scan(size * first.inner.size), size * first.inner.size
    if name.startswith("sets."):
        return size * last.size, 0
    return 1, 0
