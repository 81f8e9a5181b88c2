"""Takes Secret values out of what a renderer prints, before anything stores it."""

from __future__ import annotations

import binascii
import json
import re
from collections.abc import Iterator
from typing import Any

from kpreflight.kube.unknowns import PLACEHOLDER, has_variable, is_encrypted
from kpreflight.source.documents import Document, cut
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.spans import Span
from kpreflight.units.data import list_at, mapping_at

_SECRET_KIND = r"""kind["']?\s*:\s*["']?Secret"""
_LAST_APPLIED = ("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
# Below this, a value's length cannot matter to the limit on a Secret's size.
_SHORT = 1024
# Where renderers quote their input in an error.
_QUOTED_INPUT = (
    r"(?s)(?<=with config: )`.*`(?=:)|(?<=!!str )`[^`]*`|(?<=\[patch: )\".*\"(?=\])"
    r"|(?<=patch from \[).*(?=\])|(?<=interface \{\})\{.*|map\[[^\s\]]+:.*|\{\".*\}"
    r"|(?<=literal sources )\[.*\]|(?<=invalid literal source ).*"
    r"|(?<=invalid utf8 bytes).*|(?<=parsing --set).*"
)


def without_values(error: str) -> str:
    return re.sub(_QUOTED_INPUT, "...", error)


def blank_secrets(text: str) -> str:
    """Each value gives way to one that the API server would judge the same."""
    if not re.search(_SECRET_KIND, text):
        return text
    parts, position = [], 0
    for document in cut(text):
        if re.search(_SECRET_KIND, document.text) and not _is_definition(document):
            for start, end, blank in sorted(set(_blanks(document))):
                if document.start + start >= position:
                    parts += [text[position : document.start + start], blank]
                    position = document.start + end
    return "".join([*parts, text[position:]])


def _is_definition(document: Document) -> bool:
    """CRDs often speak of Secrets, and are too large to parse for nothing."""
    kinds = re.findall(r"\nkind: *(\w+)", "\n" + document.text)
    return kinds == ["CustomResourceDefinition"]


def _blanks(document: Document) -> Iterator[tuple[int, int, str]]:
    value = document.read()
    if value is None:
        # Nothing says where its values are. The faulty line is all that can be told.
        for found in re.finditer(r"(?<=: )\w.*", document.text):
            yield *found.span(), "x" * len(found[0])
        return
    items: list[FieldPath] = [("items", index) for index in range(len(list_at(value, "items")))]
    for path in ((), *items):
        if (dig(value, *path, "kind") or dig(value, "kind")) not in ("Secret", "SecretList"):
            continue
        if span := document.spans.find(path + _LAST_APPLIED):
            yield from _replacing(document, span, "{}")
        for key, holder in (document.spans.find(path) or Span(0, 0)).entries or ():
            if key.text and key.text.lower() in ("data", "stringdata"):
                values = mapping_at(value, *path, key.text)
                for name, span in _scalars(holder):
                    original = values.get(name or "", span.text)
                    yield from _replacing(document, span, _stand_in(original, key.text == "data"))


def _scalars(span: Span) -> Iterator[tuple[str | None, Span]]:
    """Every scalar below, with its key if it is a direct child. Overridden keys count too."""
    pending: list[tuple[str | None, Span]] = [(None, span)]
    seen = set()
    while pending:
        name, each = pending.pop()
        each = each.target or each
        if each not in seen:
            seen.add(each)
            if each.text is not None:
                yield name, each
            is_top = each is (span.target or span)
            pending += [(k.key_name if is_top else None, v) for k, v in each.entries or ()]
            pending += [(None, item) for item in each.items or ()]


def _replacing(document: Document, span: Span, value: Any) -> Iterator[tuple[int, int, str]]:
    if span.end > span.start:
        anchor = f"&{span.anchor} " if span.anchor else ""
        line_break = "\n" if document.text[span.end - 1] == "\n" else ""
        yield span.start, span.end, anchor + json.dumps(value) + line_break


def _stand_in(value: Any, is_base64: bool) -> Any:
    if not isinstance(value, str):
        return True if isinstance(value, bool) else value and 1  # Wrong in the same way.
    if is_encrypted(value):
        return "ENC[]"
    if has_variable(value):
        return "${secret}"
    if re.fullmatch(PLACEHOLDER, value):
        return "<hidden>"
    if not is_base64:
        return _like(value.encode(errors="replace"))
    try:
        content = binascii.a2b_base64(re.sub(r"[\r\n]", "", value), strict_mode=True)
    except ValueError:
        return "not base64"
    return binascii.b2a_base64(_like(content).encode(), newline=False).decode()


def _like(content: bytes) -> str:
    """As empty, as long and as much a JSON object as the content."""
    try:
        stand_in = "{}" if isinstance(json.loads(content), dict) else "hidden"
    except (ValueError, RecursionError):
        stand_in = "hidden" if content else ""
    return stand_in if len(content) < _SHORT else stand_in.ljust(len(content))
