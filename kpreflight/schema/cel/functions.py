"""The functions that Kubernetes adds to CEL.

The bindings cannot carry opaque values, so quantities, versions, addresses and URLs are strings
in a canonical spelling, which `==` compares rightly. `ValueError` becomes an error value.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

_ITEM_TYPES = (
    *("bool", "int", "uint", "double", "string", "bytes", "list", "map<dyn,dyn>"),
    *("google.protobuf.Duration", "google.protobuf.Timestamp"),
)
_NAMED_FORMATS = (
    *("dns1123Label", "dns1123Subdomain", "dns1035Label", "qualifiedName", "labelValue"),
    *("dns1123LabelPrefix", "dns1123SubdomainPrefix", "dns1035LabelPrefix"),
    *("uri", "uuid", "byte", "date", "datetime"),
)


def _lazy(module: str, function: str, *first: Any) -> Callable[..., Any]:
    """Most rules call none of these, so their modules wait."""
    return lambda *rest: getattr(import_module(f"{__package__}.{module}"), function)(*first, *rest)


def _succeeds(function: Callable[..., Any]) -> Callable[..., bool]:
    def test(*arguments: Any) -> bool:
        try:
            function(*arguments)
        except ValueError:
            return False
        return True

    return test


def _index_of(items: Any, item: Any, step: int = 1) -> int:
    if isinstance(items, str):
        return items.find(item) if step == 1 else items.rfind(item)
    return next((i for i in range(len(items))[::step] if items[i] == item), -1)


def _index_overloads(step: int) -> dict[str, Callable[..., Any]]:
    """On strings too, for a receiver whose type only the data tells."""
    signatures = [f".list {kind} -> int" for kind in _ITEM_TYPES] + [".string string -> int"]
    return dict.fromkeys(signatures, partial(_index_of, step=step)) | {
        ".string string int -> int": lambda text, part, at: (
            text.find(part, at) if step == 1 else text.rfind(part, 0, at + len(part))
        )
    }


_net, _amount, _text = (partial(_lazy, module) for module in ("addresses", "amounts", "texts"))
_compare = _amount("compare")

# By name and signature. A leading dot marks a method, and `text` is a string or an opaque value.
FUNCTIONS: dict[str, dict[str, Callable[..., Any]]] = {
    "isSorted": {".list -> bool": lambda items: items == sorted(items)},
    "sum": {".list -> dyn": sum},
    "min": {".list -> dyn": min},
    "max": {".list -> dyn": max},
    "indexOfItem": _index_overloads(1),
    "lastIndexOfItem": _index_overloads(-1),
    "find": {".string string -> string": _text("find")},
    "findAll": dict.fromkeys(
        (".string string -> list<string>", ".string string int -> list<string>"), _text("find_all")
    ),
    "toDuration": {".string -> google.protobuf.Duration": _text("to_duration")},
    "toTimestamp": {".string -> google.protobuf.Timestamp": _text("to_timestamp")},
    "getMillisecondsInAll": {
        ".google.protobuf.Duration -> int": lambda span: int(span / span.resolution / 1000)
    },
    "jsonpatch.escapeKey": {
        "string -> string": lambda key: key.replace("~", "~0").replace("/", "~1")
    },
    **{f"format.{name}": {"-> opaque": partial(str, name)} for name in _NAMED_FORMATS},
    "format.named": {"string -> list<opaque>": lambda name: [name] * (name in _NAMED_FORMATS)},
    "validate": {".opaque string -> list<list<string>>": _text("validate")},
    "quantity": {"string -> opaque": _amount("quantity")},
    "isQuantity": {"string -> bool": _succeeds(_amount("quantity"))},
    "sign": {"opaque -> int": lambda amount: _compare(amount, "0")},
    "isInteger": {".opaque -> bool": _amount("is_integer")},
    "asInteger": {".opaque -> int": _amount("as_integer")},
    "asApproximateFloat": {".opaque -> double": _amount("as_float")},
    **{
        name: {f".opaque {kind} -> opaque": _amount("add", sign) for kind in ("opaque", "int")}
        for name, sign in (("add", 1), ("sub", -1))
    },
    "compareTo": {".opaque opaque -> int": _compare},
    "isGreaterThan": {".opaque opaque -> bool": lambda a, b: _compare(a, b) > 0},
    "isLessThan": {".opaque opaque -> bool": lambda a, b: _compare(a, b) < 0},
    "semver": dict.fromkeys(("string -> opaque", "string bool -> opaque"), _amount("semver")),
    "isSemver": dict.fromkeys(
        ("string -> bool", "string bool -> bool"), _succeeds(_amount("semver"))
    ),
    **{
        name: {".opaque -> int": _amount("version_part", index)}
        for index, name in enumerate(("major", "minor", "patch"))
    },
    "url": {"string -> opaque": _net("url")},
    "isURL": {"string -> bool": _succeeds(_net("url"))},
    **{
        f"get{part}": {".opaque -> string": _net("url_part", part)}
        for part in ("Scheme", "Host", "Hostname", "Port", "EscapedPath")
    },
    "getQuery": {".opaque -> map<string,list<string>>": _net("url_query")},
    "ip": {"string -> opaque": _net("ip"), ".opaque -> opaque": lambda cidr: cidr.split("/")[0]},
    "isIP": {"string -> bool": _succeeds(_net("ip"))},
    "ip.isCanonical": {"string -> bool": lambda text: _net("ip")(text) == text},
    "family": {".opaque -> int": lambda address: 6 if ":" in address else 4},
    **{
        f"is{name}": {".opaque -> bool": _net("is_in_class", name)}
        for name in ("Unspecified", "Loopback", "LinkLocalMulticast", "LinkLocalUnicast")
    },
    "isGlobalUnicast": {".opaque -> bool": _net("is_global_unicast")},
    "cidr": {"string -> opaque": _net("cidr")},
    "isCIDR": {"string -> bool": _succeeds(_net("cidr"))},
    "containsIP": {".opaque text -> bool": _net("contains_ip")},
    "containsCIDR": {".opaque text -> bool": _net("contains_cidr")},
    "masked": {".opaque -> opaque": _net("masked")},
    "prefixLength": {".opaque -> int": lambda cidr: int(cidr.split("/")[1])},
}
