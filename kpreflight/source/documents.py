"""Cuts a text into documents as kubectl does, before any parsing."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from kpreflight.source.layout import Layout
from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import TOO_DEEP, Problem, UnreadableError
from kpreflight.source.scalars import whole_as_int
from kpreflight.source.shortcut import read_quickly

if TYPE_CHECKING:
    from kpreflight.source.spans import Span

_CONTENT = r"(?<![^\r\n])[ \t]*[^#\s].*"  # A lone CR ends a comment too.
_UNREAD = ...  # Unlike a plain `object()`, it stays itself through pickling.


class Document:
    """One piece of a stream. Offsets in its problems and spans count from its own start."""

    __slots__ = ("_layout", "_spans", "_value", "is_item", "problems", "start", "text")

    def __init__(
        self, text: str, start: int = 0, value: Any = _UNREAD, is_item: bool = False
    ) -> None:
        self.text, self.start = text, start
        self.is_item = is_item  # Of a large List: a JSON value, or a YAML list of one.
        self.problems: list[Problem] = []
        self._value = value
        self._spans: Span | None = None
        self._layout: Layout | None = None

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def spans(self) -> Span:
        if self._spans is None:
            from kpreflight.source.spans import parse_spans

            self._spans = parse_spans(self.text)
        return self._spans

    def marked(self, path: FieldPath, on_key: bool = False) -> tuple[int, int]:
        """As `Span.marked`, which is asked only where the lines do not show the answer."""
        if self._spans is None and self._layout is None:
            self._layout = Layout(self.text)
        quick = self._layout and self._layout.marked(path, on_key)
        return quick or self.spans.marked(path, on_key)

    def forget_value(self) -> None:
        """Its objects own it now, and can pack it away."""
        self._value = None

    def read(self) -> Any:
        """The value, or None with the reason in `problems`."""
        if self._value is _UNREAD and self.is_item and self.text.startswith("{"):
            for parsed in _json_documents(self.text):
                self._value, self.problems = parsed.read(), parsed.problems
        if self._value is _UNREAD:
            try:
                self._value = _read_yaml(self.text, self.problems)
                if "\n..." in self.text:
                    self.problems += _dropped_content(self.text)
            except UnreadableError as error:
                self._value = None
                self.problems.append(_as_json_error(self.text) or error.problem)
        return self._value


def _read_yaml(text: str, problems: list[Problem]) -> Any:
    text = text if text.endswith("\n") else text + "\n"  # As kubectl does; a block scalar shows it.
    if value := read_quickly(text):
        return value
    if not re.search(_CONTENT, text):
        return None
    from kpreflight.source.builder import build

    return build(text, problems)


def cut(text: str) -> Iterator[Document]:
    start = 0
    if text[:1024].lstrip().startswith("{"):
        for document in _json_documents(text):
            start = document.end
            yield document
    while start < len(text):
        if text.startswith("---", start):
            end = text.find("\n", start) + 1 or len(text)
            if text[start + 3 : end].strip()[:1] not in ("", "#"):
                yield _bad_separator(text[start:end], start)
        else:
            end = text.find("\n---", start) + 1 or len(text)
            yield Document(text[start:end], start)
        start = end


def read_all(text: str) -> list[Any]:
    """The values of the documents that can be read, for files that are not judged themselves."""
    return [value for document in cut(text) if (value := document.read()) is not None]


def _bad_separator(line: str, start: int) -> Document:
    document = Document(line, start, None)
    message = "kubectl allows only a comment after the document separator `---`"
    advice = "put `---` on a line of its own"
    document.problems.append(Problem("yaml/syntax", 0, len(line.rstrip()), message, advice))
    return document


def _with_huge_number(text: str, start: int) -> Document:
    document = Document(text, start, None)
    digits = max(re.finditer(r"\d+", text), key=lambda found: len(found[0]))
    document.problems.append(Problem("yaml/limit", *digits.span(), "the number is too large"))
    return document


def _dropped_content(text: str) -> list[Problem]:
    marker = re.search(r"(?m)^\.\.\.(?=\s|\Z)", text)
    content = marker and re.compile(_CONTENT).search(text, marker.end())
    if not marker or not content:
        return []
    message = "kubectl silently drops everything between `...` and the next `---`"
    advice = "replace `...` with `---`"
    return [Problem("yaml/dropped-content", *marker.span(), message, advice, False, content.span())]


def _not_json(text: str) -> Any:
    raise json.JSONDecodeError("not a number", text, 0)


def _json_documents(text: str) -> Iterator[Document]:
    """The JSON objects at the start of a text. kubectl reads whatever follows as YAML."""
    has_duplicates = False

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal has_duplicates
        result = dict(pairs)
        if len(result) < len(pairs):
            has_duplicates = True
        return result

    decoder = json.JSONDecoder(
        object_pairs_hook=mapping, parse_float=whole_as_int, parse_constant=_not_json
    )
    position = 0
    while opening := re.compile(r"\s*(?=\{)").match(text, position):
        start, has_duplicates = opening.end(), False
        try:
            value, position = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError):
            return
        except ValueError:
            yield _with_huge_number(text[start:], start)
            return
        document = Document(text[start:position], start, value)
        if has_duplicates:
            from kpreflight.source.duplicates import duplicate_keys

            document.problems += duplicate_keys(document.text)
        yield document


def _as_json_error(text: str) -> Problem | None:
    """For a text that was meant as JSON, JSON's complaint is the useful one."""
    if not re.match(r'\s*\{\s*"', text):
        return None
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return Problem("yaml/syntax", error.pos, error.pos + 1, f"invalid JSON: {error.msg}")
    except RecursionError:
        return Problem("yaml/limit", 0, 1, TOO_DEEP)
    except ValueError:
        pass
    return None
