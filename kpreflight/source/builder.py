"""Builds plain data from libyaml's events, by kubectl's rules and within limits."""

from __future__ import annotations

import binascii
import re
from typing import Any

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    MarkedYAMLError,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)
from yaml._yaml import CParser
from yaml.reader import ReaderError

from kpreflight.source.problems import MAX_DEPTH, TOO_DEEP, Problem, UnreadableError
from kpreflight.source.scalars import NotFiniteError, key_text, resolve
from kpreflight.source.syntax_errors import explain_syntax_error, forbidden_character
from kpreflight.wording import quoted

# Aliases may add this many values, so that memory follows the size of the text.
_ALIAS_VALUES_AT_LEAST, _ALIAS_VALUES_PER_CHARACTER, _ALIAS_VALUES_AT_MOST = 10_000, 20, 1_000_000
_CORE_TAG = "tag:yaml.org,2002:"
_UNFINISHED = object()

# Most scalars recur, and looking one up is much faster than resolving it.
_resolved: dict[str, Any] = {}
_MOST_REMEMBERED = 50_000


def build(text: str, problems: list[Problem], depth: int = 0) -> Any:
    """The value of one YAML document. Raises `UnreadableError`; lesser faults join `problems`."""
    if len(_resolved) > _MOST_REMEMBERED:
        _resolved.clear()
    try:
        builder = _Builder(_without_escaped_apostrophes(text) if "\\'" in text else text)
        value = builder.document(depth)
    except MarkedYAMLError as error:
        raise UnreadableError(explain_syntax_error(text, error)) from None
    except (ReaderError, UnicodeError):
        raise UnreadableError(forbidden_character(text)) from None
    problems += builder.problems()
    return value


def _without_escaped_apostrophes(text: str) -> str:
    """kubectl knows `\\'` in double quotes, and libyaml does not. Padding keeps later offsets."""
    from kpreflight.source.spans import parse_spans

    parts, position = [], 0
    for span in parse_spans(text).walk():
        if span.style == '"':
            written = text[span.start : span.end]
            mended = re.sub(r"\\(')|(\\.)", r"\1\2", written)
            parts += [text[position : span.start], mended.ljust(len(written))]
            position = span.end
    return "".join([*parts, text[position:]])


def _refuse(event: Any, message: str, help: str | None, rule: str = "yaml/syntax") -> Exception:
    start, end = event.start_mark.index, event.end_mark.index
    return UnreadableError(Problem(rule, start, end, message, help))


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._next: Any = CParser(text).get_event
        self._anchors: dict[str, Any] = {}
        self._has_clash = False
        self._alias_limit = self._alias_values_left = min(
            max(_ALIAS_VALUES_AT_LEAST, _ALIAS_VALUES_PER_CHARACTER * len(text)),
            _ALIAS_VALUES_AT_MOST,
        )
        self._has_escaped_slash = "\\/" in text

    def document(self, depth: int) -> Any:
        self._next()
        self._next()
        event = self._next()
        if event is None:
            return None
        value = self._value(event, depth)
        if not self._next().explicit:
            self._next()  # Raises if more text follows the value.
        return value

    def problems(self) -> list[Problem]:
        if not self._has_clash:
            return []
        from kpreflight.source.duplicates import duplicate_keys

        return duplicate_keys(self._text)

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is AliasEvent:
            return self._alias(event, depth)
        anchor = event.anchor
        if anchor:
            self._anchors[anchor] = _UNFINISHED
        if kind is ScalarEvent:
            value = self._scalar(event)
        elif depth >= MAX_DEPTH:
            raise _refuse(event, TOO_DEEP, None, "yaml/limit")
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            assert kind is SequenceStartEvent
            value = []
            while type(item := self._next()) is not SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if anchor:
            self._anchors[anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        take, known, is_careful = self._next, _resolved.get, self._has_escaped_slash
        while type(event := take()) is not MappingEndEvent:
            # Nearly every key and value is a bare scalar, which needs no call.
            is_bare = type(event) is ScalarEvent and not (event.anchor or event.tag or is_careful)
            key = known(event.value) if is_bare else None
            if type(key) is not str or key == "<<":
                key = self._key(event, depth)
                if key is None:
                    self._merge(mapping, take(), depth)
                    continue
            if key in mapping:
                self._has_clash = True
            event = take()
            if type(event) is ScalarEvent and not (event.anchor or event.tag or is_careful):
                value = event.value if event.style else known(event.value)
                mapping[key] = self._scalar(event) if value is None else value
            else:
                mapping[key] = self._value(event, depth)
        return mapping

    def _key(self, event: Any, depth: int) -> str | None:
        """None for the merge key."""
        if type(event) is ScalarEvent and event.value == "<<" and not event.style:
            return None
        key = self._value(event, depth)
        if key is None or isinstance(key, dict | list):
            raise _refuse(event, "a key must be text, a number or a boolean", None)
        return key_text(key)

    def _merge(self, mapping: dict[str, Any], event: Any, depth: int) -> None:
        merged = self._value(event, depth)
        for source in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise _refuse(event, "`<<` must merge a mapping or a list of mappings", None)
            if not mapping.keys().isdisjoint(source):
                self._has_clash = True
            mapping.update(source)

    def _scalar(self, event: Any) -> Any:
        text: str = event.value
        if event.style == '"' and self._has_escaped_slash:
            written = self._text[event.start_mark.index : event.end_mark.index]
            if "\\/" in re.findall(r"\\.", written):
                raise _refuse(event, "kubectl does not know the escape `\\/`", "write `/` alone")
        if event.tag:
            return self._tagged(event)
        return text if event.style else self._plain(event)

    def _plain(self, event: Any) -> Any:
        try:
            value = _resolved[event.value] = resolve(event.value)
        except NotFiniteError:
            message = f"{quoted(event.value)} is a number that JSON cannot hold"
            raise _refuse(event, message, "put it in quotes") from None
        return value

    def _tagged(self, event: Any) -> Any:
        tag = event.tag.removeprefix(_CORE_TAG)
        types = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
        try:
            if tag == "binary":
                return binascii.a2b_base64(event.value).decode(errors="replace")
            if tag not in types:
                return event.value
            if type(value := self._plain(event)) in types[tag]:
                return value
        except ValueError:
            pass
        raise _refuse(event, f"the value does not fit its tag `!!{tag}`", None)

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            advice = (
                "define the anchor earlier in this document, or quote text that starts with `*`"
            )
            raise _refuse(event, "the alias refers to no anchor", advice)
        value = self._anchors[event.anchor]
        if value is _UNFINISHED:
            raise _refuse(event, "the alias refers to a value that contains it", None)
        return self._copy(value, event, depth)

    def _copy(self, value: Any, alias: Any, depth: int) -> Any:
        """Later steps clean objects in place, so no two paths may share a value."""
        self._alias_values_left -= 1
        if self._alias_values_left < 0:
            message = f"aliases expand to more than the limit of {self._alias_limit:,} values"
            raise _refuse(alias, message, None, "yaml/limit")
        if depth > MAX_DEPTH:
            raise _refuse(alias, TOO_DEEP, None, "yaml/limit")
        if isinstance(value, dict):
            return {key: self._copy(item, alias, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(item, alias, depth + 1) for item in value]
        return value
