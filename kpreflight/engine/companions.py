"""Files that are no Kubernetes objects and that rules read all the same."""

from __future__ import annotations

import os
from typing import Any

from kpreflight.kube.resource import COMPANION_GROUP

_CATALOG_KINDS = {
    "olm.package": "CatalogPackage",
    "olm.channel": "CatalogChannel",
    "olm.bundle": "CatalogBundle",
}


def as_object(path: str, value: dict[str, Any]) -> dict[str, Any] | None:
    """An entry of a file-based catalog, or a bundle's annotations, dressed as an object."""
    kind = _CATALOG_KINDS.get(str(value.get("schema")))
    if kind is None and _is_bundle_annotations(path, value.get("annotations")):
        kind = "BundleAnnotations"
    identity = {"apiVersion": f"{COMPANION_GROUP}/v1", "kind": kind}
    return {**value, **identity, "metadata": {"name": value.get("name")}} if kind else None


def _is_bundle_annotations(path: str, annotations: object) -> bool:
    folder, name = os.path.split(path)
    return (
        (os.path.basename(folder), name) == ("metadata", "annotations.yaml")
        and isinstance(annotations, dict)
        and any(key.startswith("operators.operatorframework.io.") for key in annotations)
    )
