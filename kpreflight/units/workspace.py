"""What the renders of one run share."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from kpreflight.settings import Settings
from kpreflight.source.documents import read_all
from kpreflight.source.files import Files, decode, read_bytes
from kpreflight.source.texts import Texts
from kpreflight.units.layout import is_within
from kpreflight.units.programs import Programs
from kpreflight.units.remotes import Remotes
from kpreflight.units.sandbox import Sandbox

T = TypeVar("T")


class Workspace:
    """Threads may share it. Each file is read once, so that all renders see the same content."""

    def __init__(self, top: str, settings: Settings, files: Files, is_repository: bool) -> None:
        self.top, self.settings, self.files = top, settings, files
        self.is_repository = is_repository
        self.texts = Texts(files)
        self.programs = Programs()
        self.sandbox = Sandbox(self.programs, settings.cache)
        self.remotes = Remotes(self.programs, settings.online)
        self._real_top = os.path.realpath(top)
        self._contents: dict[str, bytes | None] = {}
        self._made: dict[object, Any] = {}
        self._lock = threading.Lock()

    def read(self, path: str) -> bytes | None:
        """None for what is no readable file."""
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def _read(self, path: str) -> bytes | None:
        if path in self.files.overlay:
            return self.files.overlay[path].encode(errors="replace")
        try:
            return read_bytes(path) if os.path.isfile(path) else None
        except OSError:
            return None

    def holds(self, path: str, words: bytes) -> bool:
        return words in (self.read(path) or b"")

    def text(self, path: str) -> str:
        return decode(self.read(path) or b"")

    def documents(self, path: str) -> list[Any]:
        return self.once((read_all, path), lambda: read_all(self.text(path)))

    def first_document(self, path: str) -> Any:
        return next(iter(self.documents(path)), None)

    def listing(self, folder: str) -> list[tuple[str, bool]]:
        """The paths in a folder, unsaved ones too, and whether each is a folder."""
        _, folders, names = next(os.walk(folder), (folder, [], []))
        found = {os.path.join(folder, name): False for name in names}
        found |= {os.path.join(folder, name): True for name in folders}
        found |= {path: False for path in self.files.overlay if os.path.dirname(path) == folder}
        return [
            (path, is_folder)
            for path, is_folder in sorted(found.items())
            if os.path.basename(path) != ".git"
            and (not os.path.islink(path) or (not is_folder and self.may_read(path, folder)))
        ]

    def once(self, key: object, make: Callable[[], T]) -> T:
        if key not in self._made:
            value = make()
            with self._lock:
                self._made.setdefault(key, value)
        result: T = self._made[key]
        return result

    def may_read(self, path: str, named_in: str) -> bool:
        """A repository cannot pull other files of this machine into a render."""
        if boundary := self.remotes.copy_holding(named_in):
            return is_within(os.path.realpath(path), os.path.realpath(boundary))
        return not self.is_repository or is_within(self.real(path), self.top)

    def real(self, path: str) -> str:
        """The path with its links resolved, except for those above the top folder."""
        folder, name = os.path.split(path)
        if os.path.islink(path) or not name:
            real = os.path.realpath(path)
            is_inside = is_within(real, self._real_top)
            return self.top + real[len(self._real_top) :] if is_inside else real
        if not is_within(folder, self.top):
            return path
        return os.path.join(self.once((Workspace.real, folder), lambda: self._real(folder)), name)

    def _real(self, folder: str) -> str:
        return folder if folder == self.top else self.real(folder)
