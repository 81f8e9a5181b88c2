"""Whatever is read or located line by line comes out exactly as through libyaml's events."""

import marshal
import random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bench.trees import App, dump
from kpreflight.source.builder import build
from kpreflight.source.flow import packed_flow
from kpreflight.source.layout import Layout
from kpreflight.source.problems import MAX_DEPTH
from kpreflight.source.shortcut import read_quickly
from kpreflight.source.spans import parse_spans

TRICKY = """a b c y N on No ~ null true False 0 1 80 -1 +1 010 089 0o7 0X1 0b1 1_0 1e3 1E3
1.0 1.5 .5 5. -.5 .inf -.Inf .NaN 1:30 2001-01-01 1.2.3 = << a:b "a" 'b' "a:" "#" "\\/" "\\x3a"
é &x *x !t !!str ? # #: {} [] 99999999999999999999 -_1 1__ 0_ ._1 -e1 "" | >- %a @a -a --a=b
- " ' a" "a , a,b [ ] --- ... :a a: ?a 'a''b' \\""".split()
TRICKY += ['"a #b"', '"a: b"', " ", "k" * 1100, *"\t\r\x07\x85\xa0\u2028\ufeff\ud83d"]
WORD = st.sampled_from(TRICKY) | st.text("01789_.:-+eExoyn", min_size=1, max_size=5)
COMMON = ("{}: {}", "{}:", "- {}", "- {}: {}")
RARE = (
    *("{} : {}", "{}: [{}, {}]", "{}: {{{}: {}}}", "{}: {{{}, {}}}", "{}: [{},{}]", "{}: {} # {}"),
    *("{}: {} {}", "# {}: {}", "{}", "", '{}: {{"k":{}}}', '{}: "{}', '{}"', "{}: [{}", "{}]"),
    *("{}: |", "{}: |-", "{}: |+", "{}: >", "- |", "-", "- - {}", "- {}:", "-   {}: {}", "? {}"),
)


@st.composite
def documents(draw):
    """Mostly well-indented lines, so that many are accepted."""
    lines, indent = [], 0
    for _ in range(draw(st.integers(1, 6))):
        form = draw(st.sampled_from(COMMON * 6 + RARE))
        words = [
            draw(WORD if draw(st.integers(0, 7)) == 7 else st.sampled_from("abcdefgh"))
            for _ in range(3)
        ]
        lines.append(" " * indent + form.format(*words))
        opens = form.endswith((":", "|", "-", "+", ">"))
        steps = (2, 2, 2, 0, 1) if opens else (0, 0, 0, 0, -2, 2, -1)
        indent = max(indent + draw(st.sampled_from(steps)), 0)
    return draw(st.sampled_from(["\n", "\r\n"])).join([*lines, ""])


def paths_in(value, path=()):
    """With absent fields below each."""
    yield from (path, (*path, "absent"), (*path, 9))
    children = value.items() if type(value) is dict else ()
    for step, child in enumerate(value) if type(value) is list else children:
        yield from paths_in(child, (*path, step))


def assert_agrees(text):
    """Returns the share of the places that the lines alone showed."""
    value, problems = read_quickly(text), []
    assert (repr(value), problems) == (repr(build(text, problems)), [])
    layout, spans = Layout(text), parse_spans(text)
    asked = [(path, on_key) for path in paths_in(value) for on_key in (False, True)]
    shown = {each: place for each in asked if (place := layout.marked(*each))}
    assert shown == {each: spans.marked(*each) for each in shown}
    return len(shown) / len(asked)


@settings(max_examples=max(1500, settings().max_examples))
@given(documents())
@example("a: 1\na: 2\n")
@example("a:\n  ~\n")
@example("a: |\n  # b: c\na: 2\n")
@example("{a: [\n...\n]}\n")
@example("a: null\n  b: c\n")
def test_agrees_with_the_exact_reader(text):
    if read_quickly(text):
        assert_agrees(text)


FLOW = st.recursive(
    st.sampled_from("abcdefgh") | WORD,
    lambda inner: st.builds(
        lambda form, parts: form.format(*parts),
        st.sampled_from(
            (
                *("[{}, {}]", "[{},]", "{{a: {}, b: {}}}", "{{{}: {}}}", "{{a:\n  {},\n }}"),
                *("[{}\n  {}]", "[{}: {}]", "{{{}:{}}}", "[{} {}]", "{{{}\n : {}}}", "[,{}]"),
            )
        ),
        st.tuples(inner, inner),
    ),
    max_leaves=5,
)


@settings(max_examples=max(500, settings().max_examples))
@given(FLOW, st.sampled_from(["a: {}\n", "- {}\n", "{{a: {}}}\n"]))
def test_flow_agrees_with_the_exact_reader(flow, form):
    if read_quickly(text := form.format(flow)):
        assert_agrees(text)


def test_ordinary_flow_needs_no_libyaml():
    text = "{a: [b c, 'd, e', http://f:80/g],\n h: {i: 1, j: on,},\n}"
    assert marshal.loads(packed_flow(text)) == {
        "a": ["b c", "d, e", "http://f:80/g"],
        "h": {"i": 1, "j": True},
    }


@pytest.mark.parametrize(
    "text",
    [
        "a: one\n  two\nb:\n  three\n  four\n",
        "a: |\n  one\n\n    # two: 2\n\nb: |-\n  three\nc: >+\n  four\n\n",
        "a: 'one\n\n  two'\nb: [c,\n  {d: e}]\n",
        "a:\n- b: [c, 'd']  # e\n  f: {g: 1}\n-\n  - h\n- \"i: j\"\n",
    ],
)
def test_takes_values_of_several_lines(text):
    assert_agrees(text)


def test_takes_ordinary_manifests():
    chance = random.Random(0)
    for number in range(5):
        for each in App(number, chance).objects():
            assert assert_agrees(dump([each])) > 0.9


def test_equal_lines_give_values_of_their_own():
    text = "a: [b]\nc: {d: [e]}\n"
    first = read_quickly(text)
    first["a"].clear()
    first["c"]["d"].clear()
    assert read_quickly(text) == {"a": ["b"], "c": {"d": ["e"]}}


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 100_000 + "\n",
        "- " * 100_000 + "a\n",
        "a: &a [x]\nb: [*a, *a]\n",
        "a: [&a [x], *a]\n",
        "".join(" " * depth + "a:\n" for depth in range(MAX_DEPTH + 1)),
        "".join(f"{' ' * column}a:\n{' ' * column}-\n" for column in range(MAX_DEPTH // 2 + 1)),
        "a: " + "b" * 20_000 + "\n" + "# c\n" * 10,
    ],
    ids=range(7),
)
def test_leaves_the_limits_to_the_exact_reader(text):
    assert read_quickly(text) is None
