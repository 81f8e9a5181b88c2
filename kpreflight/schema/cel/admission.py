"""The variables of an expression in admission control, and in a device selector."""

from __future__ import annotations

from kpreflight.schema.cel.types import BOOL, DYN, STRING, UNKNOWN, Type, object_of


def _texts(*names: str) -> dict[str, Type]:
    return dict.fromkeys(names, STRING)


_KIND = object_of(_texts("group", "version", "kind"))
_RESOURCE = object_of(_texts("group", "version", "resource"))
_STRINGS = Type("list", element=STRING)
_USER = _texts("username", "uid") | {"groups": _STRINGS, "extra": Type("map", element=_STRINGS)}
_REQUEST = {
    **_texts("subResource", "requestSubResource", "name", "namespace", "operation"),
    **dict.fromkeys(("kind", "requestKind"), _KIND),
    **dict.fromkeys(("resource", "requestResource"), _RESOURCE),
    "userInfo": object_of(_USER),
    "dryRun": BOOL,
    "options": DYN,
}

ADMISSION = {
    "object": DYN,
    "oldObject": DYN,
    "request": object_of(_REQUEST),
    "namespaceObject": object_of(dict.fromkeys(("metadata", "spec", "status"), UNKNOWN)),
    "authorizer": UNKNOWN,
}

_DEVICE_FIELDS = dict.fromkeys(("attributes", "capacity", "allowMultipleAllocations"), UNKNOWN)
DEVICE = {"device": object_of(_texts("driver") | _DEVICE_FIELDS)}
