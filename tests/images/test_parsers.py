"""References and Dockerfiles."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreflight.images.dockerfile import last_stage
from kpreflight.images.facts import ImageFacts
from kpreflight.images.reference import InvalidReferenceError, parse_reference, reference_or_none

DIGEST = f"sha256:{'a' * 64}"


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("index.docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("team/app", "docker.io/team/app:latest"),
        ("localhost/app", "localhost/app:latest"),
        ("Host/app", "Host/app:latest"),
        ("example.com:5000", "docker.io/library/example.com:5000"),
        ("[::1]:5000/a--b/c__d.e:_V", "[::1]:5000/a--b/c__d.e:_V"),
        (f"app:1@{DIGEST}", f"docker.io/library/app@{DIGEST}"),
    ],
)
def test_references_are_completed(text, full):
    assert str(parse_reference(text)) == full


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("oci://example.com/a", "scheme"),
        ("example.com/App", "lower case"),
        ("example.com//a", "empty part"),
        ("example.com:http/a", "host name"),
        ("a:1:2", "more than one tag"),
        ("a-:1", "between"),
        ("a:", "empty"),
        ("a:1+2", r"'\+'"),
        ("a:.1", "start"),
        (f"a:{'1' * 129}", "128"),
        (f"example.com/{'a' * 256}", "255"),
        ("a@1.0", "digest"),
        (f"a@{DIGEST[:-1]}", "64"),
        ("a" * 64, "id"),
    ],
)
def test_an_invalid_reference_says_why(text, reason):
    with pytest.raises(InvalidReferenceError, match=reason):
        parse_reference(text)


LABEL = r"[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?"
HOST = rf"({LABEL}(\.{LABEL})*|\[[a-fA-F0-9:]+\])(:[0-9]+)?"
PART = r"[a-z0-9]+((\.|_|__|-+)[a-z0-9]+)*"
REST = rf"{PART}(/{PART})*(:[A-Za-z0-9_][A-Za-z0-9_.-]{{0,127}})?(@sha256:[0-9a-f]{{64}})?"
PIECES = ("a", "b0", "1", "Z", "localhost", "[::1]", f"@{DIGEST}", "é", "\n", *"//::..--__@+ ")


@settings(max_examples=max(600, settings.default.max_examples))
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from("abc"), max_size=9).map("".join))
def test_references_follow_the_grammar(text):
    first, slash, _ = text.partition("/")
    has_host = slash and (first == "localhost" or re.search("[.:A-Z]", first))
    reference = reference_or_none(text)
    assert bool(reference) == bool(re.fullmatch(f"{HOST}/{REST}" if has_host else REST, text))
    if reference:
        assert str(parse_reference(str(reference))) == str(reference)


BASE = ImageFacts("", user="base", entrypoint=("/init",), command=("serve",))


@pytest.mark.parametrize(
    ("text", "user", "entrypoint", "command"),
    [
        ("FROM scratch", "", (), ()),
        ("FROM a:1", "base", ("/init",), ("serve",)),
        ('FROM a:1 AS build\nUSER 5\nFROM scratch\nCMD ["x"]', "", (), ("x",)),
        ("from --platform=x a:1 as Run\r\nuser 5\r\nFROM run\r\n", "5", ("/init",), ("serve",)),
        ('FROM a:1\nENTRYPOINT ["/x"]', "base", ("/x",), ()),
        ('FROM a:1\nCMD ["y"]\nENTRYPOINT ["/x"]', "base", ("/x",), ("y",)),
        ("FROM scratch\nENTRYPOINT ['/x']", "", ("/bin/sh", "-c", "['/x']"), ()),
        ('FROM scratch\nCMD ["a", \\\n# note\n\n "b"]', "", (), ("a", "b")),
        ("# escape=`\nFROM scratch\nWORKDIR c:\\\nUSER `\n5", "5", (), ()),
        ("FROM scratch\nRUN <<-'END' sh\nUSER 5\n\tEND\nCMD []", "", (), ()),
        ("FROM scratch\nRUN echo $((1<<a))\nUSER 5", "5", (), ()),
        ('ARG U=5\nFROM scratch\nARG U\nENV G 6\nUSER "${U}:$G"', "5:6", (), ()),
        ("ARG U=5\nFROM scratch\nUSER $U", None, (), ()),
        ("FROM a:1\nARG U\nUSER ${U:-7}", "7", ("/init",), ("serve",)),
        ("FROM a:1\nUSER $APP_UID", None, ("/init",), ("serve",)),
        ("ARG B=scratch\nFROM ${B}\nONBUILD USER 5", "", (), ()),
    ],
)
def test_the_last_stage_decides(text, user, entrypoint, command):
    stage = last_stage(text)
    facts = stage.facts("Dockerfile", BASE if stage.base else None)
    assert (facts.user, facts.entrypoint, facts.command) == (user, entrypoint, command)


WORDS = (
    *("FROM ", "USER ", "ARG ", "ENV ", "CMD ", "ENTRYPOINT ", "LABEL ", "SHELL ", "RUN ", " AS "),
    *("scratch", "a", "a=$a$a", "${a:-", "<<a", "# escape=`", "\\\n", *"\n\n\n\r\t \"'[]{}$=#`\\"),
)


@settings(max_examples=max(300, settings.default.max_examples))
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=25).map("".join))
def test_any_text_is_read_and_a_later_stage_still_decides(text):
    if stage := last_stage(text):
        assert "$" not in (stage.facts("Dockerfile", None).user or "")
    if "<<" not in text:
        assert last_stage(f"{text}\nRUN end\nFROM z:1\nUSER 5\n").user == "5"
