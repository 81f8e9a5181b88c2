"""What rules yield. They speak in field paths; positions are found later."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, Self

from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Excerpt

Severity = Literal["error", "warning", "info"]
ERROR: Severity = "error"  # It fails, unless something unusual outside the inputs steps in.
WARNING: Severity = "warning"  # It may fail, or it runs and defeats its purpose.
INFO: Severity = "info"  # Worth knowing; never fails a run.
SEVERITIES = (ERROR, WARNING, INFO)


class Field(NamedTuple):
    """A place in an object. Unlike a `Node`, it does not unpack the object's data."""

    resource: Resource
    path: FieldPath


Where = Node | Field | Excerpt


def _settled(where: Where) -> Field | Excerpt:
    return Field(where.resource, where.path) if isinstance(where, Node) else where


class Edit(NamedTuple):
    """One change to the finding's object. The fixer makes the smallest text edit for it."""

    action: Literal["set", "quote", "rename", "split", "remove", "move"]
    path: FieldPath
    value: Any = None

    @classmethod
    def set(cls, node: Node, value: Any) -> Self:
        """Replace a value, or add the field, with any missing parents, if it is absent."""
        return cls("set", node.path, value)

    @classmethod
    def quote(cls, node: Node) -> Self:
        """Put quotes round a scalar exactly as it is written."""
        return cls("quote", node.path)

    @classmethod
    def rename(cls, node: Node, key: str) -> Self:
        return cls("rename", node.path, key)

    @classmethod
    def split(cls, node: Node, items: Sequence[Any]) -> Self:
        """Replace one list item with several."""
        return cls("split", node.path, tuple(items))

    @classmethod
    def remove(cls, node: Node) -> Self:
        return cls("remove", node.path)

    @classmethod
    def move(cls, node: Node, mapping: Node) -> Self:
        """Move a field into another mapping that exists."""
        return cls("move", node.path, mapping.path)


class Fix(NamedTuple):
    title: str
    is_safe: bool
    edits: tuple[Edit, ...]

    @classmethod
    def safe(cls, title: str, *edits: Edit) -> Self:
        """There is one right answer. `--fix` applies it."""
        return cls(title, True, edits)

    @classmethod
    def unsafe(cls, title: str, *edits: Edit) -> Self:
        """A good guess at what the author meant. It needs `--unsafe-fixes`."""
        return cls(title, False, edits)


class Label:
    """The other half of a conflict."""

    __slots__ = ("message", "where")

    def __init__(self, where: Where, message: str) -> None:
        self.where, self.message = _settled(where), message


class Finding:
    """`where` may be an absent field; the nearest parent is then underlined.

    The engine fills in `rule` and `severity` from the rule's declaration where they are None.
    """

    __slots__ = ("fix", "help", "message", "on_key", "related", "rule", "severity", "where")

    def __init__(
        self,
        where: Where,
        message: str,
        *,
        help: str | None = None,
        related: Sequence[Label] = (),
        fix: Fix | None = None,
        on_key: bool = False,
        rule: str | None = None,
        severity: Severity | None = None,
    ) -> None:
        self.where, self.message = _settled(where), message
        self.help, self.related, self.fix, self.on_key = help, related, fix, on_key
        self.rule, self.severity = rule, severity


class NotChecked(NamedTuple):
    """Something that got no verdict. The summary groups these by `reason`."""

    reason: str  # Reads after a count: "without a schema".
    item: str  # What it is: a kind, an image, a file.
    noun: str = "object"  # What is counted.
    help: str | None = None
    about: Resource | None = None  # Set where the object may have been read only as context.


Outcome = Finding | NotChecked


def findings_in(outcomes: Iterable[Outcome]) -> list[Finding]:
    return [outcome for outcome in outcomes if isinstance(outcome, Finding)]
