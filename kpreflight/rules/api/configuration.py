"""ConfigMaps and Secrets. No message here holds a value."""

from __future__ import annotations

import json
from binascii import a2b_base64
from collections.abc import Iterator
from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    INVALID,
    REQUIRED,
    TOO_LARGE,
    Constraint,
    code,
    first,
    mapping,
)
from kpreflight.rules.api.formats import CONFIG_KEY, byte_count
from kpreflight.rules.api.tables import conflict, constrain
from kpreflight.wording import quoted

_MOST_BYTES = 1024 * 1024
# The keys that each type of Secret needs.
_SECRET_KEYS = {
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
}
_ACCOUNT = "kubernetes.io/service-account.name"


def _size(plain: str, encoded: str) -> Constraint:
    def is_small(raw: dict[str, Any]) -> bool:
        texts = (*raw.get(plain, {}).values(), *raw.get(encoded, {}).values())
        return sum(map(len, texts)) < _MOST_BYTES // 4  # A character takes up to four bytes.

    def explain(root: Node) -> Iterator[Finding]:
        texts = root[plain].mapping
        blobs = [blob for key, blob in root[encoded].mapping.items() if key not in texts]
        size = byte_count(texts.values()) + sum(len(_decoded(blob)) for blob in blobs)
        if size > _MOST_BYTES:
            message = f"a {root.resource.kind} must hold at most {_MOST_BYTES} bytes, not {size}"
            yield Finding(root[plain] or root[encoded], message, rule=TOO_LARGE, on_key=True)

    return Constraint(is_small, explain)


def _both_kinds(binary: Node) -> Iterator[Finding]:
    for key, entry in binary.items():
        if (other := binary.parent["data"][key]).raw is not None:
            yield conflict(entry, "must not be in `data` too", other)


def _typed_secret(secret_type: Node) -> Iterator[Finding]:
    secret, kind = secret_type.parent, secret_type.value
    held = dict(secret["data"].items()) | dict(secret["stringData"].items())
    prefix = f"a Secret of type {quoted(kind)} needs"
    for key in _SECRET_KEYS.get(kind, ()):
        if key not in held or (key == "ssh-privatekey" and not held[key].value):
            yield Finding(secret_type, f"{prefix} the key '{key}'", rule=REQUIRED)
        elif key.startswith(".docker") and not _is_json_object(held[key]):
            message = f"{prefix} a JSON object under '{key}'"
            yield Finding(held[key], message, rule=INVALID, on_key=True)
    if kind == "kubernetes.io/basic-auth" and not held.keys() & {"username", "password"}:
        yield Finding(secret_type, f"{prefix} the key 'username' or 'password'", rule=REQUIRED)
    account = secret.at("metadata", "annotations", _ACCOUNT)
    if kind == "kubernetes.io/service-account-token" and not account.value:
        yield Finding(secret_type, f"{prefix} the annotation '{_ACCOUNT}'", rule=REQUIRED)


def _decoded(blob: str | list[int]) -> bytes:
    return a2b_base64(blob) if isinstance(blob, str) else bytes(blob)


def _is_json_object(entry: Node) -> bool:
    is_encoded = entry.path[0] == "data"
    text = _decoded(entry.value).decode(errors="replace") if is_encoded else entry.value
    try:
        # `int` refuses NaN and Infinity, as the server does.
        return isinstance(json.loads(text, parse_constant=int), dict | None)
    except (ValueError, RecursionError):
        return False


_KEYS = mapping(CONFIG_KEY)

constrain(
    "core.ConfigMap",
    _size("data", "binaryData"),
    data=_KEYS,
    binaryData=first(_KEYS, code(_both_kinds)),
)
constrain(
    "core.Secret",
    _size("stringData", "data"),
    data=_KEYS,
    stringData=_KEYS,
    type=Constraint("Opaque".__eq__, _typed_secret),
)
