"""What a reference shows by itself."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from kpreflight.findings import ERROR, Outcome
from kpreflight.images.reference import reference_or_none
from kpreflight.images.uses import IMAGE_USERS, ImageUse, image_uses
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule, prepare

_OTHERS = (
    "image/placeholder",
    "image/moving-tag",
    "image/stale-tag",
    "image/ip-registry",
    "image/doubled-registry",
)


@summary
def _doubtful_uses(resource: Resource) -> list[ImageUse]:
    return [use for use in image_uses(resource) if not _is_plain_release(use.text)]


prepare("image", IMAGE_USERS, _doubtful_uses)


@cross_rule("image/invalid-reference", ERROR, IMAGE_USERS, also=_OTHERS)
def references_are_sound(resource: Resource, scope: Scope) -> Iterator[Outcome]:
    for use in _doubtful_uses(resource):
        from kpreflight.rules.image._reference_faults import faults

        yield from faults(resource, use)


@lru_cache(maxsize=4096)
def _is_plain_release(text: str) -> bool:
    """Nearly every image: a valid name on a named host, with a numbered tag or a digest."""
    reference = reference_or_none(text)
    if reference is None or not reference.registry.rstrip("0123456789:")[-1:].isalpha():
        return False
    if "." in reference.repository or "your" in text:
        return False
    version = (reference.tag or "").removeprefix("v")
    return bool(reference.digest) or version.replace(".", "").isdigit()
