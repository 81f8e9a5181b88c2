"""Objects whose `apiVersion` and `kind` the API server does not serve."""

from __future__ import annotations

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.resource import Resource
from kpreflight.schema.builtin import Api, api_of
from kpreflight.schema.versions import minors
from kpreflight.shipped import table
from kpreflight.wording import closest, quoted


def unserved(resource: Resource, api: Api) -> Finding | None:
    """None for a custom kind."""
    group, kind = resource.group, resource.kind
    if any(map(str.isspace, resource.api_version)):
        node, meant = resource.at("apiVersion"), "".join(resource.api_version.split())
        message = f"`apiVersion` {quoted(resource.api_version)} must not hold white space"
        fix = Fix.safe(f"use {meant}", Edit.set(node, meant))
        return Finding(node, message, fix=fix, rule="schema/unknown-kind", severity=ERROR)
    if "." in group and not group.endswith(".k8s.io") and resource.version:
        return None
    versions = sorted((version for version, k in api.kinds if k == kind), reverse=True)
    served = sorted(versions, key=lambda v: (not v.startswith(group), "alpha" in v, "beta" in v))
    if "." in group and group not in api.groups and not served:
        return None
    return _removed(resource, api, served) or _unknown(resource, api, served)


def _removed(resource: Resource, api: Api, served: list[str]) -> Finding | None:
    api_version, kind = resource.api_version, resource.kind
    rows = [row for row in table("removed-apis")["removed"] if api_version in row["versions"]]
    row = next((row for row in rows if kind in row["kinds"]), None)
    if row:
        gone = row["in"]
    else:
        earlier = (minor for minor in reversed(minors()) if minor < api.minor)
        is_prerelease = "alpha" in api_version or "beta" in api_version
        last = is_prerelease and next((m for m in earlier if _serves(m, resource)), None)
        if not last:
            return None
        gone = last + 1
    message = f"{api_version} {kind} was removed in Kubernetes 1.{gone}"
    node, advice, fix = resource.at("apiVersion"), row and row.get("change"), None
    if served:
        message += f"; use {served[0]}"
        fix = None if advice else Fix.unsafe(f"use {served[0]}", Edit.set(node, served[0]))
    return Finding(node, message, help=advice, fix=fix, rule="schema/removed-api", severity=ERROR)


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
