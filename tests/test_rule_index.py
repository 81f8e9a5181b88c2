import runpy

from support.command import ROOT


def test_index_is_current():
    script = runpy.run_path(str(ROOT / "docs/rule_index.py"))
    written = script["INDEX"].read_text(encoding="utf-8")
    assert written == script["index"](), "run `python docs/rule_index.py`"
