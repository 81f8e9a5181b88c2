"""A file's lines as they may be shown."""

from __future__ import annotations

import os
import re
from functools import cached_property

from kpreflight.engine.secret_regions import Range, SecretRegions
from kpreflight.kube.credentials import credential_spans, masked
from kpreflight.source.texts import Text

# Credentials are sought chunk by chunk, with enough text before it for a private key.
_CHUNK = 8192
_KEY_OR_VALUE = (
    r"""(?:^|[{,]) *(?:- +)*[\w./"'-]+(?::(?!\S)|=(?=[^=]))|^ *- |[|>]-?$"""
    r"""|(?P<value>(?:"[^"]*"|'[^']*'|[^\s,\[\]{}])+)"""
)
_INLINE_VALUES = r"(?m)^[ -]*(?:values|valuesObject|valuesInline|parameters):"
_HAS_INLINE_VALUES = r"""kind["']?: *["']?(HelmRelease|Application)"""
_MANIFEST_OR_PATCH = (
    r"""(?im)^(?:apiVersion|kind|metadata|- +op) *:|(?:"|\{)(?:apiVersion|op)"? *:"""
)


class Snippets:
    def __init__(self, text: Text) -> None:
        self.text = text
        self._regions = SecretRegions(text)
        self._credentials: dict[int, list[Range]] = {}

    def is_in_secret(self, start: int, end: int) -> bool:
        return self._regions.touch(start, end)

    def credentials(self, start: int, end: int) -> list[Range]:
        """Those that reach into this stretch, in full."""
        chunks = range(start // _CHUNK, end // _CHUNK + 1)
        found = (span for chunk in chunks for span in self._in(chunk))
        return [span for span in found if span[0] < end and span[1] > start]

    def line(self, number: int, public: Range = (0, 0)) -> str | None:
        """With `*` for each hidden character, so that columns hold. None within a Secret.

        Any entry of a chart's values may end up in a Secret, so those are hidden too, but for the
        `public` stretch, which is known to go elsewhere.
        """
        start, end = self.text.line_range(number)
        if self.is_in_secret(start, end):
            return None
        line = self.text.content[start:end]
        spans = [(max(a - start, 0), b - start) for a, b in self.credentials(start, end)]
        if end > self._values_start:
            values = (each.span() for each in re.finditer(_KEY_OR_VALUE, line) if each["value"])
            spans += [(a, b) for a, b in values if start + b <= public[0] or start + a >= public[1]]
        return masked(line, spans)

    def _in(self, chunk: int) -> list[Range]:
        if chunk not in self._credentials:
            start = max(chunk - 1, 0) * _CHUNK
            window = self.text.content[start : (chunk + 1) * _CHUNK + _CHUNK // 4]
            self._credentials[chunk] = [(start + a, start + b) for a, b in credential_spans(window)]
        return self._credentials[chunk]

    @cached_property
    def _values_start(self) -> int:
        """The offset from which the file may hold a chart's values, or a generator's input."""
        content, name = self.text.content, os.path.basename(self.text.path).lower()
        if "helmCharts:" in content or re.search(_HAS_INLINE_VALUES, content):
            inline = re.search(_INLINE_VALUES, content)
            return inline.start() if inline else len(content)
        is_known = name.startswith("kustomization") or "dockerfile" in name or name.endswith(".tpl")
        is_known = is_known or "\nkind:" in content
        return len(content) if is_known or re.search(_MANIFEST_OR_PATCH, content) else 0
