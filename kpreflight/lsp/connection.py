"""The connection to one editor, and how findings reach it."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from kpreflight import __version__
from kpreflight.engine.results import Gap
from kpreflight.lsp.analyst_process import AnalystProcess
from kpreflight.lsp.buffer import Buffer
from kpreflight.lsp.diagnostics import SOURCE, to_protocol
from kpreflight.lsp.positions import Positions
from kpreflight.lsp.session import Session
from kpreflight.wording import listed


class _Protocol(LanguageServerProtocol):
    def _check_handler_result(self, future: Future[Any]) -> None:
        """pygls would keep the future of every notification, and so grow with each keystroke."""
        for key in [key for key, each in self._request_futures.items() if each is future]:
            del self._request_futures[key]
        super()._check_handler_result(future)


class Connection(LanguageServer):
    def __init__(self, analyst: AnalystProcess) -> None:
        # Whole texts: pygls' incremental sync corrupts a buffer that holds U+2028.
        full = types.TextDocumentSyncKind.Full
        super().__init__(SOURCE, __version__, full, protocol_cls=_Protocol)
        self.session = Session(analyst, self)
        self.was_shut_down = False
        self._shown: dict[str, list[types.Diagnostic]] = {}
        self._gaps: dict[str, list[Gap]] = {}

    def supports(self, capability: str) -> bool:
        value: object = self.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return bool(value)

    @property
    def is_pulled(self) -> bool:
        """A client that cannot be told to pull again would miss what an analysis adds."""
        can_refresh = self.supports("workspace.diagnostics.refresh_support")
        return can_refresh and self.supports("text_document.diagnostic")

    def buffer(self, document: types.TextDocumentIdentifier) -> Buffer:
        if document.uri not in self.session.buffers:
            raise JsonRpcInvalidParams("the document is not open")
        return self.session.buffers[document.uri]

    def positions(self) -> Positions:
        return Positions(self.workspace.position_codec, self.session.buffers.values())

    def diagnostics(self, buffer: Buffer) -> list[types.Diagnostic]:
        positions = self.positions()
        return [to_protocol(finding, positions) for finding in buffer.findings()]

    def show_edited(self, buffer: Buffer) -> None:
        self._shown[buffer.uri] = self.diagnostics(buffer)
        if not self.is_pulled:
            self._publish(buffer.uri, self._shown[buffer.uri], buffer.version)

    def show_analysed(self, buffer: Buffer) -> None:
        diagnostics = self.diagnostics(buffer)
        if diagnostics == self._shown[buffer.uri]:
            return
        self._shown[buffer.uri] = diagnostics
        if self.is_pulled:
            self.workspace_diagnostic_refresh(None)
        else:
            self._publish(buffer.uri, diagnostics, buffer.version)

    def show_closed(self, uri: str) -> None:
        del self._shown[uri]
        if not self.is_pulled:
            self._publish(uri, [], None)

    def show_gaps(self, project: str, gaps: list[Gap]) -> None:
        for gap in gaps:
            if gap not in self._gaps.get(project, ()):
                message = f"not checked in {project}: {gap.reason} ({listed(gap.items)})"
                self.window_log_message(types.LogMessageParams(types.MessageType.Info, message))
        self._gaps[project] = gaps

    def _publish(self, uri: str, diagnostics: list[types.Diagnostic], version: int | None) -> None:
        params = types.PublishDiagnosticsParams(uri, diagnostics, version)
        self.text_document_publish_diagnostics(params)
