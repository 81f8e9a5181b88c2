"""The process that runs whole analyses, so that typing never waits for one."""

from __future__ import annotations

import gc
import os
import pickle
import sys
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from kpreflight.config.load import load_settings
from kpreflight.engine.concluding import Analysis, conclude
from kpreflight.engine.results import Diagnostic, Gap
from kpreflight.engine.run import analyse
from kpreflight.errors import UsageError
from kpreflight.lsp.own_findings import Context, Role
from kpreflight.lsp.remembering import RememberingLoader
from kpreflight.lsp.stdio import claim_stdio
from kpreflight.source.files import Files


class Verdict(NamedTuple):
    """All that the server needs to know of one open file."""

    findings: list[Diagnostic]
    context: Context
    not_checked: list[Gap]


class Analyst:
    def __init__(self) -> None:
        self._loaders: dict[str, RememberingLoader] = {}

    def judge(self, project: str, paths: list[str], unsaved: Mapping[str, str]) -> list[Verdict]:
        """What `kpreflight check`, run in the project's folder, says of these files."""
        analysis = analyse(paths, self._loader(project, unsaved))
        report = conclude(analysis)
        return [
            Verdict(
                [d._replace(origin=None) for d in report.findings if d.place.file == path],
                Context(analysis.world.settings, _role(path, analysis)),
                report.not_checked,
            )
            for path in paths
        ]

    def keep_only(self, projects: Collection[str]) -> None:
        self._loaders = {key: each for key, each in self._loaders.items() if key in projects}

    def _loader(self, project: str, unsaved: Mapping[str, str]) -> RememberingLoader:
        # Messages name paths from the working directory. A new file's folder may not exist yet.
        os.chdir(project if os.path.isdir(project) else os.sep)
        settings = load_settings(project)
        if project not in self._loaders or self._loaders[project].settings != settings:
            self._loaders[project] = RememberingLoader(settings)
        self._loaders[project].begin(Files(unsaved))
        return self._loaders[project]


def _role(path: str, analysis: Analysis) -> Role:
    for loaded in analysis.assembly.loaded:
        if loaded.stream.path == path and loaded.stream.text is None:
            return Role.SUBSTITUTED if loaded.stream.variables else Role.PLAIN
    return Role.PART if path in (analysis.assembly.shown or ()) else Role.UNKNOWN


def serve() -> None:
    """Answer calls until the server closes the pipe, or dies."""
    reader, writer = claim_stdio()
    analyst = Analyst()
    gc.disable()  # One collection after each answer costs less than many before it.
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            method, args, kwargs = pickle.load(reader)
            try:
                reply = pickle.dumps(method(analyst, *args, **kwargs))
            except (UsageError, OSError) as error:
                reply = pickle.dumps(UsageError(str(error)))
            except Exception:
                sys.excepthook(*sys.exc_info())
                reply = pickle.dumps(UsageError("internal error; please report the server's log"))
            writer.write(reply)
            writer.flush()
            gc.collect()
