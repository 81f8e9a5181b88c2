"""What a forked worker sends to its parent.

An object that both have travels as its `id`, which a fork does not change.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Mapping
from typing import Any, BinaryIO

from kpreflight.kube.resource import Resource

Known = Mapping[int, Resource]


class _Writer(pickle.Pickler):
    known: Known

    def persistent_id(self, obj: object) -> int | None:
        """Raises for a stranger, whose copy would have no stream and no unit."""
        return id(self.known[id(obj)]) if type(obj) is Resource else None


class _Reader(pickle.Unpickler):
    known: Known

    def persistent_load(self, pid: int) -> Resource:
        return self.known[pid]


def packed(message: object, known: Known) -> bytes:
    """With none known, objects travel whole."""
    if not known:
        return pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    writer = _Writer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    writer.known = known
    writer.dump(message)
    return buffer.getvalue()


def unpacked(pipe: BinaryIO, known: Known) -> Any:
    reader = _Reader(pipe)
    reader.known = known
    return reader.load()
