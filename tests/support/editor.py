"""An editor in front of a real `kpreflight server`."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager

import attrs
import pytest
from lsprotocol import types
from pytest_lsp import LanguageClient, client_capabilities
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

CURSOR = "‸"
PATIENCE = 120  # Seconds. Only a hang takes so long.

# For tests that use the `editor` fixture, whose server lives as long as their module.
in_shared_loop = pytest.mark.asyncio(loop_scope="module")


class Editor:
    def __init__(self, root):
        self.root = root
        self.texts = {}
        self.published = []  # Every `publishDiagnostics`, in order.
        self.registered = []
        self._version = 0
        self.client = LanguageClient()
        features = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda p: self.published.extend([p]),
            types.CLIENT_REGISTER_CAPABILITY: lambda p: self.registered.extend(p.registrations),
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | features)

    def uri(self, name):
        return name if name.startswith("untitled:") else (self.root / name).resolve().as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def type(self, name, text=None):
        """Open a file, or replace its unsaved text. Returns the new version."""
        text = (self.root / name).read_bytes().decode() if text is None else text
        self._version += 1
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(document, [change])
            )
        else:
            item = types.TextDocumentItem(self.uri(name), "yaml", self._version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text
        return self._version

    def replace(self, name, old, new):
        assert old in self.texts[name]
        return self.type(name, self.texts[name].replace(old, new, 1))

    def point(self, name, text):
        """Type a text that holds CURSOR, and return that place as a request's arguments."""
        before, _, after = text.partition(CURSOR)
        self.type(name, before + after)
        column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        position = types.Position(before.count("\n"), column)
        return {"text_document": self.document(name), "position": position}

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def saw_on_disk(self, name):
        event = types.FileEvent(self.uri(name), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))

    async def pull(self, name):
        params = types.DocumentDiagnosticParams(self.document(name))
        async with asyncio.timeout(PATIENCE):
            return list((await self.client.text_document_diagnostic_async(params)).items)

    async def settled(self, name):
        """What has been pushed for a file once all analyses are done."""
        await self.pull(name)  # For a client that is pushed to, the answer waits for them.
        return self.history(name)[-1]

    async def codes(self, name):
        return [diagnostic.code for diagnostic in await self.settled(name)]

    async def actions(self, name, line, only=None):
        """The code actions on a line, by title."""
        where = types.Range(types.Position(line, 0), types.Position(line, 0))
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(self.document(name), where, context)
        return {a.title: a for a in await self.client.text_document_code_action_async(params)}

    def apply(self, name, edits):
        text = self.texts[name]
        starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", text))]

        def offset(position):
            rest = text[starts[position.line] :].encode("utf-16-le")
            return starts[position.line] + len(rest[: position.character * 2].decode("utf-16-le"))

        for start, end, new in sorted(
            ((offset(e.range.start), offset(e.range.end), e.new_text) for e in edits), reverse=True
        ):
            text = text[:start] + new + text[end:]
        self.type(name, text)

    async def hover(self, name, text):
        params = types.HoverParams(**self.point(name, text))
        hover = await self.client.text_document_hover_async(params)
        return hover.contents.value if hover else None

    async def complete(self, name, text):
        """The completions at CURSOR, by label."""
        params = types.CompletionParams(**self.point(name, text))
        found = await self.client.text_document_completion_async(params)
        return {item.label: item for item in found.items}

    async def definitions(self, name, text):
        params = types.DefinitionParams(**self.point(name, text))
        return self._marked(await self.client.text_document_definition_async(params))

    async def references(self, name, text, with_definitions=False):
        context = types.ReferenceContext(with_definitions)
        params = types.ReferenceParams(context=context, **self.point(name, text))
        return self._marked(await self.client.text_document_references_async(params))

    def _marked(self, locations):
        """The file of each location, and its line with the range in brackets."""
        marked = []
        for location in locations:
            name = location.uri.removeprefix(self.uri("") + "/")
            text = self.texts.get(name) or (self.root / name).read_text()
            start, end = location.range.start, location.range.end
            line, first, last = text.split("\n")[start.line], start.character, end.character
            marked.append((name, f"{line[:first]}«{line[first:last]}»{line[last:]}".strip()))
        return marked

    def history(self, name, version=None):
        return [
            list(params.diagnostics)
            for params in self.published
            if params.uri == self.uri(name) and version in (None, params.version)
        ]


@asynccontextmanager
async def running_editor(root, client="visual-studio-code", folders=None, **capabilities):
    editor = Editor(root)
    await editor.client.start_io(sys.executable, "-P", "-m", "kpreflight", "server")
    folders = [root] if folders is None else folders
    params = types.InitializeParams(
        attrs.evolve(client_capabilities(client), **capabilities),
        workspace_folders=[types.WorkspaceFolder(f.as_uri(), f.name) for f in folders],
    )
    try:
        editor.server = (await editor.client.initialize_session(params)).capabilities
        yield editor
        assert not editor.client.messages, "the server reported an error"
    finally:
        await editor.client.shutdown_session()
        await editor.client.stop()
