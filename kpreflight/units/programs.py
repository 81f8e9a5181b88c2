"""Runs the user's own kustomize, helm and git, under a time limit."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from subprocess import Popen

TIME_LIMIT_SECONDS = 120.0


class Finished(NamedTuple):
    status: int | None  # None: it was stopped, or could not start.
    out: str
    err: str


class Programs:
    """Threads may share it. After `stop`, nothing that it started is left running."""

    def __init__(self) -> None:
        self._paths: dict[str, str | None] = {}
        self._running: set[Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._is_stopped = False

    def find(self, name: str) -> str | None:
        """Relative folders on PATH are passed over: they lie in the repository under check."""
        if name not in self._paths:
            from shutil import which

            folders = filter(os.path.isabs, os.get_exec_path())
            found = (which(os.path.join(folder, name)) for folder in folders)
            self._paths[name] = next(filter(None, found), None)
        return self._paths[name]

    def run(self, command: Sequence[str], folder: str, environment: Mapping[str, str]) -> Finished:
        from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired

        with self._lock:
            if self._is_stopped:
                return Finished(None, "", "it was interrupted")
            try:
                process = Popen(
                    command, cwd=folder, env=environment, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
                )
            except (OSError, ValueError) as error:
                return Finished(None, "", f"it cannot be started: {error}")
            self._running.add(process)
        with process:
            try:
                out, err = process.communicate(timeout=TIME_LIMIT_SECONDS)
            except TimeoutExpired:
                return Finished(None, "", f"it was stopped after {TIME_LIMIT_SECONDS:g} seconds")
            finally:
                process.kill()
                with self._lock:
                    self._running.discard(process)
        if process.returncode < 0:
            return Finished(None, "", f"it was ended by signal {-process.returncode}")
        return Finished(process.returncode, *(b.decode(errors="replace") for b in (out, err)))

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                process.kill()
