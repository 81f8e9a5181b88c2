"""Copies of remote files, Git repositories and charts. They are fetched only when online."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property

from kpreflight.cache import cache_folder, digest
from kpreflight.findings import NotChecked
from kpreflight.units.layout import CHART, is_within
from kpreflight.units.programs import Programs

_GIT_URL = r"(https?|ssh)://[^\s-]\S*|\w[\w.-]*@\w[\w.-]*:[^\s:]\S*"


class UnavailableError(Exception):
    """There is no copy. `note` says why."""

    def __init__(self, name: str, failure: str | None = None) -> None:
        self.name = name = without_credentials(name)
        self.failure = failure
        if failure is None:
            advice = "run once with --online; the cache then serves them offline"
            self.note = NotChecked("not fetched", name, "remote source", advice)
        else:
            self.note = NotChecked("that could not be fetched", f"{name} ({failure})", "source")


class _FetchError(Exception):
    """Its text is our own, since a program's may hold credentials."""


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@|(?<=[?&])(?!ref=|version=)[^&\s]*", "", url).rstrip("?&")


class Remotes:
    def __init__(self, programs: Programs, online: bool) -> None:
        self._programs, self._online = programs, online
        self._locks: dict[str, threading.Lock] = {}
        self._failures: dict[str, str | None] = {}  # Of the copies tried in this run.

    @cached_property
    def _home(self) -> str:
        return cache_folder("sources")

    def copy_holding(self, path: str) -> str | None:
        """The fetched copy that a path lies in."""
        if not is_within(path, self._home):
            return None
        return os.path.join(self._home, path[len(self._home) + 1 :].partition(os.sep)[0])

    def file(self, url: str) -> str:
        def download(folder: str) -> None:
            from kpreflight.network import Client, NetworkError

            try:
                with Client() as client:
                    reply = client.request(url)
            except NetworkError as error:
                raise _FetchError(error) from None
            if reply.status != 200:
                raise _FetchError(f"HTTP status {reply.status}")
            with open(os.path.join(folder, "content.yaml"), "wb") as file:
                file.write(reply.body)

        return os.path.join(self._copy(url, ("file", url), download), "content.yaml")

    def repository(self, url: str, revision: str) -> str:
        def check_out(folder: str) -> None:
            from shutil import rmtree

            if not re.fullmatch(_GIT_URL, url):
                raise _FetchError("not an HTTP or SSH address")
            fetch = ["fetch", "--quiet", "--depth=1", "--", url, revision or "HEAD"]
            for step in (["init", "--quiet", "--template="], fetch, ["checkout", "FETCH_HEAD"]):
                self._run("git", step, folder)
            rmtree(os.path.join(folder, ".git"), ignore_errors=True)

        return self._copy(url, ("git", url, revision or "HEAD"), check_out)

    def chart(self, repository: str, name: str, version: str) -> str:
        """The chart's folder. `repository` is an HTTP index, or an `oci://` prefix."""
        address = f"{repository.rstrip('/')}/{name}"

        def pull(folder: str) -> None:
            if not repository.startswith(("oci://", "https://", "http://")):
                raise _FetchError("not an HTTP or OCI address")
            is_oci = repository.startswith("oci://")
            place = ["--", address] if is_oci else [f"--repo={repository}", "--", name]
            self._run("helm", ["pull", "--untar", f"--version={version}", *place], folder)

        folder = self._copy(address, ("chart", address, version), pull)
        names = sorted(os.listdir(folder))
        charts = (n for n in names if os.path.isfile(os.path.join(folder, n, CHART)))
        return os.path.join(folder, next(charts, ""))

    def _run(self, name: str, arguments: Sequence[str], folder: str) -> None:
        program = self._programs.find(name)
        if program is None:
            raise _FetchError(f"{name} is not installed")
        # A hook runs with variables that would point Git at the user's own repository.
        local = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIR")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(local)}
        environment.update(GIT_TERMINAL_PROMPT="0", GIT_LFS_SKIP_SMUDGE="1", HELM_NO_PLUGINS="1")
        finished = self._programs.run([program, *arguments], folder, environment)
        if finished.status != 0:
            why = finished.err if finished.status is None else f"status {finished.status}"
            raise _FetchError(f"{name} {arguments[0]} failed: {why}")

    def _copy(self, name: str, key: tuple[str, ...], fill: Callable[[str], None]) -> str:
        """Online, a copy is renewed once in a run. If that fails, the old one still serves."""
        folder = os.path.join(self._home, digest(*key)[:32])
        with self._locks.setdefault(folder, threading.Lock()):
            if self._online and folder not in self._failures:
                self._failures[folder] = self._renew(folder, fill)
        if not os.path.isdir(folder):
            raise UnavailableError(name, self._failures.get(folder))
        return folder

    def _renew(self, folder: str, fill: Callable[[str], None]) -> str | None:
        from tempfile import TemporaryDirectory

        try:
            os.makedirs(self._home, mode=0o700, exist_ok=True)
            with TemporaryDirectory(dir=self._home) as temporary:
                fresh = os.path.join(temporary, "fresh")
                os.mkdir(fresh)
                fill(fresh)
                if os.path.isdir(folder):
                    os.rename(folder, os.path.join(temporary, "old"))
                os.rename(fresh, folder)
        except _FetchError as error:
            return str(error)
        except OSError as error:
            return f"the cache cannot be written: {error.strerror}"
        return None
