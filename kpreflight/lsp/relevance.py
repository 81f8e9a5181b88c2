"""Which files can change a finding. Editors report all, a compiler's output included."""

from __future__ import annotations

import os

from kpreflight.engine.recognise import may_hold_objects
from kpreflight.source.files import Files
from kpreflight.source.texts import Text
from kpreflight.source.walk import SUFFIXES, ancestors
from kpreflight.units.layout import is_chart, kustomization_in

_READ_ANYWHERE = (*SUFFIXES, ".toml", ".lock", ".env", ".properties")
_NEVER_READ = frozenset({".git", "node_modules"})


def is_below_a_build(path: str) -> bool:
    files = Files()
    folders = ancestors(os.path.dirname(path))
    return any(is_chart(up, files) or kustomization_in(up, files) for up in folders)


def matters_on_disk(path: str, is_gone: bool) -> bool:
    """A folder that is moved or deleted is reported alone, without its files."""
    if not _NEVER_READ.isdisjoint(path.split(os.sep)):
        return False
    name = os.path.basename(path).lower()
    is_read = name.endswith(_READ_ANYWHERE) or "dockerfile" in name or not os.path.splitext(name)[1]
    return is_read or is_gone or os.path.isdir(path) or is_below_a_build(path)


def is_worth_analysing(text: Text) -> bool:
    """Any YAML may be some chart's values, but most JSON has nothing to do with Kubernetes."""
    is_json = text.path.endswith(".json")
    return not is_json or may_hold_objects(text.content) or is_below_a_build(text.path)
