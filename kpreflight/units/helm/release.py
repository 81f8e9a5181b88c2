"""How a chart is to be rendered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from kpreflight.source.documents import read_all
from kpreflight.source.files import decode
from kpreflight.units.data import as_json, mapping_at
from kpreflight.units.entry import Entry
from kpreflight.units.workspace import Workspace

UNKNOWN_VALUE = "${value}"


class Values(NamedTuple):
    """One layer of values."""

    content: bytes | None  # None: they exist, and we cannot read them.
    entry: Entry
    is_text: bool = False  # The entry holds them as a string.
    asked_at: Entry | None = None  # What names their file.

    @classmethod
    def of_file(cls, workspace: Workspace, path: str, named_in: str | None = None) -> Values:
        """`named_in` is the file or folder that asks for them, unless the user does."""
        may_read = named_in is None or workspace.may_read(path, named_in)
        content = workspace.read(path) if may_read else None
        return cls(None if content and b"ENC[AES256" in content else content, Entry(path))

    @classmethod
    def inline(cls, values: Any, entry: Entry) -> Values:
        return cls(as_json(values), entry)

    @classmethod
    def of_text(cls, text: str, entry: Entry) -> Values:
        return cls(text.encode(errors="replace"), entry, is_text=True)

    @property
    def data(self) -> dict[str, Any]:
        return mapping_at(read_all(decode(self.content or b"")), 0)


class Release(NamedTuple):
    entry: Entry | None = None  # What asks for the release. None for a chart that stands alone.
    name: str = ""
    namespace: str = ""
    values: Sequence[Values] = ()  # A later one wins.
    settings: Sequence[str] = ()  # `--set` flags.
    api_versions: Sequence[str] = ()
    include_crds: bool = True
    check_schema: bool = True

    @property
    def is_guessed(self) -> bool:
        """Nobody has said what values the chart gets."""
        return self.entry is None and not self.values

    @property
    def has_unknown_values(self) -> bool:
        return any(UNKNOWN_VALUE.encode() in (each.content or b"") for each in self.values)
