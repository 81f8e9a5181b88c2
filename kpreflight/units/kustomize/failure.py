"""Finds the line behind an error of kustomize."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.source.documents import cut
from kpreflight.source.files import display_path
from kpreflight.source.texts import Excerpt
from kpreflight.units.data import dig, text_at
from kpreflight.units.kustomize.model import GENERATORS, MEMBERS
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.sources import build_failure, syntax_faults
from kpreflight.units.stream import Written

_DESCENT = r"(?:recursed (?:accumulation|merging) (?:of|from) (?:path|component)) '([^']*)': "
_WRAPPING = (
    r"^(?:(?i:error): |accumulating (?:resources|components): |accumulateDirectory: \""
    r"|accumulation err='|accumulating resources from '[^']*': )+"
)
_OBJECT_ID = r"\b([A-Z]\w*)\.[^/\s]+/([^\s\";]+)"


def needs_an_overlay(error: str) -> bool:
    """Legacy `vars` are resolved at the top, so a base may use what only its overlays hold."""
    return "cannot be mapped to a field in the set of known resources" in error


def explain(root: Staged, error: str) -> tuple[Staged, list[Finding]]:
    """The kustomization at fault, and the findings."""
    *outer, reason = re.split(_DESCENT, error)
    folder = outer[-1] if outer else None
    culprit = next((each for each in root.family() if each.source.folder == folder), root)
    workspace = culprit.source.workspace
    if not workspace.remotes.copy_holding(culprit.source.folder):
        for path in _parsed_files(culprit):
            if faults := list(_unparsable(path, workspace.text(path), reason)):
                return culprit, faults
    place = root if workspace.remotes.copy_holding(culprit.source.folder) else culprit
    where = next(_mentioned(place, reason), None) or place.source.entry().excerpt(workspace.texts)
    reason = re.sub(_WRAPPING, "", reason).partition("': must build at directory")[0]
    reason = reason.replace(os.path.join(workspace.top, ""), "").rstrip('"' if outer else "")
    return culprit, [
        build_failure(where, f"kustomize cannot build this: {reason}", _help(root, place))
    ]


def _help(root: Staged, culprit: Staged) -> str:
    folder = (root if culprit.source.is_component else culprit).source.folder
    return f"`kustomize build` in {display_path(folder)} shows the whole error"


def _parsed_files(staged: Staged) -> Iterator[str]:
    for path, member in staged.members.items():
        if isinstance(member, str) and str(path[0]).casefold() not in GENERATORS:
            yield member


def _unparsable(path: str, text: str, reason: str) -> Iterator[Finding]:
    """Kustomize counts lines from the start of a document, and does not say of which."""
    if "yaml" not in reason.lower().replace(".yaml", ""):
        return
    yield from syntax_faults(path, text)
    if duplicate := re.search(r'mapping key \\?"(.*?)\\?" already defined', reason):
        for document in cut(text):
            document.read()
            for problem in document.problems:
                if problem.earlier and duplicate[1] in document.text[problem.start : problem.end]:
                    where = Excerpt(path, *(document.start + n for n in problem[1:3]))
                    yield build_failure(
                        where, f"kustomize refuses the repeated key `{duplicate[1]}`"
                    )


def _mentioned(staged: Staged, reason: str) -> Iterator[Excerpt]:
    """The places that the error speaks of, the most telling first."""
    source, texts = staged.source, staged.source.workspace.texts
    if unknown := re.search(r'unknown field \\?"(.*?)\\?"', reason):
        pattern = rf"(?m)^[ \t-]*({re.escape(unknown[1])}):"
        if key := re.search(pattern, texts[source.file].content):
            yield Excerpt(source.file, *key.span(1))
    if (
        "missing metadata.name" in reason
        or "missing kind" in reason
        or "missing Resource" in reason
    ):
        yield from _objects(staged, MEMBERS, None)
    if "patch" in reason.lower():
        for kind, name in re.findall(_OBJECT_ID, reason):
            identity = kind, name.rpartition(".")[0]
            yield from _objects(staged, ("patches", "patchesStrategicMerge"), identity)
    for link in sorted(source.links, key=lambda link: -len(link.target)):
        if re.search(
            rf"(?<![\w-]){re.escape(os.path.basename(link.target.rstrip('/')))}['\":]", reason
        ):
            yield source.entry(*link.path).excerpt(texts)
    for path, item in source.items(*GENERATORS, "vars"):
        if (name := text_at(item, "name")) and name in reason:
            yield source.entry(*path, "name").excerpt(texts)
    pointer = re.search(r"(?:path|key):? \"?(/[^\s:\"]+)", reason)
    for path, item in source.items("patches", "patchesjson6902"):
        file = staged.members.get((*path, "path"))
        text = texts[file].content if isinstance(file, str) else text_at(item, "patch")
        mention = (
            pointer[1]
            if pointer
            else next(iter(re.findall(_OBJECT_ID, reason)), ("", ""))[1].rpartition(".")[0]
        )
        if mention and (start := text.find(mention)) >= 0:
            end = start + len(mention)
            inline = source.entry(*path, "patch")
            yield (
                Excerpt(file, start, end)
                if isinstance(file, str)
                else inline.inner_excerpt(texts, text, start, end)
            )
    for word, field in (
        ("replacement", "replacements"),
        ("selected", "replacements"),
        ("atch", "patches"),
    ):
        if word in reason and field in source.data:
            yield source.entry(field).excerpt(texts)


def _objects(
    staged: Staged, fields: tuple[str, ...], identity: tuple[str, str] | None
) -> Iterator[Excerpt]:
    """The objects with this kind and name, or those that lack one, in the files of some fields."""
    texts = staged.source.workspace.texts
    for path, file in staged.members.items():
        if path[0] in fields and isinstance(file, str):
            for document in texts[file].documents:
                value = document.read()
                found = text_at(value, "kind"), text_at(value, "metadata", "name")
                is_nameless = bool(value) and not all(found) and dig(value, "items") is None
                if found == identity or (identity is None and is_nameless):
                    yield Written(file, document, ("metadata", "name")).excerpt()
