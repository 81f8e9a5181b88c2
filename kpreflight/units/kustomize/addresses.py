"""The local copy behind a remote entry of a kustomization."""

from __future__ import annotations

import re

from kpreflight.units.kustomize.model import PLUGINS, Kustomization, Link
from kpreflight.units.layout import joined
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.workspace import Workspace

# The repository ends at `.git`, at `//`, after Azure's `_git/NAME`, or after owner and name.
_GIT_ADDRESS = (
    r"(?P<url>.+?(?:\.git(?=/|$)|/_git/[^/]+|(?<!:)(?=//))|(?:\w+://[^/]+/|[^/]+[:/])[^/]+/[^/]+)"
    r"(?P<folder>.*)"
)


def fetched(workspace: Workspace, link: Link) -> Kustomization | str:
    """Raises `UnavailableError`."""
    remotes, address = workspace.remotes, link.target.removeprefix("git::")
    base, _, query = address.partition("?")
    is_file = re.match(r"(?i)https?://", base) and re.search(r"\.(ya?ml|json)$|/download/", base)
    if link.field in PLUGINS:
        raise UnavailableError(address, "remote plugin settings are not used")
    if is_file or not link.may_be_folder:
        return remotes.file(address)
    base = re.sub(r"(?i)^github\.com[/:]", "https://github.com/", base)
    parts = re.match(_GIT_ADDRESS, base)
    if parts is None:
        return remotes.file(address)
    revision = re.search(r"(?:^|&)(?:ref|version)=([^&]*)", query)
    try:
        copy = remotes.repository(parts["url"], revision[1] if revision else "")
    except UnavailableError as error:
        raise UnavailableError(address, error.failure) from None
    folder = joined(copy, parts["folder"].strip("/"))
    found = workspace.may_read(folder, copy) and Kustomization.at(workspace, folder)
    if not found:
        raise UnavailableError(address, "it has no kustomization file")
    return found
