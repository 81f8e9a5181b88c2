"""The things that wrote to one object of a build, in the order in which they did."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kpreflight.source.documents import Document, cut
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.entry import Entry
from kpreflight.units.kustomize.origins import Origin
from kpreflight.units.kustomize.staging import Staged
from kpreflight.units.stream import Written

_MERGE_KEYS = ("mountPath", "devicePath", "containerPort", "name", "port", "ip", "topologyKey")


class Layer(NamedTuple):
    """A value that was laid over the object at `at`. It is written at `path` of `document`."""

    at: FieldPath
    value: Any
    owner: Staged
    home: str | Entry  # A file, or the entry that holds the document as text.
    document: Document
    path: FieldPath = ()
    home_path: FieldPath = ()  # Where the owner's data holds the text of an inline patch.

    def excerpt(self, texts: Texts, inner: FieldPath, on_key: bool) -> Excerpt:
        if isinstance(self.home, str):
            return Written(self.home, self.document, self.path + inner).excerpt(on_key)
        _, start, end = Written("", self.document, self.path + inner).excerpt(on_key)
        whole = text_at(self.owner.source.data, *self.home_path)
        return self.home.inner_excerpt(texts, whole, start, end)


def follow(value: Any, built: Any, path: FieldPath) -> FieldPath:
    """The steps of a path into the built value that `value` has too, in its own list indexes."""
    steps: list[str | int] = []
    for step in path:
        if isinstance(value, list) and isinstance(built, list) and isinstance(step, int):
            own = _counterpart(value, built, step)
        else:
            own = step if isinstance(value, dict) and step in value else None
        if own is None:
            break
        steps.append(own)
        value, built = value[own], dig(built, step)
    return tuple(steps)


def _counterpart(items: list[Any], built: list[Any], index: int) -> Any:
    wanted = dig(built, index)
    key = next((k for k in _MERGE_KEYS if dig(wanted, k) is not None), None)

    def identify(item: Any) -> Any:
        return dig(item, key) if key else item

    identity = identify(wanted)
    alike = [n for n, item in enumerate(items) if identify(item) == identity]
    if alike:
        earlier = sum(identify(item) == identity for item in built[:index])
        return alike[min(earlier, len(alike) - 1)]
    # Kustomize changed the item in place, as when it gives a name its prefix.
    is_in_place = index < len(items) == len(built)
    return index if is_in_place and identify(items[index]) not in map(identify, built) else None


def patch_layers(staged: Staged, origin: Origin, built: Any, texts: Texts) -> Iterator[Layer]:
    source = staged.source
    for path, item in source.items("patchesstrategicmerge", "patches", "patchesjson6902"):
        target = mapping_at(item, "target")
        if target and not selects(target, origin, built):
            continue
        file = staged.members.get(path) or staged.members.get((*path, "path"))
        inline = path if isinstance(item, str) else (*path, "patch")
        home = file if isinstance(file, str) else source.entry(*inline)
        inline_documents = cut(text_at(source.data, *inline))
        for document in texts[file].documents if isinstance(file, str) else inline_documents:
            value = document.read()
            layer = Layer((), value, staged, home, document, home_path=inline)
            if isinstance(value, list):
                yield from _operations(layer, built)
            elif target or _is_for(value, origin):
                yield layer._replace(value=_without_identity(value))


def _without_identity(patch: Any) -> dict[str, Any]:
    """Those fields only find the patch's object."""
    body = {k: v for k, v in mapping_at(patch).items() if k not in ("apiVersion", "kind")}
    metadata = mapping_at(patch, "metadata").items()
    return body | {"metadata": {k: v for k, v in metadata if k not in ("name", "namespace")}}


def _is_for(patch: Any, origin: Origin) -> bool:
    is_same_kind = dig(patch, "kind") == dig(origin.value, "kind")
    return is_same_kind and dig(patch, "metadata", "name") in origin.names


def selects(target: dict[str, Any], origin: Origin, built: Any) -> bool:
    group, _, version = text_at(built, "apiVersion").rpartition("/")
    spaces = [text_at(each, "metadata", "namespace") for each in (built, origin.value)]
    spaces += [text_at(each.source.data, "namespace") for each in origin.chain]
    options = {"group": [group], "version": [version], "kind": [text_at(built, "kind")]}
    options.update(name=origin.names, namespace=[*spaces, "default"])
    for field, names in options.items():
        if (pattern := text_at(target, field)) and not any(_matches(pattern, n) for n in names):
            return False
    return all(
        _holds(term, mapping_at(built, "metadata", field))
        for selector, field in (("labelSelector", "labels"), ("annotationSelector", "annotations"))
        for term in text_at(target, selector).split(",")
    )


def _matches(pattern: str, name: str) -> bool:
    if re.fullmatch(r"[\w.:-]*", pattern):
        return re.fullmatch(pattern, name) is not None
    import re2

    try:
        return re2.fullmatch(pattern, name) is not None
    except re2.error:
        return False


def _holds(term: str, labels: dict[str, Any]) -> bool:
    """Terms other than `=` and `!=` pass: the patch must still have the field to be blamed."""
    parts = re.fullmatch(r"\s*([\w./-]+)\s*(!?)==?\s*([\w.-]*)\s*", term)
    return parts is None or (labels.get(parts[1]) == parts[3]) != bool(parts[2])


def _operations(patch: Layer, built: Any) -> Iterator[Layer]:
    for index, operation in enumerate(patch.value):
        if dig(operation, "op") not in ("add", "replace"):
            continue
        value = dig(operation, "value")
        path: FieldPath = ()
        for token in text_at(operation, "path").split("/")[1:]:
            parent = list_at(built, *path)
            step: str | int = token.replace("~1", "/").replace("~0", "~")
            if parent and token == "-":
                found = _counterpart(parent, [value], 0)
                step = len(parent) - 1 if found is None else found
            elif parent and token.isdecimal():
                step = int(token)
            path = (*path, step)
        yield patch._replace(at=path, value=value, path=(index, "value"))
