"""Adds snippets to findings, and keeps Secret values and credentials out of all that is shown.

Rules leave a Secret's values out of their messages themselves. This is the net below them, and
it also catches what a rule cannot know: that the argument which it quotes is a password.
"""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from operator import eq

from kpreflight.engine.results import Diagnostic, Place, Related, TextFix
from kpreflight.engine.snippets import Snippets
from kpreflight.findings import Field
from kpreflight.kube.credentials import credential_spans, names_credential, redact
from kpreflight.kube.resource import Resource
from kpreflight.source.paths import spell
from kpreflight.source.texts import Texts

MASK = "***"
_LONGEST_LINE = 4096  # Minified JSON gets no snippet.
_TELLING_PREFIX = 8  # A message may cut a long value short.
_PUBLIC_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")


class _Values:
    """Texts that a message must not hold."""

    def __init__(self, values: Iterable[str]) -> None:
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        for line in {line.strip() for value in values for line in value.splitlines()} - {""}:
            self._by_prefix[line[:_TELLING_PREFIX]].append(line)
        self._lengths = sorted(set(map(len, self._by_prefix)), reverse=True)

    def removed_from(self, text: str) -> str:
        parts, at = [], 0
        while self._lengths and at < len(text):
            length = self._match(text, at)
            parts.append(MASK if length else text[at])
            at += length or 1
        return "".join(parts) or text

    def _match(self, text: str, at: int) -> int:
        for prefix_length in self._lengths:
            if values := self._by_prefix.get(text[at : at + prefix_length]):
                length = max(sum(takewhile(bool, map(eq, value, text[at:]))) for value in values)
                around = text[max(at - 1, 0) : at] + text[at + length : at + length + 1]
                if length >= _TELLING_PREFIX or not re.search(r"[\w./-]", around):
                    return length
        return 0


class Redactor:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._snippets: dict[str, Snippets] = {}
        self._of_secret: dict[Resource, _Values] = {}

    def shown(self, finding: Diagnostic) -> Diagnostic:
        origin = finding.origin
        is_private = bool(origin and _holds_secret(origin))
        values = [_Values(self._values_near(finding, is_private))]
        if origin and finding.place.is_secret and is_private:
            values.append(self._values_of(origin.resource))
            if _run_on_key(origin):
                origin = Field(origin.resource, origin.path[:1])
                finding = finding._replace(origin=origin, field=spell(origin.path))

        def clean(text: str) -> str:
            for each in values:
                text = each.removed_from(text)
            # A value of the wrong type is quoted as written, and is no longer in the object.
            return redact(re.sub(r"`[-+.]?\d[^`]*`", f"`{MASK}`", text) if is_private else text)

        def with_source(place: Place) -> Place:
            start, end = self._texts[place.file].line_range(place.line)
            if place.is_secret or end - start > _LONGEST_LINE:
                return place
            public = self._offsets(place) if origin and not is_private else (0, 0)
            return place._replace(source=self._of(place.file).line(place.line, public))

        return finding._replace(
            message=clean(finding.message),
            help=finding.help and clean(finding.help),
            place=with_source(finding.place),
            related=tuple(Related(with_source(p), clean(label)) for p, label in finding.related),
            fix=finding.fix and self._fix(finding.fix, clean(finding.fix.title), is_private),
            units=tuple(map(redact, finding.units)),
        )

    def _of(self, file: str) -> Snippets:
        if file not in self._snippets:
            self._snippets[file] = Snippets(self._texts[file])
        return self._snippets[file]

    def _offsets(self, place: Place) -> tuple[int, int]:
        starts = self._texts[place.file].line_starts
        start = starts[place.line - 1] + place.column - 1
        return start, min(starts[place.end_line - 1] + place.end_column - 1, start + _LONGEST_LINE)

    def _values_of(self, secret: Resource) -> _Values:
        if secret not in self._of_secret:
            # Masking `ssh` in the name `ssh-repo` would give it away.
            values = {value for value in _secret_values(secret) if value not in secret.name}
            self._of_secret[secret] = _Values(values)
        return self._of_secret[secret]

    def _values_near(self, finding: Diagnostic, is_private: bool) -> Iterator[str]:
        for place in (finding.place, *(related.place for related in finding.related)):
            snippets, (start, end) = self._of(place.file), self._offsets(place)
            content = snippets.text.content
            for first, last in snippets.credentials(start, end):
                yield content[first:last]
                yield content[first:last].rstrip(",]}")
            is_key = content[end : end + 1] == ":"
            if finding.origin is None and not is_key and end - start > 1:
                yield content[start:end] if snippets.is_in_secret(start, end) else ""
        if origin := finding.origin:
            value = origin.resource.at(*origin.path).raw
            if is_private and isinstance(value, str):
                yield value
            elif isinstance(value, str):
                yield from (
                    value[first:last] for first, last in credential_spans(value[:_LONGEST_LINE])
                )
            yield _run_on_key(origin) if is_private else ""

    def _fix(self, fix: TextFix, title: str, is_private: bool) -> TextFix:
        is_private = is_private or title != fix.title
        for edit in fix.edits:
            snippets = self._of(edit.place.file)
            is_near = snippets.is_in_secret(edit.start, edit.end) or snippets.credentials(
                edit.start, edit.end
            )
            if edit.text.strip('"') and (is_near or any(credential_spans(edit.text))):
                is_private = True
        return fix._replace(title=title, is_private=is_private)


def _secret_values(secret: Resource) -> Iterator[str]:
    """As written, and decoded."""
    for field in ("data", "stringData"):
        values = secret.data.get(field)
        for value in values.values() if isinstance(values, dict) else ():
            yield str(value)
            if field == "data":
                with suppress(ValueError):
                    yield a2b_base64(str(value)).decode()


def _holds_secret(field: Field) -> bool:
    """Whether the field's whole value is a Secret's, or a password in `env` or `args`."""
    resource, path = field
    if not path:
        return False
    if resource.gk == "core/Secret":
        return path[0] not in _PUBLIC_FIELDS
    holder, key = resource.at(*path[:-1]).raw, path[-1]
    if key == "value" and isinstance(holder, dict):
        return names_credential(str(holder.get("name")))
    if isinstance(key, int) and isinstance(holder, list) and 0 < key < len(holder):
        flag = re.fullmatch(r"--?([\w.-]+)", str(holder[key - 1]))
        return bool(flag and names_credential(flag[1]) and not str(holder[key]).startswith("-"))
    return False


def _run_on_key(field: Field) -> str:
    """A missing space or colon, as in `{password:hunter2}`, makes the value a part of the key."""
    resource, path = field
    key = str(path[1]) if len(path) > 1 and resource.gk == "core/Secret" else ""
    is_odd = not resource.at(*path[:2]).raw and re.search(r"[^\w.-]", key)
    return key if is_odd or re.search("[:=]", key) else ""
