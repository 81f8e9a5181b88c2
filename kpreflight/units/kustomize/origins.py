"""Finds where an object of a build is defined, by its kind and by what became of its name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.data import kind_and_name, list_at, mapping_at, text_at
from kpreflight.units.kustomize.model import GENERATORS, MEMBERS
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.rendered import RenderedStream

_HASH = r"-[2456789bcdfghkmt]{10}$"


class Origin(NamedTuple):
    chain: tuple[Staged, ...]  # The kustomizations that act on it, the innermost first.
    value: Any  # As it is defined.
    home: str | RenderedStream | None  # A file or a chart; None for a generator.
    document: Document | None
    path: FieldPath  # In the document, or in the kustomization for a generator.

    @property
    def names(self) -> list[str]:
        """Its name at first and after each kustomization."""
        names = [text_at(self.value, "metadata", "name")]
        for each in self.chain:
            prefix, suffix = (text_at(each.source.data, f) for f in ("namePrefix", "nameSuffix"))
            names.append(prefix + names[-1] + suffix)
        return names

    @property
    def namespace(self) -> str:
        spaces = [text_at(each.source.data, "namespace") for each in reversed(self.chain)]
        return next(filter(None, spaces), text_at(self.value, "metadata", "namespace"))


class Origins:
    def __init__(self, root: Staged, texts: Texts) -> None:
        self._root, self._texts = root, texts
        self._by_kind: dict[str, dict[str, list[Origin]]] = {}

    def of(self, value: Any) -> Origin | None:
        kind, name = kind_and_name(value)
        if kind not in self._by_kind:
            self._by_kind[kind] = defaultdict(list)
            for origin in self._defined(self._root, (), kind):
                for each in {origin.names[0], origin.names[-1]}:
                    self._by_kind[kind][each].append(origin)
        named = self._by_kind[kind]
        unhashed = re.sub(_HASH, "", name)
        candidates = named.get(name) or named.get(unhashed)
        if not candidates:  # A patch, a replacement or a variable changed the name.
            candidates = [origin for origins in named.values() for origin in origins]
        if len(candidates) < 2:
            return next(iter(candidates), None)
        namespace, leaves = text_at(value, "metadata", "namespace"), set(_leaves(value))
        return max(
            candidates,
            key=lambda origin: (
                origin.names[-1] == unhashed,
                origin.namespace == namespace,
                len(leaves.intersection(_leaves(origin.value))),
            ),
        )

    def _defined(self, staged: Staged, outer: tuple[Staged, ...], kind: str) -> Iterator[Origin]:
        components = staged.folders_under({"components"})
        chain = (*(each for c in components for each in _with_components(c)), staged, *outer)
        for path, member in staged.members.items():
            if path[0] not in MEMBERS:
                continue
            if isinstance(member, Staged):
                above = (staged, *outer) if member in components else chain
                yield from self._defined(member, above, kind)
            elif re.search(_mention(kind).encode(errors="replace"), staged.files[member]):
                yield from _objects(chain, member, self._texts[member].documents, kind)
        for chart in staged.charts:
            assert isinstance(chart, RenderedStream)
            yield from _objects(chain, chart, chart.output.documents, kind)
        for path, item in _generators(staged, kind):
            if dig(item, "behavior") != "merge":
                value = {"kind": kind, "metadata": mapping_at(item)}
                yield Origin((staged, *outer), value, None, None, path)


def generated_at(origin: Origin, path: FieldPath, texts: Texts) -> Excerpt:
    """The item or the line that gave a generated object a key, or else its generator."""
    kind = text_at(origin.value, "kind")
    is_key = len(path) == 2 and path[0] == "data"
    for staged in reversed(origin.chain) if is_key else ():
        source = staged.source
        for at, generator in _generators(staged, kind):
            if dig(generator, "name") not in origin.names:
                continue
            for field in ("literals", "files"):
                for index, item in enumerate(list_at(generator, field)):
                    if text_at(item).partition("=")[0].rpartition("/")[2] == path[1]:
                        return source.entry(*at, field, index).excerpt(texts)
            # The lines of a Secret's file must stay out of reports.
            for index, _ in enumerate(list_at(generator, "envs") if kind != "Secret" else ()):
                file = staged.members.get((*at, "envs", index))
                pattern = rf"(?m)^{re.escape(str(path[1]))}=(.*)"
                if isinstance(file, str) and (line := re.search(pattern, texts[file].content)):
                    return Excerpt(file, *line.span(1))
    return origin.chain[0].source.entry(*origin.path, "name").excerpt(texts)


def _generators(staged: Staged, kind: str) -> Iterator[tuple[FieldPath, Any]]:
    return staged.source.items(*(field for field, made in GENERATORS.items() if made == kind))


def _with_components(staged: Staged) -> Iterator[Staged]:
    for component in staged.folders_under({"components"}):
        yield from _with_components(component)
    yield staged


def _mention(kind: str) -> str:
    return rf"""kind["']?\s*:\s*["']?{re.escape(kind)}\b"""


def _may_define(text: str, kind: str) -> bool:
    """Spares parsing a large CRD that only speaks of the kind."""
    starts = (found.start() for found in re.finditer(_mention(kind), text))
    leads = (text[text.rfind("\n", 0, start) + 1 : start] for start in starts)
    return any(len(lead) <= 8 or "{" in lead or "," in lead for lead in leads)


def _objects(
    chain: tuple[Staged, ...], home: str | RenderedStream, documents: list[Document], kind: str
) -> Iterator[Origin]:
    for document in documents:
        if _may_define(document.text, kind):
            value = document.read()
            items: list[tuple[FieldPath, Any]] = [
                (("items", n), item) for n, item in enumerate(list_at(value, "items"))
            ]
            for path, each in items or [((), value)]:
                if dig(each, "kind") == kind:
                    yield Origin(chain, each, home, document, path)


def _leaves(value: Any, key: Any = None) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key)
    else:
        yield key, value
