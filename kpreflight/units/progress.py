"""One line on the terminal that counts renders, once they have taken a moment."""

from __future__ import annotations

import sys
import time

PATIENCE_SECONDS = 0.5


class Progress:
    def __init__(self) -> None:
        self._since = time.monotonic()
        self._width = 0

    def show(self, done: int, total: int) -> None:
        if time.monotonic() - self._since >= PATIENCE_SECONDS and sys.stderr.isatty():
            self._write(f"Rendering: {done} of {total} done")

    def clear(self) -> None:
        if self._width:
            self._write("")

    def _write(self, line: str) -> None:
        sys.stderr.write(f"\r{line.ljust(self._width)}\r")
        sys.stderr.flush()
        self._width = len(line)
