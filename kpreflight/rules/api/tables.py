"""What the API server asks of a mapping's fields, and how a table of that becomes a rule.

Field names in one string are separated by spaces.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import methodcaller
from typing import Any

from kpreflight.findings import ERROR, INFO, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.rules.api import constraints
from kpreflight.rules.api.constraints import (
    CONFLICT,
    REQUIRED,
    Constraint,
    Explain,
    minor_of,
    named,
)
from kpreflight.rules.registry import QuickTest, rule
from kpreflight.schema.gates import GATED_FIELDS
from kpreflight.wording import listed, quoted

GATE = "api/feature-gate"
_IDS = (
    *(constraints.UNSUPPORTED, constraints.RANGE, constraints.NAME, constraints.LABEL),
    *(constraints.INVALID, constraints.DUPLICATE, constraints.TOO_LARGE, CONFLICT, GATE),
)
_UNSET: tuple[Any, ...] = (None, "", [])
# The constraints on each field, by type.
TABLES: dict[str, dict[str, Constraint]] = {}


def constrain(
    types: str, /, *relations: Constraint, also: tuple[str, ...] = (), **cells: Constraint
) -> None:
    """Declare a table for built-in types. `also` names ids of its own that its findings have."""
    for name in types.split():
        gated = GATED_FIELDS.get(name, {})
        own = cells | {key: _gated(*gate, cells.get(key)) for key, gate in gated.items()}
        TABLES[name] = own
        table = fields(*relations, **own)
        declare(name, table.explain, also, table.holds)


def declare(
    subject: str, check: Explain, also: tuple[str, ...] = (), unless: QuickTest | None = None
) -> None:
    """A rule whose findings each name their id."""
    rule(REQUIRED, ERROR, subject, _IDS + also, unless)(check)


def fields(*relations: Constraint, **cells: Constraint) -> Constraint:
    """Constraints on a mapping as a whole, and on each of its fields that is set."""
    tests = {name: cell.holds for name, cell in cells.items()}

    def holds(raw: dict[str, Any]) -> bool:
        for name in raw:
            if name in tests and not tests[name](raw[name]):
                return False
        for relation in relations:  # noqa: SIM110 (a generator costs twice as much)
            if not relation.holds(raw):
                return False
        return True

    def explain(node: Node) -> Iterable[Finding]:
        raw = node.raw
        found: list[Finding] = []
        faulty: tuple[str, ...] = ()
        for name in raw:
            if name in tests and not tests[name](raw[name]):
                is_set = raw[name] != "" or cells[name].even_empty
                if is_set and (faults := cells[name].findings(node[name])):
                    found += faults
                    faulty += (name,)
        for relation in relations:
            if not relation.holds(raw) and relation.reads not in faulty:
                found += relation.findings(node)
        return found

    return Constraint(holds, explain)


def _gated(gate: str, on_from: int, inner: Constraint | None) -> Constraint:
    def explain(node: Node) -> Iterable[Finding]:
        if minor_of(node) < on_from:
            return [dropped(node, gate, on_from)]
        return inner.findings(node) if inner and (node.raw != "" or inner.even_empty) else ()

    cell = constraints.strict(constraints.code(explain))
    cell.choices = inner.choices if inner else ()
    return cell


def dropped(node: Node, gate: str, on_from: int) -> Finding:
    message = f"{named(node)} is dropped unless the feature gate {gate} is on"
    advice = f"it is on by default from Kubernetes 1.{on_from}"
    return Finding(node, message, help=advice, on_key=True, rule=GATE, severity=INFO)


def required(names: str) -> Constraint:
    wanted = names.split()

    def holds(raw: dict[str, Any]) -> bool:
        return all(map(raw.get, wanted))

    def explain(node: Node) -> Iterator[Finding]:
        return (missing(node[name]) for name in wanted if node.raw.get(name) in _UNSET)

    # For one field, which is most of them, the test runs without a Python call.
    return Constraint(methodcaller("get", *wanted) if len(wanted) == 1 else holds, explain)


def missing(node: Node, problem: str | None = None) -> Finding:
    if problem is None:
        place = f" in {named(node.parent)}" if len(node.path) > 1 else ""
        problem = f"is required{place}" if node.raw is None else "must not be empty"
    return Finding(node, f"`{node.key}` {problem}", rule=REQUIRED)


def conflict(node: Node, problem: str, other: Node | None = None) -> Finding:
    related = [Label(other, "set here")] if other else []
    return Finding(node, f"{named(node)} {problem}", related=related, on_key=True, rule=CONFLICT)


def forbidden(names: str, zero_ok: bool = False) -> Constraint:
    """With `zero_ok`, the server cannot tell 0 or false from a field that is not set."""
    banned = names.split()

    def present(raw: dict[str, Any]) -> list[str]:
        return [n for n in banned if (raw.get(n) if zero_ok else raw.get(n) not in _UNSET)]

    def explain(node: Node) -> Iterator[Finding]:
        return (conflict(node[name], "must not be set") for name in present(node.raw))

    return Constraint(lambda raw: raw.keys().isdisjoint(banned), explain)


def exclusive(names: str) -> Constraint:
    """At most one of the fields is set."""
    group = frozenset(names.split())

    def explain(node: Node) -> Iterator[Finding]:
        given = [node[n] for n, item in node.raw.items() if n in group and item not in _UNSET]
        for extra in given[1:]:
            yield conflict(extra, f"must not be set together with {named(given[0])}", given[0])

    return Constraint(lambda raw: len(group.intersection(raw)) < 2, explain)


def any_of(names: str) -> Constraint:
    group = names.split()

    def explain(node: Node) -> Iterator[Finding]:
        if all(node.get(name) in _UNSET for name in group):
            choices = listed((f"`{name}`" for name in group), "or")
            yield Finding(node, f"{named(node)} needs {choices}", rule=REQUIRED, on_key=True)

    return Constraint(lambda raw: any(map(raw.get, group)), explain)


def one_of(names: str) -> Constraint:
    return constraints.first(any_of(names), exclusive(names))


def when(name: str, values: str | bool, inner: Constraint, default: Any = None) -> Constraint:
    """`inner` applies to the mapping while a field, after defaulting, has one of these values."""
    return _conditional(name, values, inner, default, wanted=True)


def unless(name: str, values: str | bool, inner: Constraint, default: Any = None) -> Constraint:
    return _conditional(name, values, inner, default, wanted=False)


def _conditional(
    name: str, values: str | bool, inner: Constraint, default: Any, wanted: bool
) -> Constraint:
    choices = values.split() if isinstance(values, str) else [values]

    def holds(raw: dict[str, Any]) -> object:
        given = raw.get(name, "")
        return ((default if given == "" else given) in choices) != wanted or inner.holds(raw)

    def explain(node: Node) -> Iterator[Finding]:
        actual = node.get(name, "")
        shown = [default if actual == "" else actual] if wanted else choices
        words = (str(word).lower() if isinstance(word, bool) else quoted(word) for word in shown)
        reason = f" {'when' if wanted else 'unless'} `{name}` is {listed(words, 'or')}"
        for finding in inner.findings(node):
            finding.message += reason
            finding.related = [Label(node[name], "set here")] if name in node else []
            yield finding

    constraint = Constraint(holds, explain)
    constraint.reads = name
    return constraint


def given(name: str, inner: Constraint) -> Constraint:
    """`inner` applies to the mapping if it sets this field."""

    def explain(node: Node) -> Iterator[Finding]:
        for finding in inner.findings(node):
            finding.message += f" when `{name}` is set"
            yield finding

    constraint = Constraint(lambda raw: raw.get(name) in _UNSET or inner.holds(raw), explain)
    constraint.reads = name
    return constraint


def variants(name: str, **members: str) -> Constraint:
    """A union: the field `name` says which member is set, and the others must not be."""
    cases = [
        case
        for tag, member in members.items()
        for case in (when(name, tag, required(member)), unless(name, tag, forbidden(member)))
    ]
    return given_value(name, constraints.first(*cases))


def given_value(name: str, inner: Constraint) -> Constraint:
    """`inner` waits until the required field `name` is there."""
    return constraints.where(lambda node: node.get(name), inner)


def allowed_values(subjects: tuple[str, ...], field: str) -> tuple[str, ...]:
    """The values of an enum field of a type, once the rules for its kind are loaded."""
    cells = (TABLES[subject].get(field) for subject in subjects if subject in TABLES)
    return next((cell.choices for cell in cells if cell), ())
