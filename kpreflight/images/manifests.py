"""Reads an image's facts from its manifests and its configuration. Layers are never fetched."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from kpreflight.images.argv import masked
from kpreflight.images.facts import ImageFacts, kept_labels
from kpreflight.images.reference import Reference, reference_or_none
from kpreflight.images.registry import Registry
from kpreflight.network import NetworkError, Reply, parse_url
from kpreflight.units.data import json_object, list_at, mapping_at, mappings_at

SOURCE = "the registry"
_DIGEST = r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}"
_IMAGE_CONFIGS = (
    "application/vnd.oci.image.config.v1+json",
    "application/vnd.docker.container.image.v1+json",
)
_ABSENT = ("MANIFEST_UNKNOWN", "NAME_UNKNOWN", "NOT_FOUND")
_USUAL_PLATFORMS = ("linux/amd64", "linux/")
_MOST_NESTED_INDEXES, _MOST_TAG_PAGES, _MOST_SIMILAR_TAGS = 3, 10, 3

Json = dict[str, Any]


def inspect(
    registry: Registry, reference: Reference, recall: Callable[[str], ImageFacts | None]
) -> ImageFacts:
    """`recall` gives the facts of a digest that was read before. Raises `NetworkError`."""
    repository, path = reference.repository, f"manifests/{reference.target}"
    # Docker Hub counts a GET as a pull, and a HEAD not.
    head = registry.ask(repository, path, "HEAD")
    announced = head.headers.get("docker-content-digest", "") if head.status == 200 else ""
    if re.fullmatch(_DIGEST, announced) and (known := recall(reference.digest or announced)):
        return known._replace(source=SOURCE)
    reply = registry.ask(repository, path)
    if reply.status == 404:
        return _absence(registry, reference, reply)
    manifest = json_object(reply.body)
    if manifest.get("schemaVersion") == 1:
        return ImageFacts(SOURCE)  # It exists, but has no configuration and no plain digest.
    digest = _digest_of(reply.body, reference.digest or "sha256:")
    if manifest.get("schemaVersion") != 2 or reference.digest not in (None, digest):
        raise NetworkError("the reply is not the manifest that was asked for")
    return _contents(registry, repository, manifest)._replace(digest=digest)


def _digest_of(body: bytes, like: str) -> str:
    algorithm = like.partition(":")[0]
    return f"{algorithm}:{hashlib.new(algorithm, body).hexdigest()}"


def _fetch(registry: Registry, repository: str, section: str, descriptor: Json) -> Json:
    digest = str(descriptor.get("digest"))
    if re.fullmatch(_DIGEST, digest):
        reply = registry.ask(repository, f"{section}/{digest}")
        if reply.status == 200 and _digest_of(reply.body, digest) == digest:
            return json_object(reply.body)
    raise NetworkError("a part of the image is missing or does not match its digest")


def _contents(registry: Registry, repository: str, manifest: Json, depth: int = 0) -> ImageFacts:
    if "manifests" in manifest and depth < _MOST_NESTED_INDEXES:
        return _of_index(registry, repository, manifest, depth)
    descriptor = mapping_at(manifest, "config")
    media_type = manifest.get("artifactType") or descriptor.get("mediaType")
    if not isinstance(media_type, str):
        raise NetworkError("the manifest names no configuration")
    if descriptor.get("mediaType") not in _IMAGE_CONFIGS:
        # Runtimes run WebAssembly modules, and overlook an old default of some build tools.
        is_unclear = "wasm" in media_type or media_type == "application/octet-stream"
        return ImageFacts(SOURCE, artifact=None if is_unclear else media_type)
    return _configured(_fetch(registry, repository, "blobs", descriptor))


def _of_index(registry: Registry, repository: str, index: Json, depth: int) -> ImageFacts:
    """The facts of its most usual platform, with the names of all."""
    entries = [entry for entry in mappings_at(index, "manifests") if not _is_attestation(entry)]
    if not entries:
        return ImageFacts(SOURCE)
    platforms = [_platform(mapping_at(entry, "platform")) for entry in entries]
    usual = (i for p in _USUAL_PLATFORMS for i, name in enumerate(platforms) if name.startswith(p))
    child = _fetch(registry, repository, "manifests", entries[next(usual, 0)])
    facts = _contents(registry, repository, child, depth + 1)
    if all(platforms):
        return facts._replace(platforms=tuple(sorted(set(platforms))))
    return facts if len(entries) == 1 else facts._replace(platforms=())


def _strings(holder: Json, key: str) -> list[str]:
    return [item for item in list_at(holder, key) if isinstance(item, str)]


def _is_attestation(entry: Json) -> bool:
    """Its empty configuration would read as an image that runs as root."""
    is_marked = "vnd.docker.reference.type" in mapping_at(entry, "annotations")
    return is_marked or mapping_at(entry, "platform").get("os") == "unknown"


def _platform(fields: Json) -> str:
    parts = [fields.get(key) for key in ("os", "architecture", "variant")]
    return "/".join(str(part) for part in parts if part) if all(parts[:2]) else ""


def _configured(image: Json) -> ImageFacts:
    config, platform = mapping_at(image, "config"), _platform(image)
    return ImageFacts(
        SOURCE,
        platforms=(platform,) if platform else (),
        user=str(config.get("User") or ""),
        entrypoint=tuple(masked(_strings(config, "Entrypoint"))),
        command=tuple(masked(_strings(config, "Cmd"))),
        labels=kept_labels(mapping_at(config, "Labels")),
    )


def _absence(registry: Registry, reference: Reference, reply: Reply) -> ImageFacts:
    """A 404 counts only in a registry's own words: a proxy or a web site sends one as well."""
    codes = [error.get("code") for error in mappings_at(json_object(reply.body), "errors")]
    if not any(code in _ABSENT for code in codes):
        raise NetworkError("HTTP status 404, but not from a registry")
    try:
        tags = _tags(registry, reference.repository)
    except NetworkError:
        tags = [] if "MANIFEST_UNKNOWN" in codes else None
    if tags is None:
        return ImageFacts(SOURCE, missing="repository")
    if reference.target in tags:
        raise NetworkError("the tag is listed, but its manifest is not served")
    similar = () if reference.digest else _similar(reference.target, tags)
    return ImageFacts(SOURCE, missing="manifest", similar_tags=similar)


def _tags(registry: Registry, repository: str) -> list[str] | None:
    """The first pages of them. None if there is no such repository."""
    reply = registry.ask(repository, "tags/list?n=1000")
    if reply.status == 404:
        return None
    tags = _strings(json_object(reply.body), "tags")
    for _ in range(_MOST_TAG_PAGES - 1):
        link = re.match(r'\s*<([^>]*)>\s*;\s*rel="?next', reply.headers.get("link", ""))
        if link is None:
            break
        if (url := parse_url(link[1], reply.url)).netloc != reply.url.netloc:
            break
        reply = registry.ask(repository, url)
        tags += _strings(json_object(reply.body), "tags")
    return tags


def _similar(wanted: str, tags: list[str]) -> tuple[str, ...]:
    # Signatures and attestations are stored under tags that start so.
    usable = [t for t in tags if not t.startswith("sha256-") and reference_or_none(f"image:{t}")]
    twins = [tag for tag in usable if tag.removeprefix("v") == wanted.removeprefix("v")]
    close = get_close_matches(wanted, usable, _MOST_SIMILAR_TAGS, cutoff=0.4)
    return tuple(dict.fromkeys(twins + (close or usable[::-1])))[:_MOST_SIMILAR_TAGS]
