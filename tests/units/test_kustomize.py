import pytest

from support.project import workload
from support.trees import (
    BASE,
    FAILED,
    FAULTY,
    PATCH,
    SOUND,
    TOO_MUCH,
    chart,
    config_map,
    line_of,
    objects,
    unchecked,
    units,
)


def test_a_fault_in_a_base_is_one_finding_through_many_overlays(project):
    overlays = {
        f"{name}/kustomization.yaml": f"namePrefix: {name}-\nbases: [../base]\n" for name in "abc"
    }
    project.write({**BASE, "base/web.yaml": FAULTY, **overlays})
    line = line_of(project, "base/web.yaml", "requests")
    assert project.places() == [(TOO_MUCH, "base/web.yaml", line)]
    assert len({unit.cluster for unit in units()}) == 3


def test_a_base_is_judged_only_through_its_overlay(project):
    overlay = "resources: [../base]\npatches: [{path: less.yaml}]\n"
    project.write({**BASE, "base/web.yaml": FAULTY, "prod/kustomization.yaml": overlay})
    project.write({"prod/less.yaml": PATCH.replace("1Gi", "1Mi")})
    assert project.places() == project.places("base") == project.places("base/web.yaml") == []
    assert project.report()["summary"]["resources"] == 1


JSON_PATCH = """\
- op: add
  path: /spec/template/spec/containers/0/resources/requests
  value:
    memory: 1Gi
"""


def indented(text):
    return "".join(f"      {line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ("patches: [{path: p.yaml}]", {"p.yaml": PATCH}),
        ("patchesStrategicMerge: [p.yaml]", {"p.yaml": PATCH}),
        (
            "patches: [{path: p.yaml, target: {kind: Deployment}}]",
            {"p.yaml": PATCH.replace("name: web\nspec", "name: any\nspec")},
        ),
        (
            "patchesJson6902: [{path: p.yaml, target: {kind: Deployment, name: w.b}}]",
            {"p.yaml": JSON_PATCH},
        ),
        ("patches:\n  - patch: |-\n" + indented(PATCH), {}),
        ("patches:\n  - target: {name: web}\n    patch: |-\n" + indented(JSON_PATCH), {}),
        (
            "components: [more]",
            {
                "more/p.yaml": PATCH,
                "more/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]",
            },
        ),
    ],
)
def test_a_finding_lands_on_the_patch_that_set_the_field(project, settings, files):
    files = {**files, "kustomization.yaml": f"resources: [../base]\nnameSuffix: -x\n{settings}\n"}
    files = {f"prod/{name}": text for name, text in files.items()}
    project.write({**BASE, **files})
    path = next(name for name, text in files.items() if "1Gi" in text)
    (finding,) = project.findings()
    assert (finding["path"], finding["line"]) == (path, line_of(project, path, "1Gi"))
    assert finding["related"][0]["path"] == "base/web.yaml"


def test_list_items_are_matched_by_name_not_position(project):
    sidecar = PATCH.replace("- name: web", "- name: side\n          image: example.com/side:1.0.0")
    overlay = "resources: [../base]\npatches: [{path: p.yaml}]\n"
    project.write(
        {**BASE, "base/web.yaml": FAULTY, "a/kustomization.yaml": overlay, "a/p.yaml": sidecar}
    )
    assert [place[1] for place in project.places()] == ["base/web.yaml"]


def test_a_finding_on_an_image_lands_on_the_entry_that_set_it(project):
    overlay = (
        "resources: [../base]\nimages:\n  - name: registry.example.com/web\n    newTag: latest\n"
    )
    project.write({**BASE, "prod/kustomization.yaml": overlay})
    assert project.places() == [("image/moving-tag", "prod/kustomization.yaml", 4)]


def test_a_fix_edits_the_base_behind_a_build(project):
    project.write({**BASE, "base/web.yaml": workload("imagePullPolcy: Always\n")})
    project.write({"prod/kustomization.yaml": "resources: [../base]\nnamePrefix: p-\n"})
    assert project.run("check", "--fix", "--unsafe-fixes").status == 0
    assert (project.root / "base/web.yaml").read_text() == workload("imagePullPolicy: Always\n")


