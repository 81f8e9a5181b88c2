"""Binds the protocol's messages to the session."""

from __future__ import annotations

import logging

from lsprotocol import types

from kpreflight.lsp import features
from kpreflight.lsp.analyst_process import AnalystProcess
from kpreflight.lsp.buffer import Buffer
from kpreflight.lsp.connection import Connection
from kpreflight.lsp.diagnostics import SOURCE
from kpreflight.lsp.positions import path_of
from kpreflight.lsp.relevance import matters_on_disk

_WATCHED = "**/*"  # Renderers read files of any name.


def create_server(analyst: AnalystProcess) -> Connection:
    logging.getLogger("pygls").setLevel(logging.ERROR)  # It warns of every late cancellation.
    server = Connection(analyst)
    server.feature(types.INITIALIZE)(_initialize)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.SHUTDOWN)(_shutdown)
    server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)(_folders_changed)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_disk_changed)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    features.register(server)
    return server


def _initialize(ls: Connection, params: types.InitializeParams) -> None:
    # A client that would pull while findings are pushed shows each of them twice.
    if ls.is_pulled or not ls.supports("text_document.diagnostic"):
        options = types.DiagnosticOptions(
            inter_file_dependencies=True, workspace_diagnostics=False, identifier=SOURCE
        )
        ls.feature(types.TEXT_DOCUMENT_DIAGNOSTIC, options)(_pulled)


def _initialized(ls: Connection, params: types.InitializedParams) -> None:
    _folders_changed(ls, params)
    if ls.supports("workspace.did_change_watched_files.dynamic_registration"):
        method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        options = {"watchers": [{"globPattern": _WATCHED}]}
        registration = types.Registration(method, method, options)
        ls.client_register_capability(types.RegistrationParams([registration]))


def _shutdown(ls: Connection, params: None) -> None:
    ls.was_shut_down = True


def _folders_changed(ls: Connection, params: object) -> None:
    uris = [folder.uri for folder in ls.workspace.folders.values()] or [ls.workspace.root_uri]
    ls.session.set_folders([path_of(uri) for uri in uris if uri])


def _disk_changed(ls: Connection, params: types.DidChangeWatchedFilesParams) -> None:
    deleted = types.FileChangeType.Deleted
    if any(matters_on_disk(path_of(each.uri), each.type == deleted) for each in params.changes):
        ls.session.refresh()


def _opened(ls: Connection, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.session.open(Buffer(document.uri, path_of(document.uri), document.text, document.version))


def _changed(ls: Connection, params: types.DidChangeTextDocumentParams) -> None:
    document = params.text_document
    if document.uri in ls.session.buffers and params.content_changes:
        ls.session.edit(document.uri, params.content_changes[-1].text, document.version)


def _saved(ls: Connection, params: types.DidSaveTextDocumentParams) -> None:
    ls.session.refresh()


def _closed(ls: Connection, params: types.DidCloseTextDocumentParams) -> None:
    if params.text_document.uri in ls.session.buffers:
        ls.session.close(params.text_document.uri)
        ls.show_closed(params.text_document.uri)


async def _pulled(
    ls: Connection, params: types.DocumentDiagnosticParams
) -> types.RelatedFullDocumentDiagnosticReport:
    if not ls.is_pulled:  # It will not hear of a later result, so it gets the last word.
        await ls.session.settled()
    buffer = ls.session.buffers.get(params.text_document.uri)
    return types.RelatedFullDocumentDiagnosticReport(ls.diagnostics(buffer) if buffer else [])
