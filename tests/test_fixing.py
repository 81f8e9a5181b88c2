"""Fixes change one value and no other byte."""

import codecs
import copy
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kpreflight.config.load import load_settings
from kpreflight.engine import presenting
from kpreflight.engine.fix_edits import replaced
from kpreflight.engine.fixing import fix, save_change
from kpreflight.errors import UsageError
from kpreflight.source.documents import Document, read_all
from kpreflight.source.edits import CannotEditError, Editor
from kpreflight.source.files import Files
from support.project import workload


def edited(text, action, *arguments):
    return replaced(text, getattr(Editor(Document(text)), action)(*arguments))


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a: 1  # c\n", ("set", ("a",), "x y"), "a: x y  # c\n"),
        ("a: 'x'\n", ("set", ("a",), "it's"), "a: 'it''s'\n"),
        ("a: x\n", ("set", ("a",), "on"), 'a: "on"\n'),
        ("a: [x]\n", ("set", ("a", 0), "p,q"), 'a: ["p,q"]\n'),
        ("a:\nb: 1\n", ("set", ("a",), {}), "a: {}\nb: 1\n"),
        ("a: |\n  x\n\nb: 1\n", ("set", ("a",), "z"), "a: z\n\nb: 1\n"),
        (
            "a:\r\n  b: 1 # c\r\n",
            ("set", ("a", "c", "d"), 2),
            "a:\r\n  b: 1 # c\r\n  c:\r\n    d: 2\r\n",
        ),
        ("a: {b: 1}", ("set", ("a", "c"), True), "a: {b: 1, c: true}"),
        ('{\n "a": 1\n}', ("set", ("b",), "x"), '{\n "a": 1,\n "b": "x"\n}'),
        ("a: 1.10 # c\n", ("quote", ("a",)), 'a: "1.10" # c\n'),
        ('"a": 1\n', ("rename", ("a",), "b"), '"b": 1\n'),
        ("a:\n  - -p 1 # c\n", ("split", ("a", 0), ("-p", "1")), 'a:\n  - -p\n  - "1" # c\n'),
        ('a: ["-p x"]\n', ("split", ("a", 0), ("-p", "x")), 'a: ["-p", "x"]\n'),
        ("a: 1\nb: 2\nc: 3\n", ("remove", ("b",)), "a: 1\nc: 3\n"),
        ("a: 1\nb: 2", ("remove", ("b",)), "a: 1"),
        ("- a: 1\n  b: 2\n", ("remove", (0, "a")), "- b: 2\n"),
        ("a: [1, 2]\n", ("remove", ("a", 1)), "a: [1]\n"),
        ("a:\n  b:\n    - 1\n  c: 2\n", ("move", ("a", "b"), ()), "a:\n  c: 2\nb:\n  - 1\n"),
        ("a:\n  b: 1\nc: 2 # x\n", ("move", ("c",), ("a",)), "a:\n  b: 1\n  c: 2 # x\n"),
    ],
)
def test_smallest_edit(before, edit, after):
    assert edited(before, *edit) == after


@pytest.mark.parametrize("path", [("a", "x"), ("b", "x"), ("c", "x")])
def test_never_through_what_an_alias_shares(path):
    with pytest.raises(CannotEditError):
        edited("a: &a {x: 1}\nb: *a\nc: {<<: *a}\n", "set", path, 2)


WORDS = st.text("ab1.:#-_ '\"\\{[,é\n", max_size=6) | st.sampled_from(["on", "1e3", "null", "y"])


@given(
    values=st.lists(
        st.sampled_from(["8080", "on", "1.10", "0x1f", "x", "'1'"]), min_size=1, max_size=4
    ),
    extra=WORDS,
    flow=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_fixing_settles_and_changes_no_other_value(values, extra, flow, newline):
    item = (
        "  - {{name: N{}, value: {}}} # note\n" if flow else "  - name: N{}\n    value: {} # note\n"
    )
    env = "".join(item.format(index, value) for index, value in enumerate(values))
    text = workload(f"env:\n{env}WorkingDir: {json.dumps(extra)}\n").replace("\n", newline)
    settings = load_settings(isolated=True, select=["yaml", "schema"])
    result = fix(["<stdin>"], settings, Files({"<stdin>": text}), unsafe=False)
    after = result.changes["<stdin>"].after

    (expected,) = copy.deepcopy(read_all(text))
    container = expected["spec"]["template"]["spec"]["containers"][0]
    container["workingDir"] = container.pop("WorkingDir")
    for variable, value in zip(container["env"], values, strict=True):
        variable["value"] = value.strip("'")
    assert read_all(after) == [expected]
    assert (after.count("# note"), after.count(newline)) == (len(values), text.count(newline))
    assert fix(["<stdin>"], settings, Files({"<stdin>": after}), unsafe=True).changes == {}


@given(value=WORDS, style=st.sampled_from(["x", "'x'", '"x"', "[x]"]))
def test_any_text_is_written_so_that_it_reads_back(value, style):
    path = ("a", 0) if style == "[x]" else ("a",)
    text = edited(f"a: {style} # c\n", "set", path, value)
    expected = {"a": [value] if style == "[x]" else value}
    assert read_all(text) == [expected] == [yaml.safe_load(text)]


@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_BE, "utf-16-be")]
)
def test_saving_keeps_encoding_and_permissions(project, mark, encoding):
    text = workload("args: [é, 1]").replace("\n", "\r\n")
    path = project.write({"a.yaml": mark + text.encode(encoding)}).root / "a.yaml"
    path.chmod(0o640)
    save_change(str(path), fix(["."], load_settings(), Files(), False).changes[str(path)])
    assert path.read_bytes() == mark + text.replace(" 1]", ' "1"]').encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640


def test_bytes_that_cannot_be_written_back_are_not_lost(project):
    saved = workload("args: [1]  # é").encode("latin-1")
    path = project.write({"a.yaml": saved}).root / "a.yaml"
    with pytest.raises(UsageError, match="not valid utf-8"):
        save_change(str(path), fix(["."], load_settings(), Files(), False).changes[str(path)])
    assert path.read_bytes() == saved


def test_a_document_full_of_faults_is_fixed_in_rounds(project, monkeypatch):
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n"
    text += "".join(f"  k{number}: 1\n" for number in range(9))
    monkeypatch.setattr(presenting, "_MOST_CHARACTERS_PROVED", 3 * len(text))
    findings = project.write({"a.yaml": text}).findings()
    assert [bool(finding["fix"]) for finding in findings] == [True] * 3 + [False] * 6
    assert project.findings("--fix") == []
