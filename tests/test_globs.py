"""The quick test before pathspec never changes its answer."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreflight.source.globs import Globs

PIECES = ["a", "b", "ab", ".y", "*", "**", "?", "/", "/", "[ab]", "[!a]", "[", "]", "!", "\\", " "]
PATTERN = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
NAME = st.sampled_from(["a", "b", "ab", "ba", "a.y", ".y", "a b", "!a", "[a", "a]"])


@pytest.mark.filterwarnings("ignore:Possible nested set")
@settings(max_examples=max(1000, settings().max_examples))
@given(
    st.lists(PATTERN, min_size=1, max_size=2), st.lists(NAME, min_size=1, max_size=3), st.booleans()
)
def test_agrees_with_pathspec(patterns, names, is_folder):
    globs, relative = Globs("top", patterns), os.sep.join(names) + os.sep * is_folder
    assert globs.verdict(os.path.join("top", relative)) == globs._spec.check_file(relative).include
