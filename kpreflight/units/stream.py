"""A text of manifests, and how a field in it maps to the line that a person would edit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from kpreflight.findings import Field, Outcome
from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import Problem
from kpreflight.source.texts import Excerpt, Texts


class Written(NamedTuple):
    """A field as it stands in a file."""

    file: str
    document: Document
    path: FieldPath

    def excerpt(self, on_key: bool = False) -> Excerpt:
        start, end = self.document.marked(self.path, on_key)
        return Excerpt(self.file, self.document.start + start, self.document.start + end)


class Located(NamedTuple):
    excerpt: Excerpt
    related: tuple[tuple[Excerpt, str], ...] = ()  # Such as the values entry behind a template.


class Stream:
    """A plain file. A renderer's output is a subclass with `text` and its own mapping."""

    def __init__(
        self, path: str, text: str | None = None, *, variables: bool = False, strict: bool = False
    ) -> None:
        self.path = path
        self.text = text  # None: read `path`.
        self.digest = ""  # Of `text`, where it is known already.
        self.variables = variables  # A deployer fills in `${VAR}`, so such values are unknown.
        self.strict = strict  # Every document is meant for the cluster.
        self.is_form = False  # Its blanks, such as `<name>`, are filled in before it is applied.

    def written(self, texts: Texts, field: Field) -> Written | None:
        """Where a fix may edit the field, or add it. None unless that is certain."""
        resource = field.resource
        document = texts[self.path].document(resource.start, resource.end)
        return Written(self.path, document, resource.prefix + field.path)

    def locate(self, texts: Texts, field: Field, on_key: bool = False) -> Located:
        written = self.written(texts, field)
        return Located(written.excerpt(on_key) if written else Excerpt(self.path))

    def locate_text(self, texts: Texts, start: int, end: int) -> Excerpt:
        """The source of a stretch of the stream's own text."""
        return Excerpt(self.path, start, end)

    def is_early_crd(self, resource: Resource) -> bool:
        """Whether the object comes from a chart's `crds/`, which Helm installs first."""
        return False


class Loaded(NamedTuple):
    """A stream after reading and the per-object rules."""

    stream: Stream
    resources: list[Resource]
    outcomes: list[Outcome]
    problems: list[Problem]  # Offsets count from the start of the stream.


# Reads and checks streams, in parallel when that pays. Results keep the order.
Load = Callable[[Sequence[Stream]], list[Loaded]]
