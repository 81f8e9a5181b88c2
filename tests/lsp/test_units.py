"""Patches, templates and custom resources, which mean something only with other files."""

from support.editor import in_shared_loop
from support.shop import WEB
from support.shop_units import CHART, CRD, CUSTOM, OVERLAY, PATCH, TEMPLATE, WIDGET

pytestmark = in_shared_loop

INGRESS = "chart/templates/ingress.yaml"


def codes_shown(editor, name, version=None):
    return [[d.code for d in each] for each in editor.history(name, version)]


async def test_a_patch_is_judged_through_its_overlay_and_never_as_a_whole_object(editor, project):
    project.write(OVERLAY)
    editor.type("prod/web.yaml")
    await editor.settled("prod/web.yaml")
    editor.replace("prod/web.yaml", "- name: web\n", "- name: web\n          tty: true\n")
    await editor.settled("prod/web.yaml")
    assert codes_shown(editor, "prod/web.yaml") == [[], []]

    editor.replace("prod/web.yaml", "1Gi", "2Gi")
    (diagnostic,) = await editor.settled("prod/web.yaml")
    assert (diagnostic.code, diagnostic.range.start.line) == ("api/request-exceeds-limit", 14)

    version = editor.replace("prod/web.yaml", "tty", "tyy")
    await editor.settled("prod/web.yaml")
    at_once = codes_shown(editor, "prod/web.yaml", version)[0]
    assert at_once == ["schema/unknown-field", "api/request-exceeds-limit"]


async def test_a_failed_build_does_not_leave_a_file_looking_clean(editor, project):
    project.write({**OVERLAY, "base/kustomization.yaml": "resources: [web.yaml, gone.yaml]\n"})
    editor.type("prod/web.yaml")
    (diagnostic,) = await editor.settled("prod/web.yaml")
    assert diagnostic.message.startswith("this file was not checked: ")
    assert diagnostic.related_information[0].location.uri == editor.uri("base/kustomization.yaml")


async def test_names_and_definitions_in_an_overlay_are_those_that_are_written(editor, project):
    project.write(OVERLAY)
    found = await editor.definitions("prod/web.yaml", PATCH.replace("login", "log‸in"))
    assert found == [("base/settings.yaml", "name: «login»")]
    assert list(await editor.complete("prod/web.yaml", PATCH.replace("login", "‸"))) == ["login"]

    editor.type("base/web.yaml", WEB + "  [half typed\n")
    await editor.settled("base/web.yaml")
    keys = await editor.complete("base/web.yaml", WEB.replace("LOG_LEVEL", "‸") + "  [\n")
    assert "LOG_LEVEL" in keys


async def test_a_template_is_judged_through_its_chart(editor, project):
    project.write(CHART)
    editor.type(INGRESS)
    await editor.settled(INGRESS)
    editor.type(INGRESS, TEMPLATE.replace("spec:", "spec:\n  {{- /* nothing */}}"))
    await editor.settled(INGRESS)
    assert codes_shown(editor, INGRESS) == [[], []]

    editor.type("chart/values.yaml", "public: true\nport: 81\n")
    (diagnostic,) = await editor.settled(INGRESS)
    assert (diagnostic.code, diagnostic.range.start.line) == ("ref/missing-port", 11)

    found = await editor.definitions(INGRESS, TEMPLATE.replace("storefront", "store‸front"))
    assert found == [("chart/templates/service.yaml", "name: «storefront»")]
    assert list(await editor.complete(INGRESS, TEMPLATE.replace("storefront", "‸"))) == [
        "storefront"
    ]


async def test_a_custom_resource_is_judged_at_once_and_follows_its_crd(editor, project):
    project.write(CUSTOM)
    name = "things/widget.yaml"
    editor.type(name)
    assert await editor.settled(name) == []
    version = editor.replace(name, "3", "10")
    (diagnostic,) = await editor.settled(name)
    assert editor.history(name, version) == [[diagnostic]]

    project.write({"crds/widget.yaml": CRD.replace("maximum: 9", "maximum: 99")})
    editor.saw_on_disk("crds/widget.yaml")
    assert await editor.settled(name) == []


async def test_hover_and_completion_know_a_crd(editor, project):
    project.write({"crds/widget.yaml": CRD})
    name = "things/widget.yaml"
    assert list(await editor.complete(name, "apiVersion: example.com/v1\nkind: ‸")) == ["Widget"]
    assert list(await editor.complete(name, WIDGET + "  ‸")) == ["shape"]
    assert list(await editor.complete(name, WIDGET + "  shape: ‸")) == ["round", "square"]
    assert "labels" in await editor.complete(name, WIDGET.replace("one", "one\n  ‸"))
    text = await editor.hover(name, WIDGET.replace("size", "si‸ze"))
    assert text == "**size** integer\n\nHow big !\\[it\\](x) is."
