"""Flux's `postBuild` variables."""

from __future__ import annotations

import re
from typing import Any

from kpreflight.kube.unknowns import is_encrypted

_VARIABLE = r"(?<!\$)\$\{(\w+)(?::?[=-]((?:[^{}]|\{[^{}]*\})*))?\}"
_OPT_OUT = r"kustomize\.toolkit\.fluxcd\.io/substitute: .?disabled"


class Substitution:
    """Fills in the variables whose value is certain. The others stay, and count as unknown."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._knows_all = True

    def add(self, values: dict[str, Any] | None) -> None:
        """None is a source that we cannot read. It may override all before it."""
        if values is None:
            self._values, self._knows_all = {}, False
            return
        for name, value in values.items():
            is_readable = isinstance(value, str) and not is_encrypted(value)
            self._values[name] = value.replace("\n", "") if is_readable else f"${{{name}}}"

    def __call__(self, text: str) -> str:
        if "${" not in text:
            return text
        documents = re.split(r"(?m)^(?=---$)", text)
        return "".join(
            d if re.search(_OPT_OUT, d) else re.sub(_VARIABLE, self._value, d) for d in documents
        )

    def _value(self, variable: re.Match[str]) -> str:
        name, default = variable.groups()
        default = default and re.sub(_VARIABLE, self._value, default)
        if name in self._values:
            return self._values[name] or default or ""
        return default if default is not None and self._knows_all else variable[0]
