"""Objects whose `apiVersion` and `kind` the API server does not serve."""

from __future__ import annotations

from functools import lru_cache

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.resource import Resource
from kpreflight.schema.builtin import Api, api_of
from kpreflight.schema.versions import minors
from kpreflight.shipped import table
from kpreflight.wording import closest, quoted


def unserved(resource: Resource, api: Api) -> Finding | None:
    """None for a custom kind."""
    if _is_custom(api, resource.api_version, resource.kind):
        return None
    if any(map(str.isspace, resource.api_version)):
        node, meant = resource.at("apiVersion"), "".join(resource.api_version.split())
        message = f"`apiVersion` {quoted(resource.api_version)} must not hold white space"
        fix = Fix.safe(f"use {meant}", Edit.set(node, meant))
        return Finding(node, message, fix=fix, rule="schema/unknown-kind", severity=ERROR)
    served = _versions_serving(api, resource.kind, resource.group)
    return _removed(resource, api, served) or _unknown(resource, api, served)


@lru_cache(maxsize=4096)
def _is_custom(api: Api, api_version: str, kind: str) -> bool:
    group, _, version = api_version.rpartition("/")
    if "." not in group or any(map(str.isspace, api_version)):
        return False
    if version and not group.endswith(".k8s.io"):
        return True
    # CRDs live below k8s.io too, but there a built-in kind's name means a mistyped group.
    return group not in api.groups and not _versions_serving(api, kind, group)


def _versions_serving(api: Api, kind: str, group: str) -> list[str]:
    """The best first: of this group, stable, and new."""
    versions = sorted((version for version, each in api.kinds if each == kind), reverse=True)
    return sorted(versions, key=lambda v: (not v.startswith(group), "alpha" in v, "beta" in v))


def _removed(resource: Resource, api: Api, served: list[str]) -> Finding | None:
    api_version, kind = resource.api_version, resource.kind
    rows = [row for row in table("removed-apis")["removed"] if api_version in row["versions"]]
    row = next((row for row in rows if kind in row["kinds"]), None)
    gone = row["in"] if row else _prerelease_gone_in(resource, api)
    if gone is None:
        return None
    message = f"{api_version} {kind} was removed in Kubernetes 1.{gone}"
    node, advice, fix = resource.at("apiVersion"), row and row.get("change"), None
    if served:
        message += f"; use {served[0]}"
        fix = None if advice else Fix.unsafe(f"use {served[0]}", Edit.set(node, served[0]))
    return Finding(node, message, help=advice, fix=fix, rule="schema/removed-api", severity=ERROR)


def _prerelease_gone_in(resource: Resource, api: Api) -> int | None:
    if "alpha" not in resource.api_version and "beta" not in resource.api_version:
        return None
    earlier = (minor for minor in reversed(minors()) if minor < api.minor)
    return next((minor + 1 for minor in earlier if _serves(minor, resource)), None)


def _serves(minor: int, resource: Resource) -> bool:
    return (resource.api_version, resource.kind) in api_of(minor).kinds


def _unknown(resource: Resource, api: Api, served: list[str]) -> Finding:
    api_version, kind = resource.api_version, resource.kind
    message = f"Kubernetes 1.{api.minor} has no kind {quoted(kind)} in {quoted(api_version)}"
    since = next((m for m in minors() if m > api.minor and _serves(m, resource)), None)
    if served:
        node, meant = resource.at("apiVersion"), closest(api_version, served, cutoff=0.95)
        meant = meant or served[0]
    else:
        node = resource.at("kind")
        meant = closest(kind, (k for version, k in api.kinds if version == api_version))
    advice = fix = None
    if since:
        advice = f"it is served from Kubernetes 1.{since} on"
    elif meant:
        advice, fix = f"did you mean '{meant}'?", Fix.unsafe(f"use {meant}", Edit.set(node, meant))
    return Finding(node, message, help=advice, fix=fix, rule="schema/unknown-kind", severity=ERROR)
