"""Asks registries about many images at once."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from kpreflight.cache import Cache, digest
from kpreflight.images.facts import ImageFacts
from kpreflight.images.lock import as_entry, from_entry
from kpreflight.images.manifests import SOURCE, inspect
from kpreflight.images.mirrors import Mirrors
from kpreflight.images.reference import Reference
from kpreflight.images.registry import Registry
from kpreflight.network import CONNECTIONS, NetworkError

TOTAL_SECONDS = 300.0


def look_up(
    references: Collection[Reference], known: Iterable[ImageFacts], use_cache: bool
) -> dict[Reference, ImageFacts | NetworkError]:
    """An image whose digest is among the `known`, or in the cache, costs one HEAD request."""
    with ExitStack() as stack:
        lookup = _Lookup(stack, known, Cache("images", use_cache))
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            return dict(zip(references, pool.map(lookup.answer, references), strict=True))


def _key(image_digest: str) -> str:
    return digest(image_digest, *ImageFacts._fields)


class _Lookup:
    def __init__(self, stack: ExitStack, known: Iterable[ImageFacts], cache: Cache) -> None:
        self._stack, self._cache = stack, cache
        self._known = {facts.digest: facts for facts in known}
        self._mirrors = Mirrors()
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._registries: dict[str, Registry] = {}
        self._guard = threading.Lock()

    def answer(self, reference: Reference) -> ImageFacts | NetworkError:
        *mirrors, origin = self._mirrors.places(reference)
        for mirror in mirrors:
            # As for a runtime, only the registry itself can say that an image is missing.
            with suppress(NetworkError):
                if not (facts := self._inspect(mirror)).missing:
                    return facts
        try:
            return self._inspect(origin)
        except NetworkError as error:
            return error

    def _inspect(self, reference: Reference) -> ImageFacts:
        with self._guard:
            if reference.registry not in self._registries:
                opened = closing(Registry(reference, self._deadline))
                self._registries[reference.registry] = self._stack.enter_context(opened)
        facts = inspect(self._registries[reference.registry], reference, self._recall)
        if facts.digest and not self._recall(facts.digest):
            self._cache.put(_key(facts.digest), json.dumps(as_entry(facts)).encode())
        return facts

    def _recall(self, image_digest: str) -> ImageFacts | None:
        if image_digest in self._known:
            return self._known[image_digest]
        payload = self._cache.get(_key(image_digest))
        return from_entry(json.loads(payload), SOURCE) if payload else None
