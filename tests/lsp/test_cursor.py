from hypothesis import given, settings
from hypothesis import strategies as st

from kpreflight.lsp.cursor import typed_at, written_at
from kpreflight.source.texts import Text
from support.shop import WEB


@settings(max_examples=300)
@given(st.data())
def test_any_half_typed_text_has_a_cursor_or_none(data):
    noise = st.text(" -:\n\r\t[]{}'\"#&*|>?,a😀", max_size=6)
    first, last = sorted(data.draw(st.integers(0, len(WEB))) for _ in range(2))
    text = Text("", WEB[:first] + data.draw(noise) + WEB[last:])
    offset = data.draw(st.integers(0, len(text.content)))
    for cursor in filter(None, (typed_at(text, offset), written_at(text, offset))):
        assert cursor.start <= offset <= cursor.end
        assert cursor.path
