from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
from lsprotocol import types

from support.editor import in_shared_loop, running_editor
from support.project import workload
from support.shop import INGRESS, SERVICE, SHOP, TOO_MUCH

pytestmark = in_shared_loop


async def test_a_diagnostic_appears_and_clears_as_the_user_types(editor):
    editor.type("web.yaml", TOO_MUCH)
    (diagnostic,) = await editor.settled("web.yaml")
    assert diagnostic.code == "api/request-exceeds-limit"
    assert diagnostic.severity == types.DiagnosticSeverity.Error
    assert diagnostic.range == types.Range(types.Position(15, 31), types.Position(15, 34))
    assert diagnostic.related_information[0].location.range.start.line == 16
    with open(url2pathname(urlparse(diagnostic.code_description.href).path)) as page:
        assert page.readline() == "# api/request-exceeds-limit\n"

    editor.replace("web.yaml", "2Gi", "1Gi")
    assert await editor.settled("web.yaml") == []


async def test_editing_a_service_updates_the_ingress_beside_it(shop):
    assert await shop.settled("ingress.yaml") == []
    shop.replace("service.yaml", "port: 80", "port: 81")
    (diagnostic,) = await shop.settled("ingress.yaml")
    assert diagnostic.code == "ref/missing-port"
    assert diagnostic.related_information[0].location.uri == shop.uri("service.yaml")
    shop.close("service.yaml")  # Unsaved, so the file on disk counts again.
    assert await shop.settled("ingress.yaml") == []


async def test_a_finding_across_objects_moves_with_its_line_and_never_flickers(shop):
    shop.replace("ingress.yaml", "number: 80", "number: 81")
    await shop.settled("ingress.yaml")
    versions = [shop.type("ingress.yaml", "#\n" + shop.texts["ingress.yaml"]) for _ in range(5)]
    await shop.settled("ingress.yaml")
    for moved, version in enumerate(versions, 1):
        shown = shop.history("ingress.yaml", version)
        assert [[d.range.start.line for d in each] for each in shown] == [[9 + moved]]

    version = shop.replace("ingress.yaml", "number: 81", "number: 80")
    await shop.settled("ingress.yaml")
    assert shop.history("ingress.yaml", version) == [[]]


async def test_every_version_is_shown_its_own_findings_only(editor):
    texts = {editor.type("web.yaml", TOO_MUCH.replace("2Gi", f"{n}Gi")): n for n in range(30)}
    await editor.settled("web.yaml")
    published = [each for each in editor.published if each.uri == editor.uri("web.yaml")]
    assert [each.version for each in published] == list(texts)
    for each in published:
        amount = texts[each.version]
        assert [f"'{amount}Gi'" in d.message for d in each.diagnostics] == [True] * (amount > 1)


async def test_a_half_typed_document_costs_only_its_own_findings(shop):
    shop.type("service.yaml", SERVICE + "  - [\n---\n" + TOO_MUCH.replace("web", "api"))
    assert await shop.codes("service.yaml") == ["yaml/syntax", "api/request-exceeds-limit"]
    assert await shop.codes("ingress.yaml") == []


async def test_changes_on_disk_are_picked_up(editor, project):
    editor.type("web.yaml", TOO_MUCH)
    assert await editor.codes("web.yaml") == ["api/request-exceeds-limit"]
    assert [each.method for each in editor.registered] == ["workspace/didChangeWatchedFiles"]
    for configuration, codes in (
        ('ignore = ["api"]', []),
        ("ignore = [", ["could-not-run"]),
        ('exclude = ["web.yaml"]', []),
        ("", ["api/request-exceeds-limit"]),
    ):
        project.write({"kpreflight.toml": configuration})
        editor.saw_on_disk("kpreflight.toml")
        assert await editor.codes("web.yaml") == codes
        version = editor.type("web.yaml", editor.texts["web.yaml"] + "#\n")
        await editor.settled("web.yaml")
        assert [[d.code for d in each] for each in editor.history("web.yaml", version)] == [codes]


@pytest.mark.parametrize(("encoding", "unit"), [("utf-8", 1), ("utf-16", 2), ("utf-32", 4)])
async def test_positions_in_every_encoding(project, encoding, unit):
    text = workload('env: [{name: A, value: "é😀\u2028"}, {name: B, value: 8080}]\n')
    line = text.split("\n")[14]
    codec = encoding if unit == 1 else f"{encoding}-le"
    column = len(line[: line.index("8080")].encode(codec)) // unit
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    async with running_editor(project.root, general=general) as editor:
        assert editor.server.position_encoding == encoding
        editor.type("web.yaml", text.replace("\n", "\r\n"))
        (diagnostic,) = await editor.settled("web.yaml")
        start, end = types.Position(14, column), types.Position(14, column + 4)
        assert diagnostic.range == types.Range(start, end)
        params = types.HoverParams(editor.document("web.yaml"), start)
        assert (await editor.client.text_document_hover_async(params)).range == diagnostic.range


async def test_each_root_has_its_own_configuration_and_other_files_have_none(project):
    project.write({"a/kpreflight.toml": 'ignore = ["api"]', "b/kpreflight.toml": ""})
    folders = [project.root / "a", project.root / "b"]
    async with running_editor(project.root, folders=folders) as editor:
        names = ("a/web.yaml", "b/web.yaml", "../elsewhere/web.yaml", "untitled:Untitled-1")
        for name in names:
            editor.type(name, TOO_MUCH)
        assert [len(await editor.settled(name)) for name in names] == [0, 1, 1, 1]

        removed = [types.WorkspaceFolder(folders[0].as_uri(), "a")]
        event = types.WorkspaceFoldersChangeEvent([], removed)
        editor.client.workspace_did_change_workspace_folders(
            types.DidChangeWorkspaceFoldersParams(event)
        )
        assert len(await editor.settled("a/web.yaml")) == 1
        editor.close("b/web.yaml")
        await editor.settled("a/web.yaml")
        assert editor.history("b/web.yaml")[-1] == []


async def test_a_client_that_pulls_is_told_when_to_pull_again(project):
    project.write(SHOP)
    pulls = types.TextDocumentClientCapabilities(diagnostic=types.DiagnosticClientCapabilities())
    refreshes = types.DiagnosticWorkspaceClientCapabilities(refresh_support=True)
    workspace = types.WorkspaceClientCapabilities(diagnostics=refreshes)
    async with running_editor(project.root, text_document=pulls, workspace=workspace) as editor:
        editor.type("service.yaml")
        editor.type("ingress.yaml", INGRESS.replace("80", "81") + "typo: 1\n")
        assert "schema/unknown-field" in [d.code for d in await editor.pull("ingress.yaml")]
        await editor.definitions("service.yaml", "‸" + SERVICE)  # It waits for the analyses.
        assert editor.client.diagnostic_refresh_count
        codes = [d.code for d in await editor.pull("ingress.yaml")]
        assert codes == ["ref/missing-port", "schema/unknown-field"]
        assert editor.published == []


async def test_a_client_that_cannot_be_told_so_is_pushed_to(project):
    async with running_editor(project.root, "neovim@v0.11.0") as editor:
        assert editor.server.diagnostic_provider is None
        editor.type("web.yaml", TOO_MUCH)
        await editor.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        assert len(editor.history("web.yaml")[0]) == 1
