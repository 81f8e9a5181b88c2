"""Finds the `replacements` or `vars` entry that copied a value into a field."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kpreflight.source.paths import FieldPath, dig
from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.entry import Entry
from kpreflight.units.kustomize.layers import selects
from kpreflight.units.kustomize.origins import Origin
from kpreflight.units.kustomize.staging import Staged


class Copy(NamedTuple):
    entry: Entry
    source: dict[str, Any]  # Selects the object that holds the value.
    field: str


def replacement_of(origin: Origin, built: Any, path: FieldPath) -> Copy | None:
    """The last one that wrote to the field."""
    for staged in reversed(origin.chain):
        for entry, item in reversed(list(_replacements(staged))):
            for target in list_at(item, "targets"):
                fields = list_at(target, "fieldPaths") or ["metadata.name"]
                rejected = (mapping_at(each) for each in list_at(target, "reject"))
                if (
                    any(path in fields_at(built, text_at(each)) for each in fields)
                    and selects(mapping_at(target, "select"), origin, built)
                    and not any(selects(each, origin, built) for each in rejected)
                ):
                    source = mapping_at(item, "source")
                    return Copy(entry.at("source"), source, text_at(source, "fieldPath"))
    return None


def variable_named(root: Staged, written: Any) -> Copy | None:
    """For a field that is written as `$(NAME)` and no more."""
    for staged in root.family():
        for path, item in staged.source.items("vars"):
            if written == f"$({text_at(item, 'name')})":
                fields = {key.lower(): value for key, value in mapping_at(item).items()}
                field = next(iter(mapping_at(fields, "fieldref").values()), "")
                entry = staged.source.entry(*path, "name")
                return Copy(entry, mapping_at(fields, "objref"), text_at(field))
    return None


def _replacements(staged: Staged) -> Iterator[tuple[Entry, Any]]:
    for path, item in staged.source.items("replacements"):
        if not isinstance(file := staged.members.get((*path, "path")), str):
            yield staged.source.entry(*path), item
        elif isinstance(content := staged.source.workspace.first_document(file), list):
            yield from ((Entry(file, (index,)), each) for index, each in enumerate(content))
        else:
            yield Entry(file), content


def fields_at(value: Any, field: str) -> list[FieldPath]:
    """What a path such as `spec.containers.[name=web].image` leads to."""
    paths: list[FieldPath] = [()]
    for token in re.findall(r"\[[^\]]*\]|(?:\\\.|[^.\[])+", field or "metadata.name"):
        step = token.strip("[]").replace("\\.", ".")
        paths = [(*path, each) for path in paths for each in _steps(dig(value, *path), step)]
    return paths


def _steps(holder: Any, step: str) -> list[str | int]:
    if not isinstance(holder, list):
        return [step] if step in mapping_at(holder) else []
    key, _, wanted = step.partition("=")
    return [
        index
        for index, item in enumerate(holder)
        if step in ("*", str(index)) or str(dig(item, key) if key else item) == wanted
    ]
