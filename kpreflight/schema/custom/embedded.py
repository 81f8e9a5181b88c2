"""The checks on an object that a custom resource embeds (`x-kubernetes-embedded-resource`)."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy

from kpreflight.findings import Field, Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.schema.builtin import OBJECT_META, api_of
from kpreflight.schema.custom import refusals
from kpreflight.schema.custom.refusals import path_of
from kpreflight.schema.decode import decode
from kpreflight.settings import Settings
from kpreflight.wording import quoted


def _api_version(text: str) -> str | None:
    return None if text and text.count("/") < 2 else "must be `version` or `group/version`"


_IDENTITY = {"apiVersion": _api_version, "kind": lambda kind: names.dns_1035_label(kind.lower())}
_NAMES = {"name": names.path_segment, "namespace": names.dns_label}


def embedded_faults(node: Node, minor: int) -> list[Finding]:
    found = [*_identity_faults(node), *_metadata_faults(node["metadata"], minor)]
    return [finding for finding in found if not node.resource.is_unknown(path_of(finding))]


def _identity_faults(node: Node) -> Iterator[Finding]:
    for key, test in _IDENTITY.items():
        field = node[key]
        if field.raw is None:
            yield refusals.missing(Field(node.resource, field.path))
        elif field.text is None:
            yield refusals.mistyped(field, "string")
        else:
            yield from _misspelt(field, field.text, test)


def _misspelt(node: Node, text: str, test: names.Format) -> Iterator[Finding]:
    if problem := test(text):
        yield refusals.refusal(node, f"{quoted(text)} {problem}")


def _metadata_faults(node: Node, minor: int) -> Iterator[Finding]:
    if node.raw is None:
        return
    # Decoding cleans the data, so it gets a copy.
    copy = Resource({"apiVersion": "v1", "kind": "metadata", "metadata": deepcopy(node.raw)})
    copy.settings = Settings("", minor)
    for finding in decode(copy.root["metadata"], api_of(minor).named(OBJECT_META), []):
        finding.where, finding.fix = Field(node.resource, node.path + path_of(finding)[1:]), None
        yield finding
    clean = Node(copy.data.get("metadata"), node.path, node.resource)
    for key, test in _NAMES.items():
        if text := clean[key].text:
            yield from _misspelt(clean[key], text, test)
    for key, label in clean["labels"].items():
        yield from _misspelt(label, key, names.qualified_name)
        yield from _misspelt(label, label.raw, names.label_value)
    for key, annotation in clean["annotations"].items():
        yield from _misspelt(annotation, key.lower(), names.qualified_name)
