"""Values that only the deployer will know: `${VAR}` under substitution, and SOPS ciphertext."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from kpreflight.source.paths import FieldPath

# What Argo CD plugins for secret stores fill in: `<password>`, `<path:vault/db#password>`.
PLACEHOLDER = r"<[\w:/#|. -]+>"


def has_variable(text: str) -> bool:
    return "${" in text


def is_encrypted(text: str) -> bool:
    return text.startswith("ENC[")


def paths_where(
    test: Callable[[str], bool], value: Any, path: FieldPath = ()
) -> Iterator[FieldPath]:
    """The strings that pass the test. A mapping with such a key is unknown as a whole."""
    if isinstance(value, str):
        if test(value):
            yield path
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from paths_where(test, item, (*path, index))
    elif isinstance(value, dict):
        if path and any(map(test, value)):
            yield path
        for key, item in value.items():
            yield from paths_where(test, item, (*path, key))