@pytest.mark.parametrize(
    ("files", "path", "text"),
    [
        (
            {"base/kustomization.yaml": "resources:\n- web.yaml\n- gone.yaml\n"},
            "base/kustomization.yaml",
            "gone",
        ),
        (
            {"base/kustomization.yaml": "resources: [web.yaml]\nnamespaec: a\n"},
            "base/kustomization.yaml",
            "namespaec",
        ),
        (
            {"base/kustomization.yaml": "resources: [web.yaml]\na: b: c\n"},
            "base/kustomization.yaml",
            "a: b",
        ),
        (
            {"base/kustomization.yaml": "resources:\n- web.yaml\n- ../prod\n"},
            "kustomization.yaml",
            "../",
        ),
        (
            {"base/web.yaml": config_map("a") + "---\n" + config_map("b") + "x: y: z\n"},
            "base/web.yaml",
            "x: y",
        ),
        ({"base/web.yaml": SOUND + "kind: Again\n"}, "base/web.yaml", "Again"),
        (
            {"prod/p.yaml": PATCH.replace("name: web\nspec", "name: wbe\nspec")},
            "prod/p.yaml",
            "wbe",
        ),
        (
            {"base/web.yaml": SOUND + "---\napiVersion: v1\nkind: Service\nmetadata: {}\n"},
            "base/web.yaml",
            "metadata: {}",
        ),
    ],
)
def test_a_failed_build_is_a_finding_on_the_line_at_fault(project, files, path, text):
    overlay = "resources:\n- ../base\npatches: [{path: p.yaml}]\n"
    project.write({**BASE, "prod/kustomization.yaml": overlay, "prod/p.yaml": PATCH, **files})
    ((rule, found, line),) = project.places()
    assert rule == FAILED
    assert found.endswith(path)
    assert line == line_of(project, found, text)
    assert "failed to build" in unchecked(project)


def test_a_json_patch_that_misses_is_shown_at_its_path(project):
    patch = "- op: test\n  path: /kind\n  value: Deployment\n- op: remove\n  path: /spec/gone\n"
    overlay = "resources: [../base]\npatches: [{path: p.yaml, target: {name: web}}]\n"
    project.write({**BASE, "prod/kustomization.yaml": overlay, "prod/p.yaml": patch})
    assert project.places() == [(FAILED, "prod/p.yaml", 5)]


def test_what_is_local_is_checked_beside_a_remote_base(project):
    remote_patch = PATCH.replace("name: web\nspec", "name: remote\nspec")
    overlay = """
        resources: [../base, "https://git.example.com/team/app//deploy?ref=v1"]
        patches: [{path: local.yaml}, {path: remote.yaml}]
        configMapGenerator: [{name: theirs, behavior: merge, literals: [a=b]}]
    """
    project.write({**BASE, "prod/kustomization.yaml": overlay})
    project.write({"prod/local.yaml": PATCH, "prod/remote.yaml": remote_patch})
    assert [place[:2] for place in project.places()] == [(TOO_MUCH, "prod/local.yaml")]
    assert "git.example.com/team/app" in unchecked(project)
    assert [unit.complete for unit in units()] == [False]


def test_local_bases_are_built_alone_when_the_root_needs_its_remote(project):
    overlay = """
        resources: [../base, "github.com/team/app/deploy"]
        replacements:
          - source: {kind: Service, name: theirs}
            targets: [{select: {kind: Deployment}, fieldPaths: [metadata.name]}]
    """
    project.write({**BASE, "base/web.yaml": FAULTY, "prod/kustomization.yaml": overlay})
    assert [place[:2] for place in project.places()] == [(TOO_MUCH, "base/web.yaml")]
    assert not any(unit.complete for unit in units())


def test_a_file_that_git_ignores_may_be_missing(project):
    settings = "resources: [web.yaml]\nsecretGenerator: [{name: key, envs: [secret.env]}]\n"
    project.write({**BASE, "base/kustomization.yaml": settings, ".gitignore": "*.env\n"})
    assert project.places() == []
    assert "secret.env" in unchecked(project)
    assert [resource.kind for resource in objects()] == ["Deployment"]


def test_a_base_whose_vars_need_an_overlay_is_no_fault(project):
    settings = (
        "resources: [web.yaml]\nvars: [{name: A, objref: {kind: Service, name: a, apiVersion: v1}}]"
    )
    project.write({**BASE, "base/kustomization.yaml": settings})
    assert project.places() == []
    assert "cannot be built" in unchecked(project)


def test_patches_that_nothing_lists_are_not_judged_but_whole_objects_are(project):
    whole = FAULTY.replace("name: web\nspec", "name: other\nspec")
    project.write({**BASE, "base/spare.yaml": PATCH, "base/extra.yaml": whole})
    project.write(
        {"base/patches/service.yaml": "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n"}
    )
    assert [place[1] for place in project.places()] == ["base/extra.yaml"]
    assert "2 patch files" in unchecked(project)
    assert project.places("base/spare.yaml") == []


def test_built_in_plugins_and_generators_get_their_files(project):
    plugin = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: p.yaml\n"
    settings = """
        resources: [web.yaml]
        transformers: [plugin.yaml]
        configMapGenerator: [{name: c, files: [key=../shared/a.txt], envs: [b.env]}]
    """
    project.write({**BASE, "base/kustomization.yaml": settings, "base/plugin.yaml": plugin})
    project.write({"base/p.yaml": PATCH, "shared/a.txt": "text", "base/b.env": "B=1\n"})
    assert project.rules() == [TOO_MUCH]
    assert objects()[0].data["data"] == {"key": "text", "B": "1"}


def test_helm_charts_of_a_kustomization_are_rendered_with_its_values(project):
    settings = "helmCharts:\n  - name: shop\n    valuesInline:\n      memory: 1Gi\n"
    project.write({"kustomization.yaml": settings, **chart("charts/shop")})
    (finding,) = project.findings()
    assert finding["path"] == "charts/shop/templates/main.yaml"
    assert ("kustomization.yaml", 4) in [
        (each["path"], each["line"]) for each in finding["related"]
    ]
    assert len(objects()) == 1


