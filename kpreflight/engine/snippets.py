"""A file's lines as they may be shown."""

from __future__ import annotations

import re
from binascii import a2b_base64
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from kpreflight.engine.secret_regions import Range, SecretRegions
from kpreflight.kube.credentials import credential_spans, masked
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World
from kpreflight.source.texts import Text

SECRET = "core/Secret"
# Credentials are sought chunk by chunk, with enough text before it for a private key.
_CHUNK = 8192
_SHORTEST_RENDERED_VALUE = 4
_VALUE_WORD = r"""[^\s"',=\[\]{}]++(?<!:)"""


def secret_values(secret: Resource) -> Iterator[str]:
    """As written, and decoded."""
    for field in ("data", "stringData"):
        values = secret.data.get(field)
        for value in values.values() if isinstance(values, dict) else ():
            yield str(value)
            if field == "data":
                with suppress(ValueError):
                    yield a2b_base64(str(value)).decode()


class RenderedSecrets:
    """What charts and generators put into Secrets. It came from files that look harmless."""

    def __init__(self, world: World) -> None:
        self._world = world

    @cached_property
    def text(self) -> str:
        rendered = (s for s in self._world.by_kind.get(SECRET, ()) if s.stream.text is not None)
        return "\n".join({value for secret in rendered for value in secret_values(secret)})


class Snippets:
    def __init__(self, text: Text, rendered: RenderedSecrets) -> None:
        self.text, self._rendered = text, rendered
        self._regions = SecretRegions(text)
        self._credentials: dict[int, list[Range]] = {}

    def is_in_secret(self, start: int, end: int) -> bool:
        return self._regions.touch(start, end)

    def credentials(self, start: int, end: int) -> list[Range]:
        """Those that reach into this stretch, in full."""
        found = (
            span for chunk in range(start // _CHUNK, end // _CHUNK + 1) for span in self._in(chunk)
        )
        return [span for span in found if span[0] < end and span[1] > start]

    def line(self, number: int) -> str | None:
        """With `*` for each character of a credential, so columns hold. None within a Secret."""
        start, end = self.text.line_range(number)
        if self.is_in_secret(start, end):
            return None
        line = self.text.content[start:end]
        spans = [
            (max(first - start, 0), last - start) for first, last in self.credentials(start, end)
        ]
        return masked(line, [*spans, *self._rendered_values(line)])

    def _in(self, chunk: int) -> list[Range]:
        if chunk not in self._credentials:
            start = max(chunk - 1, 0) * _CHUNK
            window = self.text.content[start : (chunk + 1) * _CHUNK + _CHUNK // 4]
            self._credentials[chunk] = [(start + a, start + b) for a, b in credential_spans(window)]
        return self._credentials[chunk]

    @cached_property
    def _may_hold_values(self) -> bool:
        """A values or env file, or a release with its values inline."""
        content = self.text.content
        return "kind" not in content or "apiVersion" not in content or "values" in content

    def _rendered_values(self, line: str) -> Iterator[Range]:
        if self._rendered.text and self._may_hold_values:
            for word in re.finditer(_VALUE_WORD, line):
                is_long = len(word[0]) >= _SHORTEST_RENDERED_VALUE
                if is_long and word[0] not in ("true", "false") and word[0] in self._rendered.text:
                    yield word.span()
