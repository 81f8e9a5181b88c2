"""A store of bytes on disk. Nothing depends on it: a failed read or write is a miss."""

from __future__ import annotations

import hashlib
import os
import sys
import time
from contextlib import suppress
from zlib import crc32

from kpreflight.source.files import write_atomically

_CHECKSUM_SIZE = 4
# These can be made again offline, and every edit adds to them.
_EXPIRING_SECTIONS = ("renders", "checked")
_UNUSED_SECONDS = 14 * 24 * 3600


def cache_folder(*parts: str) -> str:
    if home := os.environ.get("XDG_CACHE_HOME"):
        return os.path.join(home, "kpreflight", *parts)
    if sys.platform == "linux":  # The import below would slow a one-file run noticeably.
        return os.path.join(os.path.expanduser("~/.cache"), "kpreflight", *parts)
    from platformdirs import user_cache_dir

    return os.path.join(user_cache_dir("kpreflight"), *parts)


def digest(*parts: str | bytes) -> str:
    """A key for everything that a cached value depends on."""
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        hasher.update(b"%d:" % len(data))
        hasher.update(data)
    return hasher.hexdigest()


def _checksum(payload: bytes) -> bytes:
    """Started from 1, so that a file of zeros does not pass."""
    return crc32(payload, 1).to_bytes(_CHECKSUM_SIZE)


class Cache:
    def __init__(self, section: str, enabled: bool = True) -> None:
        self._folder = cache_folder(section) if enabled else None
        self._expires = section in _EXPIRING_SECTIONS

    def get(self, key: str) -> bytes | None:
        if self._folder is None:
            return None
        try:
            with open(os.path.join(self._folder, key), "rb") as file:
                checksum, payload = file.read(_CHECKSUM_SIZE), file.read()
        except OSError:
            return None
        if self._expires:
            with suppress(OSError):
                os.utime(os.path.join(self._folder, key))
        return payload if checksum == _checksum(payload) else None

    def put(self, key: str, payload: bytes) -> None:
        if self._folder is None:
            return
        with suppress(OSError):
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            write_atomically(os.path.join(self._folder, key), _checksum(payload) + payload)
            if self._expires and key.endswith("00"):  # Now and then.
                _remove_unused(self._folder)


def _remove_unused(folder: str) -> None:
    oldest = time.time() - _UNUSED_SECONDS
    for entry in list(os.scandir(folder)):
        if entry.stat().st_mtime < oldest:
            os.unlink(entry.path)
