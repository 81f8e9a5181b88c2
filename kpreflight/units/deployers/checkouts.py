"""Decides whether a Git source is this repository, and finds its folder."""

from __future__ import annotations

import os
import re
from functools import cached_property

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.resource import Resource
from kpreflight.source.walk import ancestors, is_git_ignored
from kpreflight.units.entry import Entry
from kpreflight.units.failures import build_failure
from kpreflight.units.layout import is_within, joined
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.workspace import Workspace
from kpreflight.wording import quoted


def _name(url: str) -> str:
    """Forks and mirrors keep a repository's name, though not its owner or host."""
    return re.split(r"[/:\\]", url.rstrip("/").removesuffix(".git"))[-1].lower()


class Checkouts:
    def __init__(self, workspace: Workspace, paths: list[str]) -> None:
        self._workspace, self._paths = workspace, paths

    @cached_property
    def _own_names(self) -> set[str]:
        """From the repository's remotes on other machines."""
        workspace = self._workspace
        folder = joined(workspace.top, ".git")
        if link := workspace.text(folder).removeprefix("gitdir:").strip():
            folder = joined(workspace.top, link)
            folder = joined(folder, workspace.text(joined(folder, "commondir")).strip())
        urls = re.findall(r"(?m)^\s*url\s*=\s*(\S+)", workspace.text(joined(folder, "config")))
        return {_name(url) for url in urls if re.match(r"(?!file:)[^/]{2,}:", url)}

    def _is_own(self, url: str) -> bool:
        """Whether a remote says so."""
        return _name(url) in self._own_names

    def local(self, deployer: Resource, url: str, path: str) -> str | None:
        """The folder that `path` starts from, if the source is here. The revision is ignored."""
        top = self._workspace.top
        is_told = bool(url) and "${" not in url
        if is_told and self._own_names and not self._is_own(url):
            return None
        if joined(top, path.lstrip("/")) == top:
            # Every repository has a root, so its being here proves nothing.
            is_ours = self._is_own(url) or _name(url) == _name(top) or not is_told
            return top if is_ours or self._is_bootstrap(deployer) else None
        # An example or a test case inside a larger repository has a root of its own.
        above = (up for up in ancestors(deployer.stream.path) if is_within(up, top))
        for start in (top, *above):
            target = joined(start, path.lstrip("/"))
            if os.path.exists(target) and self._workspace.may_read(target, top):
                return start
        return None

    def pushed_from(self, deployer: Resource, names: str, path: str) -> str | None:
        """The folder that holds `path`, and that names the artifact or holds the deployer."""
        top, ending = self._workspace.top, os.sep + os.path.normpath(path.lstrip("/"))
        holders = (each.removesuffix(ending) for each in self._folders if each.endswith(ending))
        starts = {start for start in holders if is_within(start, top)}
        named = [start for start in starts if os.path.basename(start).lower() in names.lower()]
        if len(named) == 1:
            return named[0]
        file = deployer.stream.path
        around = (up for up in ancestors(file) if up in starts and not is_within(file, up + ending))
        return next(around, top if top in starts else None)

    @cached_property
    def _folders(self) -> set[str]:
        return {up for folder in set(map(os.path.dirname, self._paths)) for up in ancestors(folder)}

    @staticmethod
    def _is_bootstrap(deployer: Resource) -> bool:
        return bool(deployer.at("spec", "sourceRef", "name").raw == "flux-system")

    def missing_path(self, url: str, revision: str, path: str, entry: Entry) -> Finding | None:
        """A finding if the source is surely this repository as it stands, and lacks the path."""
        target = joined(self._workspace.top, path.lstrip("/"))
        if not self._is_own(url) or revision not in ("", "HEAD", "main", "master"):
            return None
        if "$" in path or os.path.lexists(target) or is_git_ignored(target + os.sep):
            return None
        message = f"this repository has no {quoted(path)}, so nothing is deployed"
        return build_failure(entry.excerpt(self._workspace.texts), message, severity=WARNING)

    def start(self, deployer: Resource, url: str, revision: str, path: str) -> str:
        """As `local`, or else a fetched copy. Raises `UnavailableError`."""
        if start := self.local(deployer, url, path):
            return start
        if not url or "${" in url + revision + path:
            raise UnavailableError(f"{path} of {deployer!r}", "its repository is not known")
        copy = self._workspace.remotes.repository(url, revision)
        target = joined(copy, path.lstrip("/"))
        if not (os.path.exists(target) and self._workspace.may_read(target, copy)):
            raise UnavailableError(url, f"it has no '{path}'")
        return copy
