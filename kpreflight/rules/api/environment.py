"""Environment variables, and the downward API that volumes share with them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.kube.quantity import parse_quantity
from kpreflight.rules.api.constraints import (
    NAME,
    UNSUPPORTED,
    Constraint,
    before,
    code,
    enum,
    first,
    refused,
    since,
    value,
)
from kpreflight.rules.api.formats import (
    CONFIG_KEY,
    DNS_LABEL,
    FILE_MODE,
    FILE_PATH,
    NO_BACKSTEPS,
    SUBDOMAIN,
)
from kpreflight.rules.api.tables import any_of, constrain, exclusive, fields, one_of, required
from kpreflight.wording import listed

_POD_FIELDS = "metadata.name metadata.namespace metadata.uid"
_ENV_FIELDS = (
    "spec.nodeName spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs"
)
_SOURCES = "secretKeyRef configMapKeyRef fieldRef resourceFieldRef"
_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_CPU_DIVISORS = ("1m", "1")
_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")


def _printable(name: str) -> str | None:
    is_valid = name.isascii() and name.isprintable() and "=" not in name
    return None if is_valid else "must be printable ASCII without '='"


def _identifier(name: str) -> str | None:
    if re.fullmatch(r"[-._A-Za-z][-._A-Za-z0-9]*", name):
        return names.config_key(name[:3])  # It must not be '.', or start with '..'.
    return "must be letters, digits, '_', '-' and '.', and not start with a digit"


def _subscript(path: Node) -> Iterable[Finding]:
    """`metadata.labels['app']`."""
    field, _, key = path.raw.removesuffix("']").partition("['")
    if field not in ("metadata.labels", "metadata.annotations"):
        return [refused(path, "may have a key only after `metadata.labels` or `.annotations`")]
    problem = names.qualified_name(key if field == "metadata.labels" else key.lower())
    return [refused(path, f"has a key that {problem}")] if problem else []


def _field_ref(plain: str) -> Constraint:
    known = enum(f"{_POD_FIELDS} {plain}")

    def explain(path: Node) -> Iterable[Finding]:
        if path.raw.endswith("']") and "['" in path.raw:
            return _subscript(path)
        # An old name of `spec.nodeName`.
        return [] if path.raw == "spec.host" and "env" in path.path else known.explain(path)

    return fields(
        required("fieldPath"), apiVersion=enum("v1"), fieldPath=known.wrapped(known.holds, explain)
    )


def _resource(name: str) -> str | None:
    side, _, resource = name.partition(".")
    is_resource = resource in _RESOURCES or resource.startswith("hugepages-")
    if side in ("limits", "requests") and is_resource:
        return None
    return f"must be 'limits.' or 'requests.' and {listed(_RESOURCES, 'or')}"


def _divisor(divisor: Node) -> Iterator[Finding]:
    resource = divisor.parent.get("resource", "")
    accepted = _CPU_DIVISORS if resource.endswith(".cpu") else _BYTE_DIVISORS
    if not _resource(resource) and divisor.quantity() not in (0, *map(parse_quantity, accepted)):
        yield refused(divisor, f"must be {listed(accepted, 'or', most=13)}", UNSUPPORTED)


_VARIABLE = Constraint(
    lambda name: name.isascii() and name.isidentifier(),  # Too varied to be remembered.
    first(value(_printable, NAME), before(32, value(_identifier, NAME))).explain,
)
# A trailing '-' passes here, as the server checks these names as if they were prefixes.
_SOURCE_NAME = value(lambda name: names.dns_subdomain(re.sub(r".-\Z", "a", name)), NAME)

constrain("core.EnvVar", required("name"), exclusive("value valueFrom"), name=_VARIABLE)
constrain(
    "core.EnvVarSource",
    any_of(f"{_SOURCES} fileKeyRef"),
    first(exclusive(_SOURCES), since(35, exclusive(f"{_SOURCES} fileKeyRef"))),
    fieldRef=_field_ref(_ENV_FIELDS),
)
constrain(
    "core.ConfigMapKeySelector core.SecretKeySelector",
    required("name key"),
    name=SUBDOMAIN,
    key=CONFIG_KEY,
)
constrain(
    "core.FileKeySelector",
    required("volumeName path key"),
    volumeName=DNS_LABEL,
    path=NO_BACKSTEPS,
    key=_VARIABLE,
)
constrain("core.EnvFromSource", one_of("configMapRef secretRef"), prefix=_VARIABLE)
constrain("core.ConfigMapEnvSource core.SecretEnvSource", required("name"), name=_SOURCE_NAME)
constrain(
    "core.ResourceFieldSelector",
    required("resource"),
    resource=value(_resource, UNSUPPORTED),
    divisor=code(_divisor),
)
constrain(
    "core.DownwardAPIVolumeFile",
    required("path"),
    one_of("fieldRef resourceFieldRef"),
    path=FILE_PATH,
    mode=FILE_MODE,
    fieldRef=_field_ref("metadata.labels metadata.annotations"),
    resourceFieldRef=required("containerName"),
)
