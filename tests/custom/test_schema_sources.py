import json

import pytest

from support.crds import VALIDATIONS, crd, struct, widget

SIZED = struct(size={"type": "integer", "maximum": 3})
TOO_BIG = [("schema/value", "spec.size")]
LAYOUT = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
PAGE = "/example.com/widget_v1.json"
# As kubeconform's converter writes it.
CONVERTED = struct(spec=SIZED | {"additionalProperties": False})


@pytest.fixture(autouse=True)
def manifests(project, catalog):
    """One widget that is too big, and the loopback server in place of the public catalog."""
    project.write(
        {
            "app/w.json": json.dumps(widget({"size": 9})),
            "kpreflight.toml": f'schema-catalogs = ["{catalog.url}/{LAYOUT}"]',
        }
    )


@pytest.mark.parametrize(
    ("path", "content", "place"),
    [
        ("s/crd.yaml", crd(SIZED), "s/crd.yaml"),
        ("s/deep/any.yaml", crd(SIZED), "s"),
        ("s/all.json", {"apiVersion": "v1", "kind": "List", "items": [crd(SIZED)]}, "s"),
        ("s/example.com/widget_v1.json", CONVERTED, "s"),
        ("s/widget_v1.json", CONVERTED, "s/widget_v1.json"),
        ("s/widget-example-v1.json", CONVERTED, "s/{{ .ResourceKind }}{{ .KindSuffix }}.json"),
    ],
)
def test_schema_locations(check, path, content, place):
    options = ("--schema-location", "default", "--schema-location", place)
    assert check({path: content}, "app", *options) == TOO_BIG


def test_a_location_wins_over_the_inputs(check):
    objects = {"app/crd.json": crd(struct(size={"type": "integer"})), "s/crd.json": crd(SIZED)}
    assert check(objects, "app") == []
    assert check({}, "app", "--schema-location", "s") == TOO_BIG


def test_cluster_state_gives_crds(check):
    assert check({"state.json": crd(SIZED)}, "app", "--cluster-state", "state.json") == TOO_BIG


@pytest.mark.parametrize(
    ("files", "place", "complaint"),
    [
        ({}, "nowhere", "nowhere does not exist"),
        ({}, "s/{{.Kind}}.json", "`{{.Kind}}`"),
        ({"s/widget_v1.json": '{\n"type": }'}, "s", "s/widget_v1.json:2"),
        ({"s/widget_v1.json": "[]"}, "s", "not a schema"),
        ({"s/example.com/widget.json": '{"kpreflight-schema": 2}'}, "s", "another version"),
    ],
)
def test_a_bad_location_stops_the_run(project, files, place, complaint):
    run = project.write(files).run("check", "app", "--schema-location", place)
    assert run.status == 2
    assert complaint in run.err


def test_a_converted_schema_keeps_defaults_nulls_and_rules(check):
    fields = struct(size={"type": "integer", "default": 1}, note={"type": "string"})
    spec = fields | {"required": ["size"], "additionalProperties": False}
    schema = struct(spec=spec | {VALIDATIONS: [{"rule": "self.size < 3"}]})
    options = ("app", "--schema-location", "s")
    assert check({"s/widget_v1.json": schema}, *options) == [("schema/cel", "spec")]
    assert check({"app/w.json": widget({"note": None})}, *options) == []


def test_any_json_schema(check):
    spec = struct(size={"type": ["integer", "null"], "exclusiveMaximum": 3}, on={"type": "boolean"})
    spec |= {"required": ["name"], "additionalProperties": False}
    schema = struct(spec={"$ref": "#/$defs/spec"}) | {"$defs": {"spec": spec}}
    objects = {"s/widget_v1.json": schema, "app/w.json": widget({"size": 9, "on": 1, "sise": 1})}
    assert set(check(objects, "app", "--schema-location", "s")) == {
        ("schema/required", "spec.name"),
        ("schema/type", "spec.on"),
        ("schema/unknown-field", "spec.sise"),
        *TOO_BIG,
    }


def test_a_json_schema_fetches_nothing(project, catalog):
    project.write({"s/widget_v1.json": json.dumps({"$ref": catalog.url + PAGE})})
    (gap,) = project.report("app", "--schema-location", "s")["summary"]["not_checked"]
    assert (gap["reason"], catalog.asked) == ("1 object whose schema is invalid", [])


