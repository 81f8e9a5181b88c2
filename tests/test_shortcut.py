"""Whatever the fast reader accepts, it reads exactly as the exact reader does."""

import random

from hypothesis import example, given, settings
from hypothesis import strategies as st

from bench.trees import App, dump
from kpreflight.source.builder import build
from kpreflight.source.shortcut import read_quickly

TRICKY = """a b c y N on No ~ null true False 0 1 80 -1 +1 010 089 0o7 0X1 0b1 1_0 1e3 1E3
1.0 1.5 .5 5. -.5 .inf -.Inf .NaN 1:30 2001-01-01 1.2.3 = << a:b "a" 'b' "a:" "#" "\\/" "\\x3a"
é &x *x !t !!str ? # #: {} [] 99999999999999999999 -_1 1__ 0_ ._1 -e1 "" | >- %a @a -a --a=b
""".split()
WORD = st.sampled_from(TRICKY) | st.text("01789_.:-+eExoyn", min_size=1, max_size=5)
FORMS = (
    *("{}: {}", "{} : {}", "{}:", "- {}", "- {}: {}", "{}: [{}, {}]", "{}: {{{}: {}}}"),
    *("{}: {{{}, {}}}", "{}: [{},{}]", "{}: {} # {}", "{}: {} {}"),
    *("# {}: {}", "{}", "{}: |", '{}: {{"k":{}}}'),
)
LINE = st.builds(
    lambda indent, form, words: indent + form.format(*words),
    st.sampled_from(["", "", "", "  "]),
    st.sampled_from(FORMS),
    st.lists(st.sampled_from("abc") | WORD, min_size=3, max_size=3),
)


@settings(max_examples=max(1500, settings().max_examples))
@given(st.lists(LINE, min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]))
@example(["a: 1", "a: 2"], "\n")
@example(["a: {b}", "a: 2"], "\n")
@example(["a: |", "  # b: c", "a: 2"], "\n")
def test_agrees_with_the_exact_reader(lines, newline):
    text = newline.join([*lines, ""])
    if value := read_quickly(text):
        problems = []
        assert (repr(value), problems) == (repr(build(text, problems)), [])


def test_takes_ordinary_manifests():
    chance = random.Random(0)
    texts = [dump([each]) for number in range(20) for each in App(number, chance).objects()]
    assert sum(read_quickly(text) is not None for text in texts) > 0.9 * len(texts)


def test_declines_what_could_exhaust_it():
    assert read_quickly("a: " + "[" * 100_000 + "\n") is None
    assert read_quickly("- " * 100_000 + "a\n") is None
    assert read_quickly("a: &a [x]\nb: [*a, *a]\n") is None
