from lsprotocol import types

from support.editor import in_shared_loop
from support.shop import INGRESS, SERVICE, SETTINGS, WEB

pytestmark = in_shared_loop


def at(text, word):
    """The text with the cursor just before the end of the first `word`."""
    assert word in text
    return text.replace(word, f"{word[:-1]}‸{word[-1]}", 1)


async def test_definitions(shop):
    for name, text, word, definition in (
        ("ingress.yaml", INGRESS, "storefront", ("service.yaml", "name: «storefront»")),
        ("ingress.yaml", INGRESS, "80", ("service.yaml", "port: «80»")),
        ("web.yaml", WEB, "settings", ("settings.yaml", "name: «settings»")),
        ("web.yaml", WEB, "LOG_LEVEL", ("settings.yaml", "«LOG_LEVEL»: debug")),
        ("web.yaml", WEB, "scratch", ("web.yaml", "- name: «scratch»")),
        ("web.yaml", WEB, "port: main", ("web.yaml", "- name: «main»")),
        ("service.yaml", SERVICE, "main", ("web.yaml", "- name: «main»")),
        ("service.yaml", SERVICE, "app: web", ("web.yaml", "name: «web»")),
    ):
        assert await shop.definitions(name, at(text, word)) == [definition]
    assert await shop.definitions("web.yaml", at(WEB, "mountPath")) == []


async def test_definitions_follow_unsaved_text(shop):
    shop.type("service.yaml", "# moved down\n" + SERVICE.replace("storefront", "front"))
    assert await shop.definitions("ingress.yaml", at(INGRESS, "storefront")) == []
    renamed = at(INGRESS.replace("storefront", "front"), "front")
    assert await shop.definitions("ingress.yaml", renamed) == [("service.yaml", "name: «front»")]


async def test_references(shop):
    backend = ("ingress.yaml", "name: «storefront»")
    assert await shop.references("service.yaml", at(SERVICE, "storefront")) == [backend]
    assert await shop.references("service.yaml", at(SERVICE, "kind")) == [backend]
    assert await shop.references("ingress.yaml", at(INGRESS, "storefront"), True) == [
        backend,
        ("service.yaml", "name: «storefront»"),
    ]
    assert await shop.references("settings.yaml", at(SETTINGS, "LOG_LEVEL")) == [
        ("web.yaml", "key: «LOG_LEVEL»")
    ]
    assert await shop.references("settings.yaml", at(SETTINGS, "login")) == []
    assert await shop.references("web.yaml", at(WEB, "name: main")) == [
        ("service.yaml", "targetPort: «main»"),
        ("web.yaml", "port: «main»"),
    ]


async def test_outline_of_whole_broken_and_templated_objects(editor):
    template = "{{- if .Values.on }}\n" + SERVICE.replace("storefront", "{{ .Release.Name }}")
    broken = INGRESS.replace("  name: public", "  name: public\n  namespace: shop\n  oops")
    editor.type("all.yaml", "---\n".join([WEB, broken, template, "not: an object\n"]))
    params = types.DocumentSymbolParams(editor.document("all.yaml"))
    web, ingress, service = await editor.client.text_document_document_symbol_async(params)
    assert (web.name, [child.name for child in web.children]) == ("Deployment/web", ["web"])
    assert (web.range.start.line, web.range.end.line) == (0, WEB.count("\n") - 1)
    assert (ingress.name, ingress.detail) == ("Ingress/public", "shop")
    assert service.name == "Service/{{ .Release.Name }}"
