"""No input crashes the reader, a rule, the locator, the fixer or a report."""

import copy
import json
from functools import cache
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import kpreflight
from kpreflight.kube.cron import schedule
from kpreflight.kube.quantity import parse_quantity
from kpreflight.report.formats import FORMATS, render
from kpreflight.rules.pages import page, rule_ids
from kpreflight.source.documents import read_all
from support.pages import examples

SEEDS = Path(__file__).parent / "seeds"
ODD = st.sampled_from(
    [
        *(None, True, False, 0, -1, 1.5, 2**31, 2**63, "", " ", "a", "0", "-", "%", "50%", "a/b/c"),
        *("é\u2028", "\ud800", "${X}", "{{x}}", "$(X)", "*", "a" * 300, [], {}, [None], [[]], [{}]),
        *([1], ["a"], {"a": None}, {"a": {}}, {"name": 1}, {"name": []}, [{"name": {}}], {"": ""}),
    ]
)
PUNCTUATION = st.sampled_from(
    [*":-#&*!|>'\"%[]{},?\\\n\t\r ", "---", "...", "<<", "\u2028", "\x85"]
)
quick = settings(
    max_examples=max(400, settings().max_examples), suppress_health_check=list(HealthCheck)
)


@cache
def texts():
    """Every example on the rule pages, so that each rule's own code is reached."""
    from_pages = [
        "\n---\n".join(text for name, text in example.files.items() if name.endswith(".yaml"))
        for id in rule_ids()
        for example in examples(page(id))
        if example.label != "fixed"
    ]
    seeds = [text for path in sorted(SEEDS.iterdir()) for text in path.read_text().split("\n---\n")]
    return [text for text in (*from_pages, *seeds) if read_all(text)]


def slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


def assert_sound(text):
    report = kpreflight.check(text=text, isolated=True, cache=False, select=["all"])
    assert [f.message for f in report.findings if f.rule == "input/internal-error"] == []
    for finding in report.findings:
        assert (1, 1) <= finding.place[1:3] <= finding.place[3:5]
    for name in FORMATS:
        assert render(name, report)


@quick
@given(st.data())
def test_mistyped_objects(data):
    objects = read_all(data.draw(st.sampled_from(texts())))
    for _ in range(data.draw(st.integers(1, 3))):
        places = slots(objects)
        holder, key = places[data.draw(st.integers(0, len(places) - 1))]
        holder[key] = copy.deepcopy(data.draw(ODD))
    assert_sound("\n---\n".join(json.dumps(each, indent=1) for each in objects))


@quick
@given(st.data())
def test_damaged_text(data):
    text = data.draw(st.sampled_from(texts()))
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(PUNCTUATION) + text[at + data.draw(st.integers(0, 3)) :]
    assert_sound(text)


@given(st.text("0123456789+-.eEKMGimk ", max_size=12))
def test_quantities_keep_their_sign(text):
    value = parse_quantity(text)
    assert not value or (value < 0) == text.strip().startswith("-")


@given(st.text("0123456789*/,-?@= TZevryMON", max_size=24))
def test_schedules_are_judged_or_explained(text):
    problem = schedule(text)
    assert problem or text.startswith(("@", "TZ=")) or len(text.split()) == 5
