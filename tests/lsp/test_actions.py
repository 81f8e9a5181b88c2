from support.editor import in_shared_loop
from support.project import workload
from support.shop import INGRESS, TOO_MUCH

pytestmark = in_shared_loop

FIX_ALL = "Apply all safe kpreflight fixes"
UNQUOTED = workload(
    "env: [{name: E, value: 😀}, {name: A, value: 8080},\n  {name: B, value: on}]\n"
)


def take(editor, name, action):
    editor.apply(name, action.edit.changes[editor.uri(name)])


async def test_a_fix_is_offered_straight_after_an_edit(editor):
    editor.type("web.yaml", workload("").replace("\n", "\r\n"))
    await editor.settled("web.yaml")
    editor.type("web.yaml", UNQUOTED.replace("\n", "\r\n"))
    fix, suppress, fix_all = (await editor.actions("web.yaml", 14)).values()
    assert fix.is_preferred
    assert [d.code for d in fix.diagnostics] == ["schema/type"]
    assert (suppress.title, fix_all.title) == ("Suppress schema/type here", FIX_ALL)
    take(editor, "web.yaml", fix)
    assert editor.texts["web.yaml"] == UNQUOTED.replace("8080", '"8080"').replace("\n", "\r\n")
    assert await editor.actions("web.yaml", 0) == {}


async def test_a_fix_that_needs_another_file_fits_the_edited_text(shop):
    shop.replace("ingress.yaml", "storefront", "storefrnt")
    await shop.settled("ingress.yaml")
    shop.type("ingress.yaml", "# new\n" + shop.texts["ingress.yaml"])
    fix = (await shop.actions("ingress.yaml", 8))["Use 'storefront'"]
    assert not fix.is_preferred
    take(shop, "ingress.yaml", fix)
    assert shop.texts["ingress.yaml"] == "# new\n" + INGRESS


async def test_fix_all_applies_the_safe_fixes_only(editor):
    editor.type("web.yaml", UNQUOTED + "---\n" + TOO_MUCH.replace("web", "api"))
    (action,) = (await editor.actions("web.yaml", 0, ["source.fixAll"])).values()
    assert action.kind == "source.fixAll.kpreflight"
    take(editor, "web.yaml", action)
    assert 'value: "8080"' in editor.texts["web.yaml"]
    assert 'value: "on"' in editor.texts["web.yaml"]
    assert "api/request-exceeds-limit" in await editor.codes("web.yaml")
    assert await editor.actions("web.yaml", 0, ["source.fixAll"]) == {}


async def test_suppress_here(editor):
    editor.type("web.yaml", TOO_MUCH)
    actions = await editor.actions("web.yaml", 15, ["quickfix"])
    take(editor, "web.yaml", actions["Suppress api/request-exceeds-limit here"])
    comment = "# kpreflight: ignore[api/request-exceeds-limit]\n"
    assert editor.texts["web.yaml"] == TOO_MUCH.replace(
        "requests:", comment + " " * 12 + "requests:"
    )
    assert await editor.settled("web.yaml") == []


async def test_json_takes_no_comment(editor):
    editor.type("one.json", '{"apiVersion": "v1", "kind": "Namespace", "metadata": {"nam": "a"}}')
    titles = await editor.actions("one.json", 0)
    assert titles
    assert not any(title.startswith("Suppress") for title in titles)
