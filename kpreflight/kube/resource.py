"""One Kubernetes object, and where it came from."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterable
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, TypeVar

from kpreflight.kube.node import GuardedNode, Node
from kpreflight.source.paths import FieldPath

if TYPE_CHECKING:
    from kpreflight.kube.unit import Unit
    from kpreflight.settings import Settings
    from kpreflight.source.documents import Document
    from kpreflight.units.stream import Stream

T = TypeVar("T")
# The made-up group of files that rules read and no cluster gets. See `engine/companions.py`.
COMPANION_GROUP = "files.kpreflight"
_NO_PATHS: frozenset[FieldPath] = frozenset()


@lru_cache(1024)
def group_kind(api_version: str, kind: str) -> str:
    """`apps/Deployment`, `core/Service`: how rules and indexes name a kind."""
    return f"{api_version.rpartition('/')[0] or 'core'}/{kind}"


class Resource:
    """The data of an object from a worker, or of a large run, stays packed until it is read.

    So rules that compare many objects read the identity and `summary` functions, not `root`.
    """

    __slots__ = (
        *("api_version", "kind", "gk", "name", "written_namespace", "_data", "summaries"),
        *("unknown", "_unknown_parents", "start", "end", "prefix", "as_written"),
        *("document", "settings", "stream", "unit"),
    )

    # Set by the engine. `document` is there only while the per-object rules run.
    document: Document | None
    settings: Settings
    stream: Stream
    unit: Unit

    def __init__(self, data: dict[str, Any], prefix: FieldPath = ()) -> None:
        self._data: dict[str, Any] | bytes = data
        self.api_version: str = data["apiVersion"]
        self.kind: str = data["kind"]
        self.gk = group_kind(self.api_version, self.kind)
        metadata = data.get("metadata")
        if type(metadata) is not dict:
            metadata = {}
        name, namespace = metadata.get("name"), metadata.get("namespace")
        self.name: str = name if type(name) is str else ""
        self.written_namespace: str | None = (namespace or None) if type(namespace) is str else None
        self.summaries: dict[str, Any] = {}
        self.unknown = self._unknown_parents = _NO_PATHS
        self.prefix = prefix  # The object's path in its document: `items[3]` in a List.
        # For a custom kind that embeds a built-in type: its data before that was decoded.
        self.as_written: dict[str, Any] | None = None
        self.start = self.end = 0  # The document's offsets in its stream.
        self.document = None

    def __getstate__(self) -> tuple[Any, ...]:
        self.pack()
        identity = self.api_version, self.kind, self.gk, self.name, self.written_namespace
        place = self.prefix, self.start, self.end
        return *identity, self._data, self.as_written, self.summaries, self.unknown, *place

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.api_version, self.kind, self.gk, self.name, self.written_namespace = state[:5]
        self._data, self.as_written, self.summaries, unknown = state[5:9]
        self.prefix, self.start, self.end = state[9:]
        self.unknown = self._unknown_parents = _NO_PATHS
        self.document = None
        if unknown:
            self.mark_unknown(unknown)

    def pack(self) -> None:
        """Packed, the data takes a fraction of the memory, and the next object reuses the rest."""
        if not isinstance(self._data, bytes):
            self._data = marshal.dumps(self._data)

    @property
    def fingerprint(self) -> bytes:
        """The data as bytes, free while it is packed. Equal data need not give equal bytes."""
        return self._data if isinstance(self._data, bytes) else marshal.dumps(self._data)

    def __repr__(self) -> str:
        return f"{self.kind}/{self.name}" if self.name else self.kind

    @property
    def data(self) -> dict[str, Any]:
        data = self._data
        if type(data) is bytes:
            data = self._data = marshal.loads(data)
        return data  # type: ignore[return-value]

    @property
    def root(self) -> Node:
        return (GuardedNode if self.unknown else Node)(self.data, (), self)

    def at(self, *path: str | int) -> Node:
        return self.root.at(*path)

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def is_companion(self) -> bool:
        return self.api_version.startswith(COMPANION_GROUP)

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    @property
    def namespace(self) -> str | None:
        """Where the object lands; None when only the deploy command knows. Needs `unit`."""
        if self.unknown and self.is_unknown(("metadata", "namespace")):
            return None
        return self.written_namespace or self.unit.namespace

    def mark_unknown(self, paths: Iterable[FieldPath]) -> None:
        self.unknown = self.unknown.union(paths)
        self._unknown_parents = frozenset(p[:n] for p in self.unknown for n in range(len(p)))

    def is_unknown(self, path: FieldPath) -> bool:
        """Whether the path is, or lies in, a value that cannot be read."""
        unknown = self.unknown
        return bool(unknown) and any(path[:n] in unknown for n in range(1, len(path) + 1))

    def is_known(self, path: FieldPath) -> bool:
        """Whether the value at the path, and all that it holds, can be read."""
        return not (self.unknown and (self.holds_unknown(path) or self.is_unknown(path)))

    def holds_unknown(self, path: FieldPath) -> bool:
        return path in self._unknown_parents

    def written(self, path: FieldPath) -> str | None:
        """A scalar as it was typed, such as `on` for true. For per-object rules only."""
        span = self.document.spans.find(self.prefix + path) if self.document else None
        return (span.target or span).text if span else None


def summary(extract: Callable[[Resource], T]) -> Callable[[Resource], T]:
    """Compute a small picklable fact about an object once. See `rules.registry.prepare`."""
    key = f"{extract.__module__}.{extract.__qualname__}"

    @wraps(extract)
    def remembered(resource: Resource) -> T:
        summaries: dict[str, T] = resource.summaries
        if key not in summaries:
            summaries[key] = extract(resource)
        return summaries[key]

    return remembered
