"""The files and folders that `--schema-location` names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.schema.custom.definition import Definition
from kpreflight.schema.custom.locations import FOLDER_LAYOUTS, Kind, expand
from kpreflight.schema.custom.schema_files import definition_from
from kpreflight.source.documents import Document
from kpreflight.source.files import Files, display_path
from kpreflight.source.texts import Text
from kpreflight.user_files import read_json, read_text, texts_in, value_of

_KIND_FIELD = r"""kind["']?\s*:\s*["']?"""


def crd_documents(place: str, files: Files) -> Iterator[tuple[Document, Text]]:
    """The documents that hold CRDs, not yet parsed."""
    for text in texts_in(place, files):
        for document in text.documents:
            if re.search(f"{_KIND_FIELD}CustomResourceDefinition", document.text):
                yield document, text


class LocalPlace:
    """Raises `UsageError` for a file that is needed and cannot be used."""

    def __init__(self, place: str, files: Files, minor: int) -> None:
        self._place, self._files, self._minor = place, files, minor
        self._is_template = "{{" in place
        if not self._is_template and not os.path.exists(place):
            raise UsageError(f"schema location {display_path(place)} does not exist")

    def find(self, kind: Kind) -> Definition | None:
        for path, value in self._candidates(kind):
            try:
                if definition := definition_from(value, kind):
                    return definition
            except ValueError as error:
                raise UsageError(f"{display_path(path)}: {error}") from None
        return None

    def _candidates(self, kind: Kind) -> Iterator[tuple[str, Any]]:
        for document, text in self._crds.get(kind.kind, ()):
            yield text.path, value_of(document, text)
        for path in filter(os.path.isfile, self._paths_for(kind)):
            yield path, self._schema_in(path)

    def _paths_for(self, kind: Kind) -> list[str]:
        if self._is_template:
            return [expand(self._place, kind, self._minor)]
        names = [expand(layout, kind, self._minor) for layout in FOLDER_LAYOUTS]
        if os.path.isdir(self._place):
            return [os.path.join(self._place, name) for name in (kind.stored_name, *names)]
        # A lone JSON Schema serves the kind that its name tells.
        is_its_schema = os.path.basename(self._place) in map(os.path.basename, names)
        return [self._place] if is_its_schema and not self._crds else []

    def _schema_in(self, path: str) -> Any:
        if path.endswith(".json"):
            return read_json(path, self._files)
        text = Text(path, read_text(path, self._files))
        return next(filter(None, (value_of(each, text) for each in text.documents)), None)

    @cached_property
    def _crds(self) -> dict[str, list[tuple[Document, Text]]]:
        """The documents that may define each kind. CRDs are large, so none is parsed yet."""
        found: dict[str, list[tuple[Document, Text]]] = {}
        for document, text in () if self._is_template else crd_documents(self._place, self._files):
            for name in set(re.findall(_KIND_FIELD + r"([\w-]+)", document.text)):
                found.setdefault(name, []).append((document, text))
        return found
