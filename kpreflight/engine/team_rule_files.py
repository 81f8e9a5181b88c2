"""Reads the files of a team's own rules. `schemas/custom-rules.schema.json` is their format."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kpreflight.errors import UsageError
from kpreflight.findings import WARNING, Severity
from kpreflight.schema.cel.checker import Checker
from kpreflight.schema.cel.environment import CompileError, UnsupportedError
from kpreflight.schema.cel.programs import Program
from kpreflight.schema.cel.types import UNKNOWN
from kpreflight.shipped import file_format
from kpreflight.source.documents import Document
from kpreflight.source.files import Files, display_path
from kpreflight.source.paths import FieldPath, dig, spell
from kpreflight.source.texts import Text
from kpreflight.user_files import texts_in, value_of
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
    texts = {text.path: text for place in places for text in texts_in(place, files)}
    for text in texts.values():
        for rule in _read(text):
            if (first := rules.setdefault(rule.id, rule)) is not rule:
                here, there = rule.source.place("name"), first.source.place("name")
                raise UsageError(f"{here}: {rule.id} is already defined at {there}")
    return list(rules.values())


def _read(text: Text) -> Iterator[TeamRule]:
    for document in text.documents:
        if (value := value_of(document, text, strict=True)) is not None:
            source = Source(text, document)
            _require_format(value, source)
            for index, entry in enumerate(value["rules"]):
                yield _rule(entry, source._replace(path=("rules", index)))


def _require_format(value: Any, source: Source) -> None:
    import jsonschema_rs

    errors = list(jsonschema_rs.iter_errors(file_format("custom-rules"), value))
    # Another version explains any other error, and a misspelt key explains a missing one.
    errors.sort(key=lambda e: (e.instance_path != ["version"], e.schema_path[-1] == "required"))
    if errors:
        raise UsageError(_worded(errors[0], value, source))


def _worded(error: Any, value: Any, source: Source) -> str:
    if error.instance_path == ["version"]:
        return f"{source.place('version')}: this kpreflight reads only `version: 1`"
    if error.schema_path[-1] != "additionalProperties":
        field = spell(tuple(error.instance_path)) or "the file"
        return f"{source.place(*error.instance_path)}: in {field}, {error.message}"
    known = dig(file_format("custom-rules"), *error.schema_path[:-1], "properties")
    key = next(key for key in dig(value, *error.instance_path) if key not in known)
    hint = f"; did you mean `{meant}`?" if (meant := closest(key, known)) else ""
    return f"{source.place(*error.instance_path, key, on_key=True)}: unknown key `{key}`{hint}"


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