def test_a_kind_cannot_lead_out_of_its_folder(check):
    objects = {"app/w.json": widget({"size": 9}, kind="../widget"), "widget.json": CONVERTED}
    assert (
        check(objects | {"s/a.json": {}}, "app", "--schema-location", "s/{{.ResourceKind}}.json")
        == []
    )


@pytest.mark.parametrize("into", [(), ("--into", "s")])
def test_import(project, check, into):
    dump = {"apiVersion": "v1", "kind": "List", "items": [crd(SIZED)]}
    project.write({"../dump.json": json.dumps(dump)})
    assert project.run("schemas", "import", "../dump.json", *into).out.startswith(
        "imported 1 schema"
    )
    options = ("--schema-location", "s") if into else ()
    assert check({}, *options) == TOO_BIG
    assert project.report(*options)["summary"]["resources"] == 1


def test_import_needs_a_crd(project):
    run = project.run("schemas", "import", "app")
    assert (run.status, "found no CustomResourceDefinition" in run.err) == (2, True)


def test_a_catalog_is_asked_only_online_and_then_remembered(project, catalog):
    catalog.pages[PAGE] = CONVERTED
    assert (project.findings(), catalog.asked) == ([], [])
    online = project.findings("--online")
    assert [(finding["rule"], finding["severity"]) for finding in online] == [
        ("schema/value", "warning")
    ]
    assert project.findings() == online
    assert project.findings("--no-cache") == []
    assert catalog.asked == [PAGE]


def test_a_url_as_location_is_certain(project, catalog):
    catalog.pages["/own/widget.json"] = CONVERTED
    place = catalog.url + "/own/{{.ResourceKind}}.json"
    assert [f["severity"] for f in project.findings("--online", "--schema-location", place)] == [
        "error"
    ]


@pytest.mark.parametrize("head", ["{comment}\n", "{comment}\n---\n", "---\n{comment}\n"])
@pytest.mark.parametrize("is_local", [True, False])
def test_the_editor_comment_serves_its_own_document(project, catalog, head, is_local):
    catalog.pages["/mine.json"] = CONVERTED
    place = "../mine.json" if is_local else f"{catalog.url}/mine.json"
    body = "apiVersion: example.com/v1\nkind: {}\nmetadata: {{name: a}}\nspec: {{size: 9}}\n"
    comment = f"# yaml-language-server: $schema={place}"
    text = head.format(comment=comment) + body.format("Gadget") + "---\n" + body.format("Gizmo")
    project.write({"app/g.yaml": text, "mine.json": json.dumps(CONVERTED)})
    assert [finding["resource"] for finding in project.findings("app", "--online")] == ["Gadget/a"]


def test_fetch_into_a_folder_to_commit(project, check, catalog):
    catalog.pages[PAGE] = CONVERTED
    project.write({"app/g.json": json.dumps(widget({}, kind="Gadget"))})
    run = project.run("schemas", "fetch", "--into", "s")
    assert (run.status, "fetched 1 schema" in run.out) == (0, True)
    assert "no schema for example.com/v1 Gadget" in run.out
    assert check({}, "--no-cache", "--schema-location", "s") == TOO_BIG


def test_a_failing_catalog_is_named(project, catalog):
    catalog.pages[PAGE] = 503
    (gap,) = project.report("--online")["summary"]["not_checked"]
    assert "503" in gap["help"]
    run = project.run("schemas", "fetch")
    assert (run.status, "503" in run.err) == (2, True)


@pytest.mark.parametrize("text", ["{", "[" * 9000, "1" * 9000], ids=["cut", "deep", "long"])
def test_a_schema_that_is_not_json_is_named(project, text):
    widget = "apiVersion: x.io/v1\nkind: W\nmetadata: {name: a}\n"
    project.write({"w.yaml": widget, "schemas/w_v1.json": text})
    run = project.run("check", "w.yaml", "--schema-location", "schemas/{{.ResourceKind}}_v1.json")
    assert (run.status, "schemas/w_v1.json:1: invalid JSON" in run.err) == (2, True)
