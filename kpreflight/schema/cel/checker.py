"""Checks an expression's types against a schema, and estimates its cost, as the server does.

It errs on the side of acceptance: what it cannot follow has the type `unknown`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from kpreflight.schema.cel.calls import (
    SINCE,
    TWO_VARIABLES_SINCE,
    UNESCAPED_WORDS_SINCE,
    mismatch,
    result_of,
)
from kpreflight.schema.cel.costs import UNBOUNDED, call_cost, loses_size
from kpreflight.schema.cel.environment import CompileError
from kpreflight.schema.cel.literals import require_valid_literal
from kpreflight.schema.cel.patches import LISTS_FOR_OPTIONALS, Patches
from kpreflight.schema.cel.syntax import Expr, tree_of
from kpreflight.schema.cel.types import (
    BOOL,
    INT,
    STRING,
    UNKNOWN,
    Type,
    are_alike,
    optional_of,
    unsized,
)
from kpreflight.wording import closest

Scope = Mapping[str, Type]

_TYPE_NAMES = (
    *("bool", "int", "uint", "double", "string", "bytes", "list", "map", "type", "null_type"),
    *("dyn", "optional_type"),
)
_PACKAGES = ("google", "net", "kubernetes")
_NAMESPACES = ("optional", "sets", "lists", "strings", "ip", "format", "jsonpatch")
_NUMBERS = ("int", "uint", "double")


class Checker:
    """Raises `CompileError` or `UnsupportedError`."""

    def __init__(self, text: str, variables: Scope, minor: int | None = None) -> None:
        self._minor = minor
        self.patches = Patches(text)
        self.cost = 0
        self.since = 0  # The first minor version of Kubernetes that has all it uses.
        self.variables_read: set[str] = set()
        self.reads_dyn = False
        self._formats = 0  # Inside a call of `format`, a literal may mix types.
        self.result = self._type(tree_of(text), variables)

    def _type(self, expr: Expr, scope: Scope) -> Type:
        match expr.form:
            case "literal":
                return Type(expr.name, len(expr.value))
            case "name":
                found = self._name(expr.name, scope)
            case "select":
                operand = self._type(expr.parts[0], scope)
                self.cost += not operand.is_open
                found = _field(operand, expr.name)
                if operand.fields and operand.fields.lookup(f"__{expr.name}__"):
                    self.since = max(self.since, UNESCAPED_WORDS_SINCE)
            case "has":
                _field(self._type(expr.parts[0], scope), expr.name)
                return BOOL
            case "call" | "method":
                found = self._call(expr, scope)
            case "loop":
                return self._loop(expr, scope)
            case _:
                return self._aggregate(expr, scope)
        self.reads_dyn |= found.kind == "dyn"
        return self.patches.parsed(expr, found) if found.is_text else found

    def _name(self, name: str, scope: Scope) -> Type:
        if name in scope:
            self.cost += 1
            self.variables_read.add(name)
            return scope[name]
        if name in _TYPE_NAMES or name in _PACKAGES or name.startswith("."):
            return Type("type") if name in _TYPE_NAMES else UNKNOWN
        raise CompileError(f"there is no variable `{name}`{_hint(name, list(scope))}")

    def _aggregate(self, expr: Expr, scope: Scope) -> Type:
        types = [self._type(part, scope) for part in expr.parts]
        self.cost += 10
        if expr.form == "message":
            return UNKNOWN
        columns = [types] if expr.form == "list" else [types[::2], types[1::2]]
        values = columns[-1]
        if self._formats or expr.value or not values:
            return Type(expr.form, len(values), UNKNOWN)
        for column in columns:
            if odd := next((each for each in column if _differ(column[0], each)), None):
                raise CompileError(f"a {expr.form} must not mix {column[0]} and {odd}")
        return Type(expr.form, len(values), _either(values))

    def _loop(self, expr: Expr, scope: Scope) -> Type:
        total, first, second = expr.value
        over, start = (self._type(part, scope) for part in expr.parts[:2])
        if over.kind not in ("list", "map") and not over.is_open:
            raise CompileError(f"only a list or a map can be iterated, not {over}")
        key = _key_type(over, expr.parts[0])
        inner = {**scope, total: start, first: over.inner if over.kind == "list" else key}
        if second:
            inner |= {first: key, second: over.inner}
            self.since = max(self.since, TWO_VARIABLES_SINCE)
        before = self.cost
        _condition, step = (self._type(part, inner) for part in expr.parts[2:4])
        self.cost = before + (self.cost - before) * over.size
        if start.kind in ("list", "map") and first != "#unused":
            start = unsized(step)._replace(size=over.size)
        return self._type(expr.parts[4], {**scope, total: start})

    def _call(self, expr: Expr, scope: Scope) -> Type:
        name, parts, is_method = expr.name, expr.parts, expr.form == "method"
        feature = name
        if is_method and parts[0].form == "name":
            space = parts[0].name
            if space in _NAMESPACES and (space not in scope or name == "isCanonical"):
                name, parts, is_method = f"{space}.{name}", parts[1:], False
                feature = "format." if space == "format" else space
        self.since = max(self.since, SINCE.get(feature, 0))
        if name == "_?_:_":
            return self._choice(parts, scope)
        self._formats += name == "format"
        types = [self._type(part, scope) for part in parts]
        self._formats -= name == "format"
        if name in ("_&&_", "_||_"):
            return BOOL if types == [BOOL, BOOL] else result_of(name, types, False)
        require_valid_literal(name, parts)
        result = self._generic(name, types, parts) or result_of(
            self.patches.function(expr, name, types), types, is_method
        )
        if name in LISTS_FOR_OPTIONALS:
            result = optional_of(result.inner)
        cost, size = call_cost(name, types)
        if self._minor and result.kind == "string" and loses_size(name, types, self._minor):
            size = UNBOUNDED
        self.cost += cost
        return result._replace(size=size) if size else result

    def _choice(self, parts: Sequence[Expr], scope: Scope) -> Type:
        types = [self._type(parts[0], scope)]
        before, costs = self.cost, []
        for part in parts[1:]:
            self.cost = before
            types.append(self._type(part, scope))
            costs.append(self.cost)
        self.cost = max(costs)
        if not are_alike(types[0], BOOL) or not are_alike(*types[1:]):
            raise mismatch("? :", types)
        return _either(types[1:])

    def _generic(self, name: str, types: list[Type], parts: Sequence[Expr]) -> Type | None:
        """Calls whose result holds on to the schema, or that cel-cpp checks unlike the server."""
        if not types:
            return None
        first, last = types[0], types[-1]
        if name in ("_==_", "_!=_", "@in"):
            other = last if name != "@in" else UNKNOWN if last.kind == "map" else last.inner
            if not are_alike(first, other) or (name == "@in" and not _is_container(last)):
                raise mismatch(name.strip("_@"), types)
            self.patches.compared(UNKNOWN if name == "@in" else first, other)
            return BOOL
        if name in ("_<_", "_<=_", "_>_", "_>=_") and {first.kind, last.kind} <= {*_NUMBERS}:
            return BOOL
        if name == "_+_" and first.kind == last.kind == "list" and are_alike(first, last):
            self.patches.compared(first, first)
            return _either([first, last] if parts[0].name[:1] != "@" else [last])
        if name in ("_[_]", "_[?_]"):
            holder = first.inner if first.kind == "optional" else first
            if not _is_container(holder) or (holder.kind == "list" and not are_alike(last, INT)):
                raise mismatch("[]", types)
            is_optional = name == "_[?_]" or first.kind == "optional"
            return optional_of(unsized(holder.inner)) if is_optional else holder.inner
        if name == "_?._":
            holder = first.inner if first.kind == "optional" else first
            return optional_of(unsized(_field(holder, parts[1].value)))
        if first.kind == "optional" and (name, len(types)) in (("value", 1), ("orValue", 2)):
            if name == "orValue" and not are_alike(first.inner, last):
                raise mismatch(name, types)
            self.patches.require_plain(first.inner if name == "orValue" else UNKNOWN)
            return unsized(first.inner)
        if "@" in name:
            return BOOL if name == "@not_strictly_false" else UNKNOWN
        return None


def _key_type(over: Type, source: Expr) -> Type:
    """Of the indexes or the keys that a loop goes over."""
    if over.is_open:
        return over.inner
    if over.kind == "list":
        return INT
    is_from_the_schema = source.form in ("name", "select") and over.size
    return STRING if is_from_the_schema else UNKNOWN


def _differ(one: Type, other: Type) -> bool:
    """In a literal, not even `dyn` may stand beside another type."""
    kinds = {one.kind, other.kind}
    is_dyn_beside_a_type = len(kinds) == 2 and "dyn" in kinds and "unknown" not in kinds
    return is_dyn_beside_a_type or not are_alike(one, other)


def _is_container(type: Type) -> bool:
    return type.is_open or type.kind in ("list", "map")


def _either(types: Sequence[Type]) -> Type:
    """The type of a value that may be any of these, which are alike."""
    is_vague = any(each.is_open or each.kind == "null" for each in types)
    return UNKNOWN if is_vague else unsized(types[0])


def _field(holder: Type, name: str) -> Type:
    if holder.kind == "optional":
        return optional_of(unsized(_field(holder.inner, name)))
    if holder.kind == "map" or holder.is_open:
        return holder.inner._replace(size=0) if holder.is_open else holder.inner
    if not holder.fields:
        raise CompileError(f"a value of type {holder} has no field `{name}`")
    found = holder.fields.lookup(name)
    if found is None:
        raise CompileError(f"there is no field `{name}`{_hint(name, holder.fields.names())}")
    return found


def _hint(name: str, choices: list[str]) -> str:
    meant = closest(name, choices)
    return f"; did you mean `{meant}`?" if meant and meant != name else ""
