"""The open files: each edit is judged at once by itself, and soon after by a whole analysis."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from kpreflight.engine.locating import place_of
from kpreflight.engine.recognise import looks_like_manifest
from kpreflight.engine.results import Diagnostic, Gap
from kpreflight.errors import UsageError
from kpreflight.findings import ERROR
from kpreflight.lsp.analyst import NOT_CHECKED, Analyst
from kpreflight.lsp.analyst_process import AnalystProcess
from kpreflight.lsp.buffer import Buffer
from kpreflight.lsp.own_findings import guess_context
from kpreflight.lsp.projects import project_of, settings_of
from kpreflight.lsp.relevance import is_worth_analysing
from kpreflight.source.files import Files
from kpreflight.source.texts import Excerpt, Text, Texts

P = ParamSpec("P")
T = TypeVar("T")

COULD_NOT_RUN = "could-not-run"
# An analysis waits for a pause in typing as long as the last one took, within these bounds.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.03, 0.4


class Display(Protocol):
    def show_edited(self, buffer: Buffer) -> None: ...
    def show_analysed(self, buffer: Buffer) -> None: ...
    def show_gaps(self, project: str, gaps: list[Gap]) -> None: ...


class Session:
    def __init__(self, analyst: AnalystProcess, display: Display) -> None:
        self._analyst, self._display = analyst, display
        self.buffers: dict[str, Buffer] = {}  # By URI, the last edited last.
        self._folders: list[str] = []
        self._analysing: asyncio.Task[None] | None = None
        self._changes = self._analysed_changes = 0
        self._round_ended = asyncio.Event()
        self._pause = _SHORTEST_PAUSE
        self._not_before = 0.0

    @property
    def unsaved(self) -> dict[str, str]:
        return {buffer.path: buffer.text.content for buffer in self.buffers.values()}

    def set_folders(self, folders: list[str]) -> None:
        self._folders = folders
        self.refresh()

    def open(self, buffer: Buffer) -> None:
        self.buffers[buffer.uri] = buffer
        with suppress(UsageError):  # The analysis reports it.
            settings = settings_of(project_of(buffer.path, self._folders))
            buffer.context = guess_context(buffer.path, buffer.text.content, settings)
        self._display.show_edited(buffer)
        self.refresh()

    def edit(self, uri: str, content: str, version: int) -> None:
        buffer = self.buffers[uri] = self.buffers.pop(uri)
        buffer.edit(content, version)
        self._display.show_edited(buffer)
        self._not_before = time.monotonic() + self._pause
        self.refresh()

    def close(self, uri: str) -> None:
        del self.buffers[uri]
        self.refresh()

    def refresh(self) -> None:
        """Something has changed, so another analysis is due."""
        self._changes += 1
        if self._analysing is None or self._analysing.done():
            self._analysing = asyncio.create_task(self._catch_up())

    async def settled(self) -> None:
        """Wait until the verdicts take in every change so far."""
        wanted = self._changes
        while self._analysed_changes < wanted:
            await self._round_ended.wait()

    async def ask(
        self, method: Callable[Concatenate[Analyst, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await asyncio.wrap_future(self._analyst.call(method, *args, **kwargs))

    async def _catch_up(self) -> None:
        while self._analysed_changes < self._changes:
            while (wait := self._not_before - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            changes, started = self._changes, time.monotonic()
            try:
                await self._analyse_all()
            finally:
                self._analysed_changes = changes
                self._round_ended.set()
                self._round_ended.clear()
            self._pause = min(max(time.monotonic() - started, _SHORTEST_PAUSE), _LONGEST_PAUSE)

    async def _analyse_all(self) -> None:
        projects: dict[str, list[Buffer]] = {}
        for buffer in reversed(self.buffers.values()):
            buffer.project = project_of(buffer.path, self._folders)
            if is_worth_analysing(buffer.text):
                projects.setdefault(buffer.project, []).append(buffer)
            else:
                buffer.settle(buffer.text, [])
                self._display.show_analysed(buffer)
        self._analyst.call(Analyst.keep_only, list(projects))
        for project, buffers in projects.items():
            if still_open := list(filter(self._is_open, buffers)):
                await self._analyse(project, still_open)

    async def _analyse(self, project: str, buffers: list[Buffer]) -> None:
        texts = [buffer.text for buffer in buffers]
        try:
            verdicts = await self.ask(Analyst.judge, project, [t.path for t in texts], self.unsaved)
        except UsageError as error:
            for buffer, text in zip(buffers, texts, strict=True):
                buffer.context = None
                buffer.settle(text, _could_not_run(text, error))
        else:
            for buffer, text, verdict in zip(buffers, texts, verdicts, strict=True):
                buffer.context = verdict.context
                buffer.settle(text, verdict.findings)
                self._display.show_gaps(project, verdict.not_checked)
        for buffer in filter(self._is_open, buffers):
            self._display.show_analysed(buffer)

    def _is_open(self, buffer: Buffer) -> bool:
        return self.buffers.get(buffer.uri) is buffer


def _could_not_run(text: Text, error: UsageError) -> list[Diagnostic]:
    """A manifest that was not checked must not look clean."""
    if not looks_like_manifest(text.content):
        return []
    first_line = Excerpt(text.path, *text.line_range(1))
    place = place_of(first_line, Texts(Files({text.path: text.content})))
    return [Diagnostic(COULD_NOT_RUN, ERROR, f"{NOT_CHECKED}: {error}", place)]
