"""Schemas at URLs. They are fetched only when online, and read from the cache otherwise."""

from __future__ import annotations

from collections.abc import Iterable

from kpreflight.cache import Cache, digest
from kpreflight.schema.custom.locations import CATALOG_LAYOUT, Kind
from kpreflight.settings import Settings

PUBLIC_CATALOG = f"https://raw.githubusercontent.com/datreeio/CRDs-catalog/main/{CATALOG_LAYOUT}"
_NOT_THERE = (404, 410)


def imported_key(kind: Kind) -> str:
    """Where the cache holds what `schemas import` was given."""
    return digest("imported", kind.group, kind.kind)


class RemoteSchemas:
    def __init__(self, settings: Settings) -> None:
        self.cache = Cache("schemas", settings.cache)
        self._is_online = settings.online
        self._bodies: dict[str, bytes | None] = {}
        self.failures: dict[str, str] = {}  # By URL.

    def body(self, url: str) -> bytes | None:
        self.fetch([url])
        return self._bodies[url]

    def fetch(self, urls: Iterable[str]) -> None:
        """Get many at once."""
        wanted = [url for url in dict.fromkeys(urls) if url not in self._bodies]
        if wanted and self._is_online:
            self._download_all(wanted)
        for url in wanted:
            if url not in self._bodies:
                self._bodies[url] = self.cache.get(digest(url)) or None

    def _download_all(self, urls: list[str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        from kpreflight.network import CONNECTIONS, Client, NetworkError

        def download(client: Client, url: str) -> None:
            try:
                reply = client.request(url)
            except NetworkError as error:
                self.failures[url] = str(error)
                return
            if reply.status == 200 or reply.status in _NOT_THERE:
                body = reply.body if reply.status == 200 else b""
                self._bodies[url] = body or None
                self.cache.put(digest(url), body)
            else:
                self.failures[url] = f"the server answered {reply.status}"

        try:
            with Client() as client, ThreadPoolExecutor(CONNECTIONS) as pool:
                list(pool.map(lambda url: download(client, url), urls))
        except NetworkError as error:
            self.failures |= dict.fromkeys(urls, str(error))
