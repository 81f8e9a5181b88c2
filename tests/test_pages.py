"""Runs the examples on the rule pages."""

import pytest

from kpreflight.config.load import load_settings
from kpreflight.engine.fixing import fix
from kpreflight.rules.pages import page, rule_ids
from kpreflight.rules.registry import DECLARED, Rulebook
from kpreflight.rules.selection import Selection
from kpreflight.source.files import Files
from support.pages import MARKER, examples

# A page cannot show these; the tests of reading, the engine and the units cover them.
WITHOUT_EXAMPLES = {"input/unreadable", "input/internal-error", "input/missing-renderer"}


def cases(*labels):
    return [
        pytest.param(id, index, id=f"{id}-{index}")
        for id in rule_ids()
        for index, example in enumerate(examples(page(id)))
        if example.label in labels
    ]


@pytest.mark.parametrize(("id", "index"), cases("bad", "good"))
def test_rule_fires_on_exactly_the_marked_lines(project, id, index):
    example = examples(page(id))[index]
    project.write({name: MARKER.sub("", text).encode() for name, text in example.files.items()})
    marked = {
        (name, number)
        for name, text in example.files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if MARKER.search(line)
    }
    findings = project.findings("--select", id, *example.options)
    assert {(finding["path"], finding["line"]) for finding in findings} == marked
    assert bool(marked) == (example.label == "bad")
    assert all(finding["severity"] in page(id).markdown.split("\n\n")[2] for finding in findings)


@pytest.mark.parametrize(("id", "index"), cases("fixed"))
def test_fix_gives_the_fixed_example(project, id, index):
    bad, fixed = examples(page(id))[index - 1 : index + 1]
    project.write({name: MARKER.sub("", text).encode() for name, text in bad.files.items()})
    result = fix(["."], load_settings(select=[id]), Files(), unsafe=True)
    assert result.report.findings == []
    changed = {str(project.root / name): text for name, text in fixed.files.items()}
    assert result.changes
    assert {
        path: change.after for path, change in result.changes.items()
    }.items() <= changed.items()


@pytest.mark.parametrize("id", rule_ids())
def test_page_has_its_parts(id):
    rule = page(id)
    assert rule.markdown.startswith(f"# {id}\n")
    assert rule.summary.endswith(".")
    assert rule.severity in ("error", "warning", "info")
    assert rule.section("Why it matters")
    assert id in WITHOUT_EXAMPLES or "bad" in [example.label for example in examples(page(id))]


def test_every_declared_rule_has_a_page():
    Rulebook(Selection(load_settings(isolated=True, select=["all"]))).load_all()
    rules = [rule for (stage, _), found in DECLARED.items() if stage != "summary" for rule in found]
    assert {id for rule in rules for id in (rule.id, *rule.also)} <= set(rule_ids())
