"""Tells patches that no kustomization lists from whole objects."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from kpreflight.source.paths import dig
from kpreflight.source.walk import ancestors
from kpreflight.units.excuses import NAMED_AS_PATCH, is_about_absence
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.layout import is_kubernetes_group
from kpreflight.units.stream import Loaded
from kpreflight.units.workspace import Workspace

_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))
_SELECTING = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")


class Strays:
    def __init__(self, workspace: Workspace, kustomizations: Iterable[Kustomization]) -> None:
        self._workspace = workspace
        self._by_folder = {each.folder: each for each in kustomizations}

    def shares_a_folder(self, result: Loaded) -> bool:
        return os.path.dirname(result.stream.path) in self._by_folder

    def _owner(self, result: Loaded) -> Kustomization | None:
        above = ancestors(os.path.dirname(result.stream.path))
        return next((self._by_folder[up] for up in above if up in self._by_folder), None)

    def is_patch(self, result: Loaded) -> bool:
        path, owner = result.stream.path, self._owner(result)
        if owner is None or not result.resources:
            return False
        is_fragment = any(_is_fragment(resource.data) for resource in result.resources)
        if is_fragment or self._workspace.holds(path, b"$patch"):
            return True
        # Part of a custom object shows no gaps without its schema; only a name betrays it.
        is_custom = not any(is_kubernetes_group(each.group) for each in result.resources)
        lacks_fields = any(map(is_about_absence, result.outcomes))
        if re.search(NAMED_AS_PATCH, path[len(owner.folder) :]):
            # A Job that patches something is named so too.
            has_pods = any(dig(r.data, *at) for r in result.resources for at in _POD_SPECS)
            return not has_pods or lacks_fields or self._repeats_an_object(result, owner)
        is_suspect = lacks_fields or (is_custom and self.shares_a_folder(result))
        return is_suspect and self._repeats_an_object(result, owner)

    def _repeats_an_object(self, result: Loaded, owner: Kustomization) -> bool:
        """By the text, since parsing all of a build again would cost more than checking it."""
        paths = {path for member in owner.family() for path in member.own_files}
        for resource in result.resources:
            kind = f"\nkind: {resource.kind}\n".encode(errors="replace")
            name = f"\n  name: {resource.name}\n".encode(errors="replace")
            for content in (self._workspace.read(path) or b"" for path in paths):
                if any(kind in b"\n" + piece for piece in _documents_with(name, content)):
                    return True
        return False


def _documents_with(line: bytes, content: bytes) -> Iterator[bytes]:
    for found in re.finditer(re.escape(line), content):
        start = content.rfind(b"\n---", 0, found.start())
        end = content.find(b"\n---", found.start())
        yield content[max(start, 0) : end + 1 or None]


def _is_fragment(data: object) -> bool:
    """A workload without a selector, or without containers."""
    if dig(data, "kind") in _SELECTING and dig(data, "spec", "selector") is None:
        return not dig(data, "spec", "template", "metadata", "labels")
    return any(dig(data, *path) and not dig(data, *path, "containers") for path in _POD_SPECS)
