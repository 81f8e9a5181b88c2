"""What can be said of an edited text at once, without the files around it."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from kpreflight.engine.concluding import Analysis, conclude
from kpreflight.engine.custom_verdicts import judge
from kpreflight.engine.results import Diagnostic
from kpreflight.errors import UsageError
from kpreflight.findings import Finding, findings_in
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.kube.world import World
from kpreflight.lsp.relevance import is_below_a_build
from kpreflight.lsp.remembering import RememberingLoader
from kpreflight.rules.selection import UNUSED_SUPPRESSION
from kpreflight.settings import Settings
from kpreflight.source.documents import Document
from kpreflight.source.files import Files
from kpreflight.source.globs import Globs
from kpreflight.source.walk import SUFFIXES
from kpreflight.units.assembly import Assembly
from kpreflight.units.stream import Loaded, Stream

_LONGEST_TEXT = 500_000  # A longer one would hold up the event loop, so it waits for the analyst.
# No patch or overlay can make these untrue of the text that they are found in.
_TRUE_OF_A_PART = ("yaml/", "schema/unknown-field", "schema/type")


class Role(Enum):
    PLAIN = auto()  # Its objects are applied as written.
    SUBSTITUTED = auto()  # The same, once a deployer has filled in `${VAR}`.
    PART = auto()  # A renderer reads it: a base or a patch.
    UNKNOWN = auto()  # Only an analysis can judge it.


class Context(NamedTuple):
    """What the last analysis learnt about how a file is judged."""

    settings: Settings
    role: Role
    # The `Found` of each custom kind. Pickled, an unchanged one compares equal and stays compiled.
    schemas: bytes = pickle.dumps({})


def guess_context(path: str, text: str, settings: Settings) -> Context:
    """For a file that no analysis has seen yet. In doubt, its findings wait for one."""
    is_excluded = settings.exclude and path in Globs(settings.root, settings.exclude)
    if is_excluded or not path.endswith(SUFFIXES) or "{{" in text:
        return Context(settings, Role.UNKNOWN)
    if is_below_a_build(path):
        return Context(settings, Role.PART)
    return Context(settings, Role.SUBSTITUTED if "${" in text else Role.PLAIN)


class OwnChecker:
    """Runs the engine's per-object phase on the texts of one file."""

    def __init__(self, path: str, context: Context) -> None:
        self._path, self.context = path, context
        self._loader = RememberingLoader(context.settings)
        self._schemas = pickle.loads(context.schemas)
        self.findings = lru_cache(maxsize=4)(self._findings)

    def _findings(self, text: str, with_fixes: bool = False) -> list[Diagnostic]:
        """Proving a fix parses its document twice, which a keystroke should not wait for."""
        settings, role = self.context.settings, self.context.role
        is_template = role is Role.PART and "{{" in text
        if role is Role.UNKNOWN or is_template or len(text) > _LONGEST_TEXT:
            return []
        files = Files({self._path: text})
        self._loader.begin(files)
        (loaded,) = self._loader.load([Stream(self._path, variables=role is not Role.PLAIN)])
        unit = Unit("plain", os.path.dirname(self._path), cluster=LOOSE)
        unit.add(loaded.resources)
        outcomes = findings_in(loaded.outcomes)
        taken = {finding.where for finding in outcomes}
        outcomes += [each for each in self._against_crds(loaded, text) if each.where not in taken]
        if not with_fixes:
            for finding in outcomes:
                finding.fix = None
        world, assembly = World([unit], settings), Assembly([unit], [loaded], [], 1)
        try:
            report = conclude(Analysis(world, assembly, [*outcomes], files))
        except UsageError:  # The analysis meets the same fault, and reports it.
            return []
        return [d._replace(origin=None) for d in report.findings if self._holds(d)]

    def _against_crds(self, loaded: Loaded, text: str) -> Iterator[Finding]:
        for resource in loaded.resources:
            if found := self._schemas.get((resource.api_version, resource.kind)):
                resource.document = Document(text[resource.start : resource.end])
                outcomes = judge(resource, found, self.context.settings.minor)
                yield from findings_in(outcomes)

    def _holds(self, diagnostic: Diagnostic) -> bool:
        if diagnostic.place.file != self._path or diagnostic.rule == UNUSED_SUPPRESSION:
            return False
        if self.context.role is not Role.PART:
            return True
        is_patch_directive = "$" in (diagnostic.field or "")
        return diagnostic.rule.startswith(_TRUE_OF_A_PART) and not is_patch_directive
