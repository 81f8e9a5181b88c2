"""The objects in a file, with the containers of each."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from kpreflight.engine.recognise import has_identity, objects_in
from kpreflight.kube.pods import pod_templates
from kpreflight.kube.resource import Resource
from kpreflight.lsp.drafts import readable
from kpreflight.lsp.links import NAME, containers_of
from kpreflight.lsp.positions import Positions
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Text


def outline(text: Text, positions: Positions) -> Iterator[types.DocumentSymbol]:
    for document in map(readable, text.documents):
        if has_identity(value := document.read()):
            for resource in objects_in(document, value, ())[0]:
                yield _symbol_of(resource, document, text, positions)


def _symbol_of(
    resource: Resource, document: Document, text: Text, positions: Positions
) -> types.DocumentSymbol:
    def symbol(path: FieldPath, name_at: FieldPath, kind: types.SymbolKind) -> types.DocumentSymbol:
        whole = document.spans.trail(resource.prefix + path)[-1][1]
        name = whole.find(name_at)
        # The protocol wants the name inside the whole, where an alias would not be.
        is_inside = name is not None and whole.start <= name.start <= name.end <= whole.end
        first, last = (name.start, name.end) if name and is_inside else (whole.start, whole.start)
        start = document.start
        return types.DocumentSymbol(
            text.content[start + first : start + last].strip("\"' \r\n") or "(unnamed)",
            kind,
            positions.between(text, start + whole.start, start + whole.end),
            positions.between(text, start + first, start + last),
        )

    top = symbol((), NAME, types.SymbolKind.Object)
    top.name, top.detail = f"{resource.kind}/{top.name}", resource.written_namespace
    containers = (c for template in pod_templates(resource) for c in containers_of(template))
    inside = [symbol(c.path, ("name",), types.SymbolKind.Module) for c in containers]
    top.children = [each for each in inside if top.range.start <= each.range.start <= top.range.end]
    return top
