"""Tells which base, patch or entry set a field of a build."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.texts import Excerpt, Text, Texts
from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.entry import Entry
from kpreflight.units.kustomize.copies import Copy, fields_at, replacement_of, variable_named
from kpreflight.units.kustomize.layers import Layer, follow, patch_layers, selects
from kpreflight.units.kustomize.origins import Origin, Origins, generated_at
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.kustomize.unused_images import image_name
from kpreflight.units.rendered import RenderedStream
from kpreflight.units.stream import Located, Written

_LABEL_MAPS = ("labels", "matchLabels", "selector")


class Claim(NamedTuple):
    """How much of a path one layer holds."""

    depth: int
    layer: Layer
    inner: FieldPath  # The path in the layer's value, with the steps that it lacks.

    @property
    def value(self) -> Any:
        return dig(self.layer.value, *self.inner)


class History(NamedTuple):
    origin: Origin
    base: Layer | None  # None for a generated object.
    patches: list[Layer]


class Tracer:
    def __init__(self, root: Staged, output: Text) -> None:
        self._root, self._output = root, output
        self._workspace = root.source.workspace
        self._origins = Origins(root, self._workspace.texts)
        self._histories: dict[Document, History | None] = {}

    def locate(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        """A value that was copied from another object is edited there."""
        located = self._locate(texts, document, path, on_key)
        history = self._history(document)
        if on_key or history is None or not (copy := self._copy(history, document.read(), path)):
            return located
        entry = self._local(history.origin, texts, copy.entry.excerpt(texts, on_key=True))
        related = ((located.excerpt, "overridden here"),)
        if source := next(self._sources(copy, dig(document.read(), *path)), None):
            original = self._locate(texts, *source, False).excerpt
            return Located(original, ((entry, "copied by this"), *related))
        return Located(entry, related)

    def _copy(self, history: History, built: Any, path: FieldPath) -> Copy | None:
        claim, value = _best(_claims(history, built, path), built, path), dig(built, *path)
        written = claim.value if claim else None
        if written == value or isinstance(value, dict | list):
            return None
        return variable_named(self._root, written) or replacement_of(history.origin, built, path)

    def _sources(self, copy: Copy, value: Any) -> Iterator[tuple[Document, FieldPath]]:
        """A Secret is no place to point at, since its values must stay out of reports."""
        kind = text_at(copy.source, "kind")
        for document in self._output.documents if kind not in ("", "Secret") else ():
            history = self._history(document) if f"kind: {kind}\n" in document.text else None
            if history and selects(copy.source, history.origin, built := document.read()):
                for path in fields_at(built, copy.field):
                    if str(dig(built, *path)) in str(value):
                        yield document, path

    def _locate(self, texts: Texts, document: Document, path: FieldPath, on_key: bool) -> Located:
        history = self._history(document)
        if history is None:
            return Located(self._root.source.entry().excerpt(texts))
        origin, built = history.origin, document.read()
        claims = _claims(history, built, path)
        claim = _best(claims, built, path)
        if not on_key and (setting := _setting(origin, claim, built, path)):
            excerpt = self._local(origin, texts, setting.excerpt(texts))
            if claim is None or claim.depth < len(path):
                return Located(excerpt)
            overridden = self._claimed(texts, origin, claim, False).excerpt
            return Located(excerpt, ((overridden, "overridden here"),))
        if claim is None or (history.base is None and claim.depth < len(path)):
            return Located(self._local(origin, texts, generated_at(origin, path, texts)))
        located = self._claimed(texts, origin, claim, on_key)
        is_collection = isinstance(dig(built, *path), dict | list) and len(path) > 2
        others = [c for c in claims if c is not claim and c.depth == len(path) and is_collection]
        related = (
            (self._claimed(texts, origin, c, True).excerpt, "merged with this") for c in others
        )
        return located._replace(related=(*located.related, *related))

    def written(self, texts: Texts, document: Document, path: FieldPath) -> Written | None:
        """Only where one local file alone decides the field."""
        history = self._history(document)
        if history is None or not isinstance(history.origin.home, str):
            return None
        built = document.read()
        claims = _claims(history, built, path)
        claim = _best(claims, built, path)
        if claim is None or not isinstance(claim.layer.home, str):
            return None
        is_shared = sum(each.depth == len(path) for each in claims) > 1
        is_foreign = self._workspace.remotes.copy_holding(claim.layer.home)
        is_named = history.origin.names[-1] in text_at(built, "metadata", "name")
        if is_foreign or not is_named or (is_shared and isinstance(claim.value, dict | list)):
            return None
        if claim.value != dig(built, *path) or _setting(history.origin, claim, built, path):
            return None
        return Written(claim.layer.home, claim.layer.document, claim.layer.path + claim.inner)

    def _history(self, document: Document) -> History | None:
        if document not in self._histories:
            self._histories[document] = self._history_of(document.read())
        return self._histories[document]

    def _history_of(self, built: Any) -> History | None:
        origin, texts = self._origins.of(built), self._workspace.texts
        if origin is None:
            return None
        patches = [p for each in origin.chain for p in patch_layers(each, origin, built, texts)]
        if origin.document is None:
            return History(origin, None, patches)
        home = origin.home if isinstance(origin.home, str) else ""
        base = Layer((), origin.value, origin.chain[0], home, origin.document, origin.path)
        return History(origin, base, patches)

    def _claimed(self, texts: Texts, origin: Origin, claim: Claim, on_key: bool) -> Located:
        layer = claim.layer
        if layer.document is origin.document and isinstance(origin.home, RenderedStream):
            return origin.home.trace(texts, layer.document, layer.path + claim.inner, on_key)
        return Located(self._local(origin, texts, layer.excerpt(texts, claim.inner, on_key)))

    def _local(self, origin: Origin, texts: Texts, excerpt: Excerpt) -> Excerpt:
        """Nobody edits a fetched copy, so what lies in one is shown where it is named."""
        is_fetched = self._workspace.remotes.copy_holding
        if not is_fetched(excerpt.path):
            return excerpt
        for staged in origin.chain:
            for path, member in staged.members.items():
                is_source = member in origin.chain or member == origin.home
                target = member.source.file if isinstance(member, Staged) else member
                if is_source and is_fetched(target) and not is_fetched(staged.source.file):
                    return staged.source.entry(*path).excerpt(texts)
        return self._root.source.home.excerpt(texts)


def _claims(history: History, built: Any, path: FieldPath) -> list[Claim]:
    claims = []
    for layer in [history.base, *history.patches]:
        if layer and path[: len(layer.at)] == layer.at:
            rest = path[len(layer.at) :]
            steps = follow(layer.value, dig(built, *layer.at), rest)
            # A list index that the layer lacks must not be read as one of its own.
            lacking = tuple(s if isinstance(s, str) else "" for s in rest[len(steps) :])
            claims.append(Claim(len(layer.at) + len(steps), layer, steps + lacking))
    return claims


def _best(claims: list[Claim], built: Any, path: FieldPath) -> Claim | None:
    """For a value, the last layer that set it. Else the first that goes deepest."""
    whole = [claim for claim in claims if claim.depth == len(path)]
    value = dig(built, *path)
    is_mapping = isinstance(value, dict)
    if equal := [claim for claim in whole if claim.value == value]:
        return equal[0] if is_mapping else equal[-1]
    if whole and not isinstance(value, dict | list):
        return whole[-1]
    return max(claims, key=lambda claim: claim.depth, default=None)


def _setting(origin: Origin, claim: Claim | None, built: Any, path: FieldPath) -> Entry | None:
    """The entry of a kustomization that gave a field its value after the claim's layer."""
    value = dig(built, *path)
    if not path or value is None or isinstance(value, dict | list):
        return None
    if claim and claim.depth == len(path) and claim.value == value:
        return None
    for staged in reversed(origin.chain):
        for steps in _settings(staged.source.data, origin, path, value):
            return staged.source.entry(*steps)
    return None


def _settings(data: Any, origin: Origin, path: FieldPath, value: Any) -> Iterator[FieldPath]:
    def items(field: str) -> Iterator[tuple[int, Any]]:
        return enumerate(list_at(data, field))

    key, parent = path[-1], path[-2] if len(path) > 1 else None
    if key == "image" and isinstance(value, str):
        for index, item in reversed(list(items("images"))):
            if image_name(text_at(item, "newName") or text_at(item, "name")) == image_name(value):
                fields = (f for f in ("digest", "newTag", "newName") if dig(item, f) is not None)
                yield "images", index, next(fields, "name")
    elif path == ("spec", "replicas"):
        named = (n for n, item in items("replicas") if dig(item, "name") in origin.names)
        yield from (("replicas", index, "count") for index in named)
    elif key == "namespace" and data.get("namespace") == value:
        yield ("namespace",)
    elif parent in _LABEL_MAPS:
        if key in mapping_at(data, "commonLabels"):
            yield "commonLabels", key
        pairs = (n for n, item in items("labels") if key in mapping_at(item, "pairs"))
        yield from (("labels", index, "pairs", key) for index in pairs)
    elif parent == "annotations" and key in mapping_at(data, "commonAnnotations"):
        yield "commonAnnotations", key
