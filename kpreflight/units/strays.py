"""Tells patches that no kustomization lists from whole objects."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from kpreflight.findings import ERROR, Field, Finding
from kpreflight.source.walk import ancestors
from kpreflight.units.data import dig
from kpreflight.units.kustomize.model import Kustomization
from kpreflight.units.stream import Loaded
from kpreflight.units.workspace import Workspace

_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"))
_SELECTING = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")


class Strays:
    def __init__(self, workspace: Workspace, kustomizations: Iterable[Kustomization]) -> None:
        self._workspace = workspace
        self._by_folder = {each.folder: each for each in kustomizations}

    def is_patch(self, result: Loaded) -> bool:
        path = result.stream.path
        folder = os.path.dirname(path)
        owner = next(
            (self._by_folder[up] for up in ancestors(folder) if up in self._by_folder), None
        )
        if owner is None or not result.resources:
            return False
        is_named_so = re.search(r"(?i)(?<!dis)patch", path[len(owner.folder) :])
        if is_named_so or b"$patch" in (self._workspace.read(path) or b""):
            return True
        if any(map(_is_fragment, (resource.data for resource in result.resources))):
            return True
        if owner.folder != folder:
            return _lacks_fields(result) and self._repeats_an_object(result, owner)
        # Part of a custom object shows no gaps without its schema; only its name betrays it.
        is_custom = all("." in resource.group for resource in result.resources)
        return _lacks_fields(result) or (is_custom and self._repeats_an_object(result, owner))

    def _repeats_an_object(self, result: Loaded, owner: Kustomization) -> bool:
        """By the text, since parsing all of a build again would cost more than checking it."""
        paths = {path for member in owner.family() for path in member.own_files}
        for resource in result.resources:
            kind = f"\nkind: {resource.kind}\n".encode(errors="replace")
            name = f"\n  name: {resource.name}\n".encode(errors="replace")
            for content in (self._workspace.read(path) or b"" for path in paths):
                pieces = content.split(b"\n---") if name in content else ()
                if any(name in piece + b"\n" and kind in b"\n" + piece for piece in pieces):
                    return True
        return False


def _is_fragment(data: object) -> bool:
    """A workload without a selector, or without containers."""
    if dig(data, "kind") in _SELECTING and dig(data, "spec", "selector") is None:
        return not dig(data, "spec", "template", "metadata", "labels")
    return any(dig(data, *path) and not dig(data, *path, "containers") for path in _POD_SPECS)


def _lacks_fields(result: Loaded) -> bool:
    """Whether an error is about something absent."""
    errors = (f.where for f in result.outcomes if isinstance(f, Finding) and f.severity == ERROR)
    return any(
        isinstance(w, Field)
        and dig(w.resource.data, *w.path) is None
        and w.path not in w.resource.unknown
        for w in errors
    )
