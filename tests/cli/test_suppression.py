import pytest

from support.command import RULE, UNQUOTED, greedy
from support.project import workload

IGNORE = f"# kpreflight: ignore[{RULE}] it is raised on admission"
UNUSED = ("--select", "default,input/unused-suppression")
TWO = workload("""
    containers:
    - name: first
      image: registry.example.com/a:1.0.0
      resources:
        requests: {memory: 1Gi}
        limits: {memory: 1Mi}

    # The sidecar.
    - name: second
      image: registry.example.com/b:1.0.0
      resources:
        requests: {cpu: 2}
        limits: {cpu: 1}
""")


def left(project, text, *arguments):
    """The resources whose requests are still reported."""
    findings = project.write({"a.yaml": text.encode()}).findings(*arguments)
    return [finding["message"].split()[0] for finding in findings]


def above(anchor, comment=IGNORE, text=TWO):
    start = text.rfind("\n", 0, text.index(anchor)) + 1
    return f"{text[:start]}{comment}\n{text[start:]}"


def after(anchor, comment=IGNORE, text=TWO):
    end = text.index("\n", text.index(anchor))
    return f"{text[:end]}  {comment}{text[end:]}"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("put", [above, after])
@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ("{memory: 1Gi}", ["cpu"]),
        ("resources:", ["cpu"]),
        ("name: first", ["cpu"]),
        ("name: second", ["memory"]),
        ("containers:", []),
        ("spec:", []),
        ("a:1.0.0", ["memory", "cpu"]),
        ("{memory: 1Mi}", ["memory", "cpu"]),
        ("apiVersion", ["memory", "cpu"]),
    ],
)
def test_comment_covers_its_line_and_that_block(project, put, anchor, expected, newline):
    assert left(project, put(anchor).replace("\n", newline)) == expected


@pytest.mark.parametrize(
    ("comment", "works"),
    [
        ("#kpreflight:ignore[api]", True),
        ("# kpreflight: ignore[all]", True),
        (f"# kpreflight: ignore[image, {RULE}]", True),
        (f"{IGNORE}\n# and the reason goes on\n", True),
        (f"# noqa {IGNORE}", True),
        ("# kpreflight: ignore[image]", False),
        ("# kpreflight: ignore", False),
        ("# kpreflight: ignore-line[api]", False),
    ],
)
def test_spellings(project, comment, works):
    assert left(project, above("containers:", comment)) == ([] if works else ["memory", "cpu"])


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("{file}\n{a}---\n{b}", []),
        ("{a}---\n{b}{file}", []),
        ("{document}\n{a}---\n{b}", ["b"]),
        ("{document}\n---\n{a}---\n{b}", ["b"]),
        ("{a}{document}\n---\n{b}", ["b"]),
        ("{a}--- {document}\n{b}", ["a"]),
        ("{a}---\n{document}\n{b}", ["a"]),
    ],
)
def test_document_and_file(project, layout, expected):
    scopes = {scope: f"# kpreflight: ignore-{scope}[api]" for scope in ("document", "file")}
    text = layout.format(a=greedy("a"), b=greedy("b"), **scopes)
    report = project.write({"a.yaml": text}).report()
    assert [finding["resource"][-1] for finding in report["findings"]] == expected
    assert report["summary"]["suppressed"] == 2 - len(expected)


def test_comment_works_in_a_broken_file(project):
    text = f"{UNQUOTED}  # kpreflight: ignore[yaml/syntax]\n  a: b: c\n"
    assert project.write({"a.yaml": text}).findings() == []


def annotated(annotation, on="  name: web\n", text=TWO):
    indent = on[: -len(on.lstrip())]
    return text.replace(on, f"{on}{indent}annotations: {{{annotation}}}\n", 1)


@pytest.mark.parametrize("on", ["  name: web\n", "      labels: {app: web}\n"])
@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("kpreflight/ignore: api", []),
        (f"kpreflight/ignore: 'image, {RULE}; raised on admission'", []),
        ("kpreflight/ignore: 'image; not api'", ["memory", "cpu"]),
        ("kpreflight/ignore.second: api", ["memory"]),
        ("kpreflight/ignore.third: api", ["memory", "cpu"]),
    ],
)
def test_annotation(project, annotation, expected, on):
    assert left(project, annotated(annotation, on)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (above("resources:"), []),
        (annotated("kpreflight/ignore.first: api"), []),
        (above("image:"), [f"nothing here breaks '{RULE}'"]),
        (above("spec:", "# kpreflight: ignore[api, yaml]"), ["nothing here breaks 'yaml'"]),
        (annotated("kpreflight/ignore.third: api"), ["nothing here breaks 'api'"]),
        (above("spec:", "# kpreflight: ignore[hardening]"), []),
        (above("spec:", "# kpreflight: ignore"), ["this suppression names no rule"]),
        (above("spec:", "# kpreflight: ignore[yml]"), ["unknown rule 'yml'; did you mean 'yaml'?"]),
    ],
    ids=range(8),
)
def test_unused_suppression_is_reported_on_request(project, text, expected):
    project.write({"a.yaml": text})
    assert [f["message"] for f in project.findings(*UNUSED) if f["rule"] != RULE] == expected
    assert {finding["rule"] for finding in project.findings()} <= {RULE}


def test_suppressed_finding_is_not_fixed(project):
    text = after("port:", "# kpreflight: ignore[schema/type]", UNQUOTED)
    assert project.write({"a.yaml": text}).run("check", "--fix").status == 0
    assert (project.root / "a.yaml").read_text() == text
