"""Writes docs/rules.md from the pages in rules/: `python docs/rule_index.py`."""

from itertools import groupby
from pathlib import Path

from kpreflight.rules.pages import page, rule_ids
from kpreflight.rules.selection import names_of

INDEX = Path(__file__).with_name("rules.md")
HEAD = """\
<!-- Written by `python docs/rule_index.py`. Edit the pages in rules/ instead. -->
# Rules

`kpreflight explain RULE` shows the same pages. An `error` fails, unless something outside the
inputs steps in. A `warning` may fail, or runs and defeats its purpose. An `info` never fails a run.
The tables give the usual severity. Rules marked "off" run only when
[selected](configuration.md#choosing-rules).
"""


def index():
    lines = [HEAD]
    for family, ids in groupby(rule_ids(), lambda id: id.partition("/")[0]):
        lines += [f"## {family}", "", "| Rule | Severity | Reports |", "|---|---|---|"]
        for rule in map(page, ids):
            severity = rule.severity + ("" if "default" in names_of(rule.id) else ", off")
            summary = rule.summary.replace("|", "\\|")
            lines.append(f"| [{rule.id}](../rules/{rule.id}.md) | {severity} | {summary} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    INDEX.write_text(index(), encoding="utf-8", newline="\n")
