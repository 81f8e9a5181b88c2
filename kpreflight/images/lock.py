"""The lock file: image facts, recorded so that runs without a network can use them.

It is JSON, which the hook reads faster than YAML. `schemas/lock.schema.json` describes it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.images.facts import ImageFacts
from kpreflight.source.files import Files, display_path

VERSION = 1
_FIELDS = {name.replace("_", "-"): name for name in ImageFacts._fields[1:]}
_TYPES = {
    "similar-tags": list,
    "platforms": list,
    "entrypoint": list,
    "command": list,
    "labels": dict,
}


def as_entry(facts: ImageFacts) -> dict[str, Any]:
    values = {key: getattr(facts, name) for key, name in _FIELDS.items()}
    return {k: v for k, v in values.items() if v != ImageFacts._field_defaults[_FIELDS[k]]}


def from_entry(entry: object, source: str) -> ImageFacts:
    """Raises `ValueError`."""
    if not isinstance(entry, dict):
        raise ValueError("it is not an object")
    fields: dict[str, Any] = {}
    for key, value in entry.items():
        if key not in _FIELDS:
            raise ValueError(f"there is no field {key!r}")
        items = value.values() if type(value) is dict else value if type(value) is list else ()
        is_valid = type(value) is _TYPES.get(key, str) and all(type(i) is str for i in items)
        if not is_valid or (key == "missing" and value not in ("manifest", "repository")):
            raise ValueError(f"the value of {key!r} is not valid")
        fields[_FIELDS[key]] = tuple(value) if type(value) is list else value
    return ImageFacts(source, **fields)


class Lock:
    """Entries are checked as they are used, so a large lock costs a small run little."""

    def __init__(self, path: str, files: Files) -> None:
        """A file that does not exist is an empty lock."""
        self._path = path
        self.entries: dict[str, object] = self._read(files) if files.is_file(path) else {}

    def _read(self, files: Files) -> dict[str, object]:
        try:
            data = json.loads(files.read(self._path))
        except OSError as error:
            raise self._broken(str(error.strerror)) from None
        except json.JSONDecodeError as error:
            raise self._broken(f"line {error.lineno} is not valid JSON") from None
        except (RecursionError, ValueError):
            raise self._broken("it is not a lock file") from None
        version = data.get("version") if isinstance(data, dict) else None
        if type(version) is int and version > VERSION:
            name = display_path(self._path)
            raise UsageError(f"{name} is of version {version}; upgrade kpreflight")
        if version != VERSION or not isinstance(images := data.get("images"), dict):
            raise self._broken("it is not a lock file")
        return images

    def _broken(self, reason: str) -> UsageError:
        advice = "mend it, or delete it and run `kpreflight lock`"
        return UsageError(f"cannot use {display_path(self._path)}: {reason}; {advice}")

    def get(self, image: str) -> ImageFacts | None:
        """`image` is spelled as `str(Reference)` does."""
        if image not in self.entries:
            return None
        try:
            return from_entry(self.entries[image], os.path.basename(self._path))
        except ValueError as error:
            raise self._broken(f"in the entry of {image}, {error}") from None


def lock_text(images: Mapping[str, ImageFacts]) -> str:
    """Sorted, with one fact on each line and no dates, so that a diff shows what changed."""
    blocks = []
    for image in sorted(images):
        facts = as_entry(images[image]).items()
        lines = (f"\n      {json.dumps(k)}: {json.dumps(v, sort_keys=True)}" for k, v in facts)
        blocks.append(f"\n    {json.dumps(image)}: {{{','.join(lines)}\n    }}")
    return f'{{\n  "version": {VERSION},\n  "images": {{{",".join(blocks)}\n  }}\n}}\n'
