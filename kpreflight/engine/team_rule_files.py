"""Reads the files of a team's own rules. `schemas/custom-rules.schema.json` is their format."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from kpreflight.errors import UsageError
from kpreflight.findings import WARNING, Severity
from kpreflight.schema.cel.checker import Checker
from kpreflight.schema.cel.environment import CompileError, UnsupportedError
from kpreflight.schema.cel.programs import Program
from kpreflight.schema.cel.types import UNKNOWN
from kpreflight.schema.custom.definition import dig
from kpreflight.schema.custom.places import read_document
from kpreflight.shipped import shipped_path
from kpreflight.source.documents import Document, cut
from kpreflight.source.files import Files, display_path
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Text
from kpreflight.source.walk import walk
from kpreflight.wording import closest

_VARIABLES = {"self": UNKNOWN, "object": UNKNOWN}


class Source(NamedTuple):
    text: Text
    document: Document
    path: FieldPath = ()

    def place(self, *path: str | int, on_key: bool = False) -> str:
        start, _ = self.document.spans.marked(self.path + path, on_key)
        line, _ = self.text.position(self.document.start + start)
        return f"{display_path(self.text.path)}:{line}"


class TeamRule(NamedTuple):
    id: str
    severity: Severity
    kinds: Sequence[str]
    each: str
    where: Program | None
    expression: Program
    message: str
    help: str | None
    field: FieldPath
    examples: dict[str, list[dict[str, Any]]]
    source: Source


def load_team_rules(places: Sequence[str], files: Files) -> list[TeamRule]:
    """Raises `UsageError`, with the place of the fault."""
    rules: dict[str, TeamRule] = {}
    paths = (
        path for place in places for path in (walk(place) if os.path.isdir(place) else [place])
    )
    for path in dict.fromkeys(paths):
        for rule in _read(path, files):
            if (first := rules.setdefault(rule.id, rule)) is not rule:
                here, there = rule.source.place("name"), first.source.place("name")
                raise UsageError(f"{here}: {rule.id} is already defined at {there}")
    return list(rules.values())


def _read(path: str, files: Files) -> Iterator[TeamRule]:
    try:
        text = files.read(path)
    except OSError as error:
        raise UsageError(
            f"cannot read the rules in {display_path(path)}: {error.strerror}"
        ) from None
    for document in cut(text):
        if (value := read_document(document, path, text)) is not None:
            source = Source(Text(path, text), document)
            _require_format(value, source)
            for index, entry in enumerate(value["rules"]):
                yield _rule(entry, source._replace(path=("rules", index)))


@cache
def _format() -> dict[str, Any]:
    with open(shipped_path("schemas", "custom-rules.schema.json"), "rb") as file:
        return dict(json.load(file))


def _require_format(value: Any, source: Source) -> None:
    import jsonschema_rs

    errors = list(jsonschema_rs.iter_errors(_format(), value))
    # Another version explains any other error, and a misspelt key explains a missing one.
    errors.sort(key=lambda e: (e.instance_path != ["version"], e.schema_path[-1] == "required"))
    for error in errors:
        if error.instance_path == ["version"]:
            raise UsageError(f"{source.place('version')}: this kpreflight reads only `version: 1`")
        if error.schema_path[-1] != "additionalProperties":
            raise UsageError(f"{source.place(*error.instance_path)}: {error.message}")
        known = dig(_format(), *error.schema_path[:-1], "properties")
        key = next(key for key in dig(value, *error.instance_path) if key not in known)
        hint = f"; did you mean `{meant}`?" if (meant := closest(key, known)) else ""
        place = source.place(*error.instance_path, key, on_key=True)
        raise UsageError(f"{place}: unknown key `{key}`{hint}")


def _rule(entry: dict[str, Any], source: Source) -> TeamRule:
    match = entry["match"]
    return TeamRule(
        id=f"custom/{entry['name']}",
        severity=entry.get("severity", WARNING),
        kinds=match.get("kinds", ("*",)),
        each=match.get("each", "object"),
        where=_condition(match["where"], source, "match", "where") if "where" in match else None,
        expression=_condition(entry["expression"], source, "expression"),
        message=" ".join(entry["message"].split()),
        help=" ".join(entry.get("help", "").split()) or None,
        field=tuple(entry["field"].split(".")) if "field" in entry else (),
        examples=entry.get("examples", {}),
        source=source,
    )


def _condition(text: str, source: Source, *path: str) -> Program:
    try:
        result = Checker(text, _VARIABLES).result
        if result.kind == "bool" or result.is_open:
            return Program(text, _VARIABLES)
        fault = f"it must be true or false, not {result}"
    except CompileError as error:
        fault = str(error)
    except UnsupportedError:
        fault = "it is nested too deeply"
    raise UsageError(f"{source.place(*path)}: `{path[-1]}` does not compile: {fault}")
