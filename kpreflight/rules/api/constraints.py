"""What the API server asks of one value: the cells of the tables in this package."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kpreflight.findings import Edit, Finding, Fix, Label
from kpreflight.kube.node import Node, UndecidableError
from kpreflight.source.paths import spell
from kpreflight.wording import closest, listed, quoted

REQUIRED = "api/required"
UNSUPPORTED = "api/unsupported-value"
RANGE = "api/out-of-range"
NAME = "api/invalid-name"
LABEL = "api/invalid-label"
INVALID = "api/invalid-value"
DUPLICATE = "api/duplicate"
CONFLICT = "api/conflict"
TOO_LARGE = "api/too-large"

# Says what is wrong with a value, in words that read after it.
Problem = Callable[[Any], str | None]
Explain = Callable[[Node], Iterable[Finding]]
_MOST_REMEMBERED = 16384


class Constraint:
    """`holds` is a quick test of plain data. Only if it fails does `explain` look closer."""

    __slots__ = ("choices", "even_empty", "explain", "holds", "reads")

    def __init__(self, holds: Callable[[Any], object], explain: Explain) -> None:
        self.holds, self.explain = holds, explain
        self.choices: tuple[str, ...] = ()  # The values of an enum.
        self.even_empty = False  # Whether an empty string counts as a value.
        self.reads = ""  # The sibling that it depends on, and that must be valid first.

    def findings(self, node: Node) -> list[Finding]:
        found: list[Finding] = []
        if node.raw is not None and not self.holds(node.raw):
            try:
                found.extend(self.explain(node))
            except UndecidableError:
                return found
        return found

    def wrapped(self, holds: Callable[[Any], object], explain: Explain) -> Constraint:
        outer = Constraint(holds, explain)
        outer.choices, outer.even_empty, outer.reads = self.choices, self.even_empty, self.reads
        return outer


def minor_of(node: Node) -> int:
    return node.resource.settings.minor


def named(node: Node) -> str:
    """The field as a message names it: `name`, `verbs[0]`, `labels[app]`."""
    spelt = spell(node.path[-2:])
    return f"`{spelt if spelt.endswith(']') else node.key}`"


def refused(node: Node, problem: str, id: str = INVALID, **details: Any) -> Finding:
    return Finding(node, f"{named(node)} {quoted(node.raw)} {problem}", rule=id, **details)


def code(explain: Explain) -> Constraint:
    """A relation that no table can state, for a field that is rare enough to need no shortcut."""
    return Constraint(lambda raw: False, explain)


class _Verdicts(dict[Any, bool]):
    """Remembers which values pass, as manifests repeat the same few."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def __missing__(self, raw: Any) -> bool:
        passes = not self._problem(raw)
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        self[raw] = passes
        return passes


def value(
    problem: Problem, id: str = INVALID, fix: Callable[[Node], Fix | None] = lambda node: None
) -> Constraint:
    def explain(node: Node) -> Iterator[Finding]:
        yield refused(node, str(problem(node.raw)), id, fix=fix(node))

    return Constraint(_Verdicts(problem).__getitem__, explain)


def enum(words: str) -> Constraint:
    choices = tuple(words.split())

    def explain(node: Node) -> Iterator[Finding]:
        fix = None
        if meant := closest(node.raw, choices):
            make = Fix.safe if meant.lower() == node.raw.lower() else Fix.unsafe
            fix = make(f"write '{meant}'", Edit.set(node, meant))
        accepted = listed(map(quoted, choices), "or", most=8)
        yield refused(node, f"must be {accepted}", UNSUPPORTED, fix=fix)

    constraint = Constraint(frozenset(choices).__contains__, explain)
    constraint.choices = choices
    return constraint


def between(low: int, high: int | None = None) -> Constraint:
    def explain(node: Node) -> Iterator[Finding]:
        wanted = f"at least {low}" if high is None else f"from {low} to {high}"
        yield Finding(node, f"{named(node)} must be {wanted}, not {node.raw}", rule=RANGE)

    return Constraint(range(low, 2**63 if high is None else high + 1).__contains__, explain)


def at_most(limit: int) -> Constraint:
    """The length of a list, a map or a text."""

    def explain(node: Node) -> Iterator[Finding]:
        unit = "characters" if isinstance(node.raw, str) else "items"
        message = f"{named(node)} must have at most {limit} {unit}, not {len(node.raw)}"
        yield Finding(node, message, rule=TOO_LARGE, on_key=True)

    return Constraint(lambda raw: len(raw) <= limit, explain)


def strict(inner: Constraint) -> Constraint:
    """For a field in which the server tells an empty string from none."""
    outer = inner.wrapped(inner.holds, inner.explain)
    outer.even_empty = True
    return outer


def where(applies: Callable[[Node], object], inner: Constraint) -> Constraint:
    return inner.wrapped(inner.holds, lambda node: inner.explain(node) if applies(node) else ())


def since(minor: int, inner: Constraint) -> Constraint:
    return where(lambda node: minor_of(node) >= minor, inner)


def before(minor: int, inner: Constraint) -> Constraint:
    return where(lambda node: minor_of(node) < minor, inner)


def first(*parts: Constraint) -> Constraint:
    """All must hold. Only the first that does not is reported."""

    def holds(raw: Any) -> bool:
        for part in parts:  # noqa: SIM110 (a generator costs twice as much)
            if not part.holds(raw):
                return False
        return True

    def explain(node: Node) -> list[Finding]:
        return next(filter(None, (part.findings(node) for part in parts)), [])

    return parts[0].wrapped(holds, explain)


def each(item: Constraint) -> Constraint:
    return item.wrapped(
        lambda raw: all(map(item.holds, raw)),
        lambda node: (finding for child in node for finding in item.findings(child)),
    )


def mapping(keys: Constraint, values: Constraint | None = None) -> Constraint:
    def holds(raw: dict[str, Any]) -> bool:
        return all(map(keys.holds, raw)) and (not values or all(map(values.holds, raw.values())))

    def explain(node: Node) -> Iterator[Finding]:
        for key, child in node.items():
            for finding in keys.findings(Node(key, child.path, node.resource)):
                finding.message = finding.message.replace(named(child), f"`{node.key}` key", 1)
                finding.on_key, finding.fix = True, None
                yield finding
            yield from values.findings(child) if values else ()

    return Constraint(holds, explain)


def unique(*keys: str, **defaults: Any) -> Constraint:
    """No two items are equal or, given fields, agree in all of them. The first must be set."""

    def identity(item: Any) -> Any:
        if not keys:
            return item
        rest = [item.get(key) or defaults.get(key) for key in (*keys[1:], *defaults)]
        return (item[keys[0]], *rest) if item.get(keys[0]) else id(item)

    def explain(node: Node) -> Iterator[Finding]:
        places = ((identity(item.raw), item[keys[0]] if keys else item) for item in node)
        same = [f"`{key}`" for key in (*keys[1:], *defaults)]
        return repeats(places, f"in `{node.key}`" + f" with the same {listed(same)}" * bool(same))

    return Constraint(lambda raw: len(raw) < 2 or len(set(map(identity, raw))) == len(raw), explain)


def repeats(places: Iterable[tuple[Any, Node]], among: str) -> Iterator[Finding]:
    """Report each place whose identity came before."""
    seen: dict[Any, Node] = {}
    for identity, node in places:
        earlier = seen.setdefault(identity, node)
        if earlier is not node:
            related = [Label(earlier, "first used here")]
            yield refused(node, f"is used twice {among}", DUPLICATE, related=related)
