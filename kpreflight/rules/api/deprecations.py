"""Built-in APIs that are in the schemas, and yet on their way in or out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import INFO, Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api.tables import GATE
from kpreflight.rules.registry import EVERY_OBJECT, rule
from kpreflight.schema.builtin import api_of
from kpreflight.schema.versions import minors

# Since 1.24, a new beta API is off unless the cluster asks for it. These are older.
_BETAS_ON = ("flowcontrol.apiserver.k8s.io/", "autoscaling/")
_ENDPOINTS_DEPRECATED = 33


def _is_stable(data: dict[str, Any]) -> object:
    return data["apiVersion"].endswith("v1") and data["kind"] != "Endpoints"


@rule("api/deprecated", INFO, EVERY_OBJECT, also=(GATE,), unless=_is_stable)
def api_lifecycle(root: Node) -> Iterator[Finding]:
    resource = root.resource
    api_version, kind, minor = resource.api_version, resource.kind, resource.settings.minor
    if resource.gk == "core/Endpoints" and minor >= _ENDPOINTS_DEPRECATED:
        message = f"Endpoints is deprecated since Kubernetes 1.{_ENDPOINTS_DEPRECATED}"
        yield Finding(root["kind"], message, help="use a discovery.k8s.io/v1 EndpointSlice")
    is_prerelease = "alpha" in api_version or "beta" in api_version
    if not is_prerelease or (api_version, kind) not in api_of(minor).kinds:
        return
    stable = f"{resource.group}/v1", f"{resource.group}/v2"
    successor = max((each for each in stable if (each, kind) in api_of(minor).kinds), default=None)
    advice = successor and f"use {successor}"
    if not api_version.startswith(_BETAS_ON) and kind != "CSIStorageCapacity":
        message = f"{api_version} {kind} is not served unless the cluster switches it on"
        yield Finding(root["apiVersion"], message, help=advice, rule=GATE)
        return
    gone = next(m for m in minors() if m > minor and (api_version, kind) not in api_of(m).kinds)
    message = f"{api_version} {kind} will be removed in Kubernetes 1.{gone}"
    yield Finding(root["apiVersion"], message, help=advice)
