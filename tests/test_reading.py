"""Files are read as kubectl reads them."""

import codecs
import json
import os
import subprocess

import pytest
from yaml._yaml import CParser

import kpreflight
from kpreflight.source import builder, files
from kpreflight.source.documents import read_all
from support.programs import bin_folder
from support.project import workload

CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n"
MISTYPED = CONFIG_MAP + "data:\n  größe: 1.10\n"

SCALARS = """y Y yes on OFF n No yEs tRUE t ~ null Null 0 00 -0 +1 0644 0o644 0X1f 0b11 -0x1f 089
1_000 _1 1_ 1e3 1E+3 1234e56 12e03456 1.10 1.0 .5 5. -.5 +.5e1 1_0.5 1e 0x 0x1p2 1.2.3 1,000 = inf
NaN 12:30 22:22 2001-01-01 2001-01-01T00:00:00Z 9223372036854775807 1e21 . - + 0.0.0.0 500m 1Gi
"""
VALUES = [
    *(f"v: x{scalar}" if scalar == "-" else f"v: {scalar}" for scalar in SCALARS.split()),
    *("v: !!str 1", "v: ! 1", "v: !foo 1", 'v: !!int "1"', "v: !!binary aGk=", "v: <<"),
    'v: "it\\\'s"',
    r"""v: {"a\'": "\\'\'\\\'", b: c\', e: !!str "\'" }""",
    "v: {on: 1, 80: 2, 0x10: 3, 1.50: 4, n: 5}",
    "v: {a: 1, a: 2}",
    "b: &b {a: 1}\nv: {<<: *b, a: 2}",
    "b: &b {a: 1}\nv: {a: 2, <<: *b}",
    "p: &p {a: 1}\nq: &q {a: 2, b: 3}\nv: {<<: [*p, *q]}",
    "p: &p 1\nq: &p 2\nv: *p",
    "v: [http://a:80, a:b]",
    "v:\t1\t# tabs",
    "v: >-\n  a\n  b\n\n  c",
    "v: |\n  no final newline",
]


def test_values_agree_with_kubectl():
    text = "\n---\n".join(f"{CONFIG_MAP}{value}" for value in VALUES)
    kubectl = [bin_folder("apiserver") / "kubectl", "--kubeconfig", os.devnull]
    command = [*kubectl, "patch", "--local", "--type=merge", "-p", "{}", "-o", "json", "-f", "-"]
    printed = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    theirs = [json.dumps(each.get("v"), sort_keys=True) for each in read_all(printed)]
    ours = [json.dumps(each["v"], sort_keys=True) for each in read_all(text)]
    assert dict(zip(VALUES, ours, strict=True)) == dict(zip(VALUES, theirs, strict=True))


def test_escaped_apostrophes_cost_one_more_parse_and_move_nothing(project, monkeypatch):
    parses = []
    monkeypatch.setattr(builder, "CParser", lambda text: parses.append(text) or CParser(text))
    text = CONFIG_MAP + "data: {" + "".join(f'k{n}: "\\\'", ' for n in range(50)) + "\nk0: b}\n"
    (finding,) = project.write({"a.yaml": text}).findings()
    assert [finding[key] for key in ("rule", "line", "column")] == ["yaml/duplicate-key", 6, 1]
    assert len(parses) <= 2


@pytest.mark.parametrize(
    "saved",
    [
        MISTYPED.encode(),
        MISTYPED.rstrip().encode(),
        codecs.BOM_UTF8 + MISTYPED.encode(),
        MISTYPED.replace("\n", "\r\n").encode(),
        codecs.BOM_LE + MISTYPED.replace("\n", "\r\n").encode("utf-16-le"),
        codecs.BOM_BE + MISTYPED.encode("utf-16-be"),
    ],
)
def test_encodings_and_line_ends_change_nothing(project, saved):
    (finding,) = project.write({"münchen app/web.yaml": saved}).findings()
    assert finding["path"] == "münchen app/web.yaml"
    place = [finding[key] for key in ("line", "column", "end_line", "end_column")]
    assert place == [6, 10, 6, 14]
    assert "`1.10`" in finding["message"]


def test_a_comment_ends_at_a_lone_carriage_return(project):
    text = f"# Settings.\n{MISTYPED}".replace("\n", "\r")
    assert project.write({"a.yaml": text.encode()}).places() == [("schema/type", "a.yaml", 7)]


def test_lines_are_counted_as_editors_count_them(project):
    text = CONFIG_MAP + 'data:\n  a: "x\u2028y 😀"\n  b: on\n'
    assert project.write({"a.yaml": text}).places() == [("schema/type", "a.yaml", 7)]