def test_a_linked_base_finds_its_own_neighbours(project):
    project.write({**BASE, "base/web.yaml": FAULTY})
    project.write({"shared/kustomization.yaml": "resources: [../base]\n"})
    project.write({"teams/a/kustomization.yaml": "resources: [link]\n"})
    (project.root / "teams/a/link").symlink_to("../../shared")
    assert [place[:2] for place in project.places()] == [(TOO_MUCH, "base/web.yaml")]


def test_an_override_of_a_name_that_the_base_has_replaced_is_unused(project):
    base = (
        "resources: [web.yaml]\nimages: [{name: registry.example.com/web, "
        "newName: example.com/new}]\n"
    )
    overlay = "resources: [../base]\nimages: [{name: %s, newTag: 2.0.0}]\n"
    project.write({**BASE, "base/kustomization.yaml": base})
    project.write({"old/kustomization.yaml": overlay % "registry.example.com/web"})
    project.write({"new/kustomization.yaml": overlay % "example.com/new"})
    (finding,) = project.findings()
    assert (finding["path"], finding["severity"]) == ("old/kustomization.yaml", "warning")
    assert "example.com/new" in finding["help"]


@pytest.mark.parametrize(
    "settings",
    [
        "resources: 3",
        "resources: [3, null, {a: b}]",
        "patches: [a, {path: 1}]",
        "[]",
        "images: [1]",
        "helmCharts: [1]",
        "configMapGenerator: [{files: 1}]",
        "openapi: 1",
        "transformers: [{}]",
        "",
    ],
)
def test_a_mistyped_kustomization_never_passes_in_silence(project, settings):
    project.write({"kustomization.yaml": settings})
    report = project.report()
    assert report["findings"] or report["summary"]["not_checked"]


def test_a_kustomization_that_is_a_template_is_listed_and_not_blamed(project):
    project.write({"kustomization.yaml": "resources:\n{% for each in files %}\n- {{ each }}\n"})
    assert project.places() == []
    assert "a tool fills in" in unchecked(project)


MOVING = "image/moving-tag"
REPLACEMENT = """\
- source: {kind: %s, name: settings, fieldPath: data.tag}
  targets:
    - select: {kind: Deployment}
      fieldPaths: ["spec.template.spec.containers.[name=web].image"]
      options: {delimiter: ":", index: 1}
"""


@pytest.mark.parametrize("replacements", ["\n" + REPLACEMENT % "ConfigMap", " [{path: r.yaml}]"])
def test_a_replaced_value_is_shown_at_its_source(project, replacements):
    generator = "configMapGenerator: [{name: settings, literals: [tag=1.0.0]}]\n"
    merged = "configMapGenerator: [{name: settings, behavior: merge, envs: [a.env]}]\n"
    project.write(
        {
            **BASE,
            "base/kustomization.yaml": "resources: [web.yaml]\n" + generator,
            "prod/kustomization.yaml": f"resources: [../base]\n{merged}replacements:{replacements}",
            "prod/r.yaml": REPLACEMENT % "ConfigMap",
            "prod/a.env": "size=1\ntag=latest\n",
        }
    )
    assert project.places() == [(MOVING, "prod/a.env", 2)]
    assert project.places("base/web.yaml") == project.places()


def test_a_value_from_a_secret_is_shown_at_the_replacement(project):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: settings}\nstringData: {tag: latest}\n"
    replacement = (REPLACEMENT % "Secret").replace("data.tag", "stringData.tag")
    settings = "resources: [web.yaml, secret.yaml]\nreplacements:\n" + replacement
    project.write({**BASE, "base/secret.yaml": secret, "base/kustomization.yaml": settings})
    assert project.places() == [(MOVING, "base/kustomization.yaml", 3)]


def test_a_variables_value_is_shown_at_its_source(project):
    settings = """
        resources: [web.yaml, settings.yaml]
        configurations: [fields.yaml]
        vars:
          - name: IMAGE
            objref: {apiVersion: v1, kind: ConfigMap, name: settings}
            fieldref: {fieldpath: data.image}
    """
    project.write(
        {
            "kustomization.yaml": settings,
            "fields.yaml": "varReference: [{path: spec/template/spec/containers/image}]\n",
            "settings.yaml": config_map("settings", image="example.com/web:latest"),
            "web.yaml": workload("image: $(IMAGE)\n"),
        }
    )
    assert project.places() == [(MOVING, "settings.yaml", 4)]


def test_a_tag_in_a_new_name_is_shown_at_its_entry(project):
    images = "images: [{name: registry.example.com/web, newName: 'a.example/b:1', newTag: '2'}]\n"
    project.write({**BASE, "prod/kustomization.yaml": "resources: [../base]\n" + images})
    assert project.places() == [("image/invalid-reference", "prod/kustomization.yaml", 2)]
