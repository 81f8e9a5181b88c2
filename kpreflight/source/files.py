"""The one view of the file system. Unsaved editor buffers and standard input overlay it."""

from __future__ import annotations

import codecs
import errno
import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress

STDIN = "<stdin>"
MAX_FILE_BYTES = 256 * 2**20
_FIRST_READ = 2**16
TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES >> 20} MiB for one file"


def decode(data: bytes) -> str:
    """As for kubectl, a byte order mark means UTF-16, and all else is UTF-8."""
    encoding = "utf-16" if data.startswith((codecs.BOM_LE, codecs.BOM_BE)) else "utf-8"
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def read_bytes(path: str) -> bytes:
    """Without a file object, whose making costs more than reading a small file."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        parts = [os.read(descriptor, _FIRST_READ)]
        size = os.fstat(descriptor).st_size if len(parts[0]) == _FIRST_READ else 0
        while size <= MAX_FILE_BYTES and parts[-1]:
            parts.append(os.read(descriptor, max(size, _FIRST_READ)))
            size = max(size, sum(map(len, parts)))
    finally:
        os.close(descriptor)
    if size > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, TOO_LARGE)
    return b"".join(parts)


class Files:
    """Paths are absolute. Text keeps its line ends, so offsets hold for the file as saved."""

    def __init__(self, overlay: Mapping[str, str] | None = None) -> None:
        self.overlay = dict(overlay or {})

    def read(self, path: str) -> str:
        """Raises `OSError`."""
        text = self.overlay.get(path)
        return decode(read_bytes(path)) if text is None else text

    def is_file(self, path: str) -> bool:
        return path in self.overlay or os.path.isfile(path)


def display_path(path: str) -> str:
    """Relative to the working directory when below it, and with `/` on every platform."""
    shown = path.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")
    if shown.isascii():
        return shown
    # In a C locale, Python hands over the bytes of a name as surrogates.
    return re.sub("[\udc80-\udcff]+", lambda found: decode(os.fsencode(found[0])), shown)


def write_atomically(path: str, data: bytes) -> None:
    """Replace a file whole or not at all, keeping its permissions and any link to it."""
    path = os.path.realpath(path)
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
            file.write(data)
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
