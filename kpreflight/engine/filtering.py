"""Decides which findings are shown, and at what severity."""

from __future__ import annotations

import re

from kpreflight.engine.results import Diagnostic
from kpreflight.kube.world import World
from kpreflight.source.texts import Texts

_COMMENT = r"#\s*kpreflight:\s*ignore\[([^\]]*)\]"


def filter_diagnostics(
    diagnostics: list[Diagnostic], world: World, texts: Texts, files: list[str]
) -> list[Diagnostic]:
    """`files` are those whose findings are shown."""
    return [d for d in diagnostics if not _is_suppressed(d, texts)]


def _is_suppressed(diagnostic: Diagnostic, texts: Texts) -> bool:
    text, line = texts[diagnostic.place.file], diagnostic.place.line
    above = text.line(line - 1) if line > 1 else ""
    comments = text.line(line) + (above if above.lstrip().startswith("#") else "")
    names = {name.strip() for found in re.findall(_COMMENT, comments) for name in found.split(",")}
    return not names.isdisjoint((diagnostic.rule, diagnostic.rule.partition("/")[0]))
