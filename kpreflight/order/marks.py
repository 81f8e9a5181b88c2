"""The annotations that place an object in an install. Every run imports this, so it is small."""

from __future__ import annotations

from kpreflight.kube.resource import Resource, summary

WAVE = "argocd.argoproj.io/sync-wave"
ARGO_HOOK = "argocd.argoproj.io/hook"
ARGO_DELETE_POLICY = "argocd.argoproj.io/hook-delete-policy"
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
HELM_HOOK = "helm.sh/hook"
HOOK_WEIGHT = "helm.sh/hook-weight"
HELM_DELETE_POLICY = "helm.sh/hook-delete-policy"

_PREFIXES = ("argocd.argoproj.io/sync", "argocd.argoproj.io/hook", HELM_HOOK)


@summary
def marks(resource: Resource) -> dict[str, str] | None:
    metadata = resource.data.get("metadata")
    annotations = metadata.get("annotations") if type(metadata) is dict else None
    if type(annotations) is not dict:
        return None
    return {
        key: str(text) for key, text in annotations.items() if key.startswith(_PREFIXES)
    } or None


def mark(resource: Resource, key: str) -> str | None:
    found = marks(resource)
    return found.get(key) if found else None


def listed_in(resource: Resource, key: str) -> list[str]:
    """The items of a comma-separated annotation."""
    text = mark(resource, key)
    return [item.strip() for item in text.split(",") if item.strip()] if text else []


def as_integer(text: str | None) -> int | None:
    """As Go's `strconv.Atoi` reads it."""
    digits = text[1:] if text and text[0] in "+-" else text
    if not (text and digits and digits.isascii() and digits.isdigit() and len(digits) < 19):
        return None
    return int(text)


def has_unknown_marks(resource: Resource) -> bool:
    """Whether a deploy-time variable decides the object's place."""
    keys = (marks(resource) or ()) if resource.unknown else ()
    return any(resource.is_unknown(("metadata", "annotations", key)) for key in keys)