@pytest.mark.parametrize(
    ("text", "rule", "line"),
    [
        (CONFIG_MAP + "data:\n\ta: b\n", "yaml/syntax", 6),
        (CONFIG_MAP + 'data:\n  a: "open\n  b: c\n', "yaml/syntax", 6),
        (CONFIG_MAP + 'data: {a: "\\/"}\n', "yaml/syntax", 5),
        (CONFIG_MAP + "data: {a: .inf}\n", "yaml/syntax", 5),
        (CONFIG_MAP + "data: {a: \x1b}\n", "yaml/syntax", 5),
        (CONFIG_MAP + "data: {~: a}\n", "yaml/syntax", 5),
        (CONFIG_MAP + "data: *elsewhere\n", "yaml/syntax", 5),
        (CONFIG_MAP + "data: &a {a: *a}\n", "yaml/syntax", 5),
        (CONFIG_MAP + "data: {<<: 1}\n", "yaml/syntax", 5),
        (CONFIG_MAP + "--- {}\n", "yaml/syntax", 5),
        ("%YAML 1.1\n---\n" + CONFIG_MAP, "yaml/syntax", 1),
        (CONFIG_MAP + "data: " + "[" * 100_000 + "\n", "yaml/limit", 5),
        (CONFIG_MAP + "data: {a: x, <<: {a: z}}\n", "yaml/duplicate-key", 5),
        (CONFIG_MAP + "data: {on: x, y: z}\n", "yaml/duplicate-key", 5),
        (CONFIG_MAP + "---\ndata: {a: b}\n", "schema/missing-kind", 6),
        ("- {apiVersion: v1, kind: Namespace, metadata: {name: a}}\n", "schema/missing-kind", 1),
        (CONFIG_MAP.replace("v1", "'example.com/v1 '"), "schema/unknown-kind", 1),
        (CONFIG_MAP + "data: {{}}\n", "yaml/syntax", 5),
        (CONFIG_MAP + "---\n- a\n", "schema/missing-kind", 6),
        (CONFIG_MAP.replace("kind: ConfigMap\n", ""), "schema/missing-kind", 1),
        (CONFIG_MAP.replace("apiVersion: v1\n", ""), "schema/missing-kind", 1),
        ('{"apiVersion": "v1",\n"kind": "ConfigMap"\n"metadata": {}}', "yaml/syntax", 3),
        ('{"apiVersion": "v1", "kind": "List", "items": ' + "[" * 100_000, "yaml/limit", 1),
        ("\0\1\2", "input/unreadable", 1),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_has_a_place_and_costs_only_itself(project, text, rule, line):
    project.write({"bad.yaml": text.encode(), "other/web.yaml": MISTYPED})
    assert project.places() == [(rule, "bad.yaml", line), ("schema/type", "other/web.yaml", 6)]


def test_a_syntax_error_costs_one_document(project):
    project.write({"a.yaml": CONFIG_MAP + "data: [\n---\n" + MISTYPED})
    assert project.places() == [("yaml/syntax", "a.yaml", 5), ("schema/type", "a.yaml", 12)]


def test_json_is_read_as_json(project):
    def config_map(name, data):
        value = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}
        return json.dumps(value, indent="\t")

    text = config_map("a", {"x": "😀/"}).replace("/", "\\/") + config_map("b", {"e": "😀", "n": 1})
    report = project.write({"a.json": text.encode()}).report()
    assert report["summary"]["resources"] == 2
    assert [(f["field"], f["line"]) for f in report["findings"]] == [("data[n]", 18)]


def test_json_duplicates(project):
    text = '{"apiVersion": "v1", "kind": "Namespace",\n"metadata": {"name": "a",\n"name": "b"}}'
    assert project.write({"a.json": text}).places() == [("yaml/duplicate-key", "a.json", 3)]


@pytest.mark.parametrize("padding", [0, 3000])
def test_lists_are_unpacked(project, padding):
    item = "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: %s}\n  data: {a: %s}\n"
    items = "".join(item % (f"c{index}", "x") for index in range(padding)) + item % ("last", "1")
    dump = f"apiVersion: v1\nitems:\n{items}kind: List\nmetadata:\n  resourceVersion: ''\n"
    typed = "apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n  tpye: x\n"
    report = project.write({"dump.yaml": dump, "typed.yaml": typed}).report()
    assert report["summary"]["resources"] == padding + 2
    found = [(f["resource"], f["field"], f["line"]) for f in report["findings"]]
    assert found == [("ConfigMap/last", "data[a]", 6 + 4 * padding), ("Secret/a", "tpye", 5)]


def test_a_finding_behind_an_alias_points_at_the_anchored_text(project):
    text = workload("""
        containers:
          - &base
            name: a
            image: web:1.0.0
            tty: maybe
          - {<<: *base, name: b}
    """)
    assert project.write({"a.yaml": text}).places() == [("schema/type", "a.yaml", 16)]


def test_other_yaml_is_passed_over(project):
    project.write(
        {
            ".github/workflows/ci.yaml": "on: push\njobs: {a: {steps: []}}\njobs: {}\n",
            "compose.yml": "services:\n  web: {image: web}\n",
            "broken.yaml": "a: [\n",
            "playbook.yaml": "- hosts: all\n  tasks: [{k8s: {kind: Pod, apiVersion: v1}}]\n",
            "package.json": '{"name": "web", "kind": "module"}',
            "kind.yaml": "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n",
            "skaffold.yaml": "apiVersion: skaffold/v4beta6\nkind: Config\nmetadata: {name: a}\n",
            "kubeconfig.yaml": "apiVersion: v1\nkind: Config\nclusters: []\n",
            "empty.yaml": "# nothing\n---\n---\nnull\n",
        }
    )
    report = project.report()
    assert (report["findings"], report["summary"]["resources"]) == ([], 0)


def test_gitignore_and_exclude(project):
    names = ["a.yaml", "build/b.yaml", "app/c.gen.yaml", "app/keep.gen.yaml", "vendor/d.yaml"]
    project.write({name: MISTYPED.replace("web", f"n{i}") for i, name in enumerate(names)})
    project.write({".gitignore": "build/\n*.gen.yaml\n", "app/.gitignore": "!keep.gen.yaml\n"})

    def paths(*arguments):
        return [path for _, path, _ in project.places(*arguments)]

    assert paths("--exclude", "vendor") == ["a.yaml", "app/keep.gen.yaml"]
    assert paths("app") == ["app/keep.gen.yaml"]
    assert paths("build") == ["build/b.yaml"]
    assert paths("vendor/d.yaml", "--exclude", "vendor") == []


def test_links_and_pipes(project):
    project.write({"app/web.yaml": MISTYPED})
    os.symlink(project.root, project.root / "app/up")
    os.symlink("loop.yaml", project.root / "loop.yaml")
    os.mkfifo(project.root / "pipe.yaml")
    expected = [("schema/type", "app/web.yaml", 6), ("input/unreadable", "loop.yaml", 1)]
    assert project.places() == expected


def test_a_file_past_the_limit_is_refused_by_name(project):
    with (project.root / "huge.yaml").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    (finding,) = project.findings()
    assert (finding["rule"], "256 MiB" in finding["message"]) == ("input/unreadable", True)


def test_standard_input(project):
    command = ["kpreflight", "check", "--format", "concise", "-"]
    done = subprocess.run(
        command, input=MISTYPED.encode("utf-16"), capture_output=True, check=False
    )
    assert done.returncode == 1
    assert done.stdout.startswith(b"<stdin>:6:10: error[schema/type]")


def test_python_interface(project):
    project.write({"a.yaml": MISTYPED})
    (from_file,) = kpreflight.check(project.root / "a.yaml").findings
    (from_text,) = kpreflight.check(text=MISTYPED).findings
    assert (from_file.place.path, from_text.place.path) == ("a.yaml", "<stdin>")
    assert from_file.rule == from_text.rule == "schema/type"
    assert not kpreflight.check(ignore=["schema"]).fails()
    with pytest.raises(kpreflight.UsageError, match="no such file"):
        kpreflight.check("absent.yaml")


def test_a_template_costs_only_its_templated_documents(project):
    template = CONFIG_MAP.replace("web", "{{ name }}") + "---\n" + MISTYPED
    report = project.write({"a.yaml": template, "roles/templates/b.yaml": template}).report()
    found = [(f["rule"], f["path"]) for f in report["findings"]]
    assert found == [
        ("schema/type", "a.yaml"),
        ("schema/type", "roles/templates/b.yaml"),
    ]
    assert [gap["count"] for gap in report["summary"]["not_checked"]] == [2]


def test_a_format_without_api_versions_is_not_kubernetes(project):
    text = "---\n".join(f"kind: Policy\nmetadata: {{name: p{i}}}\nspec: {{}}\n" for i in range(3))
    assert project.write({"gateway.yaml": text}).findings() == []


def test_a_file_that_sops_encrypted_whole_is_listed_and_not_judged(project):
    fields = "".join(f"{key}: ENC[AES256_GCM,data:abc]\n" for key in ("apiVersion", "kind"))
    text = fields + "metadata: {name: 'ENC[AES256_GCM,data:abc]'}\nsops: {version: 3.9.0}\n"
    report = project.write({"secret.yaml": text}).report()
    assert report["findings"] == []
    assert "SOPS" in report["summary"]["not_checked"][0]["reason"]


def test_each_of_many_keys_is_found(project):
    keys = "".join(f"k{index}: a\n" for index in range(100))
    lines = [line for _, _, line in project.write({"a.yaml": CONFIG_MAP + keys}).places()]
    assert lines == list(range(5, 105))


def test_a_manifest_on_the_line_of_its_separator_is_refused(project):
    project.write({"a.yaml": "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"})
    assert project.places() == [("yaml/syntax", "a.yaml", 1)]
