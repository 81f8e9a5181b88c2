"""What Argo CD and Flux add to a kustomization before they build it."""

from __future__ import annotations

import os
import re
from typing import Any

from kpreflight.source.paths import dig
from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.entry import Entry
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.layout import joined


def with_argo_overrides(original: Kustomization, options: Any, entry: Entry) -> Kustomization:
    """`options` is the `kustomize` field of a source."""
    if not mapping_at(options):
        return original
    result = _with_shared_overrides(original, options, entry, "namespace")
    if pairs := mapping_at(options, "commonLabels"):
        selectors = dig(options, "labelWithoutSelector") is not True
        labels = {"pairs": pairs, "includeSelectors": selectors}
        result.append("labels", labels, entry.at("commonLabels"))
    if annotations := mapping_at(options, "commonAnnotations"):
        all_annotations = {**mapping_at(result.data, "commonAnnotations"), **annotations}
        result.set("commonAnnotations", all_annotations, entry.at("commonAnnotations"))
    for index, image in enumerate(list_at(options, "images")):
        result.set_image(_image(text_at(image)), entry.at("images", index))
    for index, item in enumerate(list_at(options, "replicas")):
        if (count := str(dig(item, "count"))).isdecimal():
            result.append("replicas", {**item, "count": int(count)}, entry.at("replicas", index))
    return result


def with_flux_overrides(original: Kustomization, spec: Any, entry: Entry) -> Kustomization:
    result = _with_shared_overrides(original, spec, entry, "targetNamespace")
    for index, image in enumerate(list_at(spec, "images")):
        result.set_image(image, entry.at("images", index))
    if labels := mapping_at(spec, "commonMetadata", "labels"):
        result.append("labels", {"pairs": labels}, entry.at("commonMetadata", "labels"))
    return result


def _with_shared_overrides(
    original: Kustomization, options: Any, entry: Entry, namespace_field: str
) -> Kustomization:
    result = original.copy()
    if namespace := text_at(options, namespace_field):
        result.set("namespace", namespace, entry.at(namespace_field))
    for field in ("namePrefix", "nameSuffix"):
        if text_at(options, field):
            result.set(field, options[field], entry.at(field))
    for index, patch in enumerate(list_at(options, "patches")):
        result.append("patches", patch, entry.at("patches", index))
    may_be_missing = dig(options, "ignoreMissingComponents")
    for index, component in enumerate(list_at(options, "components")):
        if not may_be_missing or os.path.exists(joined(result.folder, text_at(component))):
            result.append("components", component, entry.at("components", index))
    return result


def _image(override: str) -> dict[str, str]:
    """`[name=]image[:tag][@digest]`"""
    name, _, new = override.rpartition("=")
    parts = re.fullmatch(r"(?s)(.*?)(?::([^/@:]*))?(?:@(.*))?", new)
    assert parts
    fields = {"name": name or parts[1], "newName": name and parts[1]}
    fields.update(newTag=parts[2], digest=parts[3])
    return {field: value for field, value in fields.items() if value}
