"""The syntax tree of an expression. cel-cpp hands it over only as a protocol buffer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from kpreflight.schema.cel.environment import parse

# Field numbers are those of cel/expr/syntax.proto.
_Message = defaultdict[int, list[Any]]
_CONSTANTS = {1: "null", 2: "bool", 3: "int", 4: "uint", 5: "double", 6: "string", 7: "bytes"}


class Expr(NamedTuple):
    """The parts of each form:

    literal  `name` is its type, `value` its text if it is a string
    name     a variable or a type
    select, has   the operand; `name` is the field
    call, method  the arguments, after a method's receiver
    list, map, message   the elements; a map's keys and values take turns
    loop     range, start, condition, step, result; `value` names the total and the variables
    """

    form: str
    name: str
    parts: tuple[Expr, ...]
    offset: int  # In the text: of a name, a field's dot, or a call's opening bracket.
    value: Any = None

    def walk(self) -> Iterator[Expr]:
        yield self
        for part in self.parts:
            yield from part.walk()


@lru_cache(maxsize=4096)
def tree_of(text: str) -> Expr:
    wrapper = _read(parse(text).serialize())
    parsed = _read(wrapper[2][0])
    source_info = _read(parsed[3][0])
    positions = map(_read, source_info[4])
    offsets = {entry[1][0]: entry[2][0] for entry in positions if entry[2]}  # By expression id.
    return _expr(parsed[2][0], offsets)


def _expr(data: bytes, offsets: dict[int, int]) -> Expr:
    message = _read(data)
    offset = offsets.get(message[2][0], 0)
    number = max(message)
    body = _read(message[number][0])

    def parts(*numbers: int, of: _Message = body) -> tuple[Expr, ...]:
        return tuple([_expr(part, offsets) for each in numbers for part in of[each]])

    def text(number: int) -> str:
        return b"".join(body[number]).decode()

    match number:
        case 3:
            return Expr("literal", _CONSTANTS[max(body)], (), offset, text(6))
        case 4:
            return Expr("name", text(1), (), offset)
        case 5:
            return Expr("has" if body[3] else "select", text(2), parts(1), offset)
        case 6:
            return Expr("method" if body[1] else "call", text(2), parts(1, 3), offset)
        case 7:
            return Expr("list", "", parts(1), offset, bool(body[2]))
        case 8:
            entries = [_read(entry) for entry in body[2]]
            members = tuple(part for entry in entries for part in parts(3, 4, of=entry))
            has_optional = any(entry[5] for entry in entries)
            return Expr("message" if body[1] else "map", text(1), members, offset, has_optional)
    names = text(3), text(1), text(8)
    return Expr("loop", "", parts(2, 4, 5, 6, 7), offset, names)


def _read(data: bytes) -> _Message:
    """The fields of one message. A tag's low bits tell the form: 1 is 8 bytes, 2 has a length."""
    message: _Message = defaultdict(list)
    at, end = 0, len(data)
    while at < end:
        tag, value = data[at], data[at + 1]  # No field here has a number above 15.
        at += 2
        if tag & 7 == 1:
            at += 7  # A double, whose value nothing needs.
        elif value > 127:
            value, shift = value & 127, 7
            while data[at - 1] > 127:
                value |= (data[at] & 127) << shift
                at, shift = at + 1, shift + 7
        if tag & 7 == 2:
            message[tag >> 3].append(data[at : at + value])
            at += value
        else:
            message[tag >> 3].append(value)
    return message
