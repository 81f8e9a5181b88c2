"""Finds the line behind an error of kustomize."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.source.documents import cut
from kpreflight.source.files import display_path
from kpreflight.source.paths import dig
from kpreflight.source.texts import Excerpt
from kpreflight.units.data import kind_and_name, text_at
from kpreflight.units.failures import build_failure, syntax_faults
from kpreflight.units.kustomize.model import GENERATORS, MEMBERS
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.stream import Written

_DESCENT = r"(?:recursed (?:accumulation|merging) (?:of|from)|make target for) \w+ '([^']*)': "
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
    workspace = root.source.workspace
    culprit = next((each for each in root.family() if [each.source.folder] == outer[-1:]), root)
    own = [e for e in culprit.family() if not workspace.remotes.copy_holding(e.source.folder)]
    for staged in reversed(own):
        for path in _parsed_files(staged):
            if faults := list(_unparsable(path, workspace.text(path), reason)):
                return staged, faults
    place = culprit if culprit in own else root
    searches = (_unknown_field, _faulty_object, _json_patch, _named_entry, _field)
    found = (excerpt for search in searches for excerpt in search(place, reason))
    where = next(found, None) or place.source.entry().excerpt(workspace.texts)
    reason = re.sub(_WRAPPING, "", reason).partition("': must build at directory")[0]
    reason = reason.replace(os.path.join(workspace.top, ""), "")
    folder = display_path((root if place.source.is_component else place).source.folder)
    advice = f"`kustomize build` in {folder} shows the whole error"
    return culprit, [build_failure(where, f"kustomize cannot build this: {reason}", advice)]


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
                    start, end = document.start + problem.start, document.start + problem.end
                    message = f"kustomize refuses the repeated key `{duplicate[1]}`"
                    yield build_failure(Excerpt(path, start, end), message)


def _unknown_field(staged: Staged, reason: str) -> Iterator[Excerpt]:
    source = staged.source
    if unknown := re.search(r'unknown field \\?"(.*?)\\?"', reason):
        pattern = rf"(?m)^[ \t-]*({re.escape(unknown[1])}):"
        if key := re.search(pattern, source.workspace.text(source.file)):
            yield Excerpt(source.file, *key.span(1))


def _identities(reason: str) -> list[tuple[str, str]]:
    """The kinds and names of the objects that an error speaks of."""
    return [(kind, name.rpartition(".")[0]) for kind, name in re.findall(_OBJECT_ID, reason)]


def _faulty_object(staged: Staged, reason: str) -> Iterator[Excerpt]:
    if re.search(r"missing (metadata\.name|kind|Resource)", reason):
        yield from _objects(staged, MEMBERS, None)
    if "patch" in reason.lower():
        for identity in _identities(reason):
            yield from _objects(staged, ("patches", "patchesStrategicMerge"), identity)


def _json_patch(staged: Staged, reason: str) -> Iterator[Excerpt]:
    """The path that an operation misses, or the name that an inline patch does."""
    source, texts = staged.source, staged.source.workspace.texts
    pointers = re.findall(r"""(?:missing path|for path|key|value):? ["']?(/[^\s:"']+)""", reason)
    names = [name for _, name in _identities(reason)] if "patch" in reason else []
    for mention in filter(None, (*pointers, *names)):
        for path, item in source.items("patches", "patchesjson6902"):
            file = staged.members.get((*path, "path"))
            text = texts[file].content if isinstance(file, str) else text_at(item, "patch")
            if found := re.search(rf"{re.escape(mention)}(?![\w/-])", text):
                if isinstance(file, str):
                    yield Excerpt(file, *found.span())
                else:
                    yield source.entry(*path, "patch").inner_excerpt(texts, text, *found.span())


def _named_entry(staged: Staged, reason: str) -> Iterator[Excerpt]:
    source, texts = staged.source, staged.source.workspace.texts
    for link in sorted(source.links, key=lambda link: -len(link.target)):
        name = re.escape(os.path.basename(link.target.rstrip("/")))
        if re.search(rf"(?<![\w-]){name}['\":]", reason):
            yield source.entry(*link.path).excerpt(texts)
    for path, item in source.items(*GENERATORS, "vars"):
        if (name := text_at(item, "name")) and name in reason:
            yield source.entry(*path, "name").excerpt(texts)


def _field(staged: Staged, reason: str) -> Iterator[Excerpt]:
    source = staged.source
    for pattern, field in (("replacement|selected", "replacements"), ("(?i)patch", "patches")):
        if field in source.data and re.search(pattern, reason):
            yield source.entry(field).excerpt(source.workspace.texts)


def _objects(
    staged: Staged, fields: tuple[str, ...], identity: tuple[str, str] | None
) -> Iterator[Excerpt]:
    """The objects with this kind and name, or those that lack one, in the files of some fields."""
    texts = staged.source.workspace.texts
    for file in staged.files_under(fields):
        for document in texts[file].documents:
            value = document.read()
            found = kind_and_name(value)
            is_nameless = bool(value) and not all(found) and dig(value, "items") is None
            if found == identity or (identity is None and is_nameless):
                yield Written(file, document, ("metadata", "name")).excerpt()
