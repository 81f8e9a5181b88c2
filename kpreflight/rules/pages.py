"""The pages in `rules/`: each rule's documentation, hover text and test at once."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import NamedTuple

from kpreflight.errors import UsageError
from kpreflight.rules.selection import FAMILIES, GROUPS
from kpreflight.shipped import shipped_path
from kpreflight.wording import closest


class Page(NamedTuple):
    id: str
    summary: str
    severity: str  # The usual one.
    markdown: str

    @property
    def readable(self) -> str:
        """The page for a reader, without the marks that its tests go by."""
        text = re.sub(r"(?m)^```yaml (bad|good|fixed)(.*)$", _caption, self.markdown)
        return re.sub(r"(?m)# finding$", "# <- reported here", text)

    def section(self, heading: str) -> str:
        match = re.search(rf"(?ms)^## {re.escape(heading)}\n(.*?)(?=^## |\Z)", self.markdown)
        return match[1].strip() if match else ""


def _caption(fence: re.Match[str]) -> str:
    caption = {"bad": "Reported", "good": "Accepted", "fixed": "After the fix"}[fence[1]]
    flags = f" with {fence[2].strip()}" if fence[2].strip() else ""
    return f"```yaml\n# {caption}{flags}:"


@cache
def rule_ids() -> tuple[str, ...]:
    folders = [family for family in FAMILIES if os.path.isdir(shipped_path("rules", family))]
    return tuple(
        f"{family}/{name.removesuffix('.md')}"
        for family in folders
        for name in sorted(os.listdir(shipped_path("rules", family)))
        if name.endswith(".md")
    )


def page_path(id: str) -> str:
    return shipped_path("rules", *f"{id}.md".split("/"))


@cache
def page(id: str) -> Page:
    if id not in rule_ids():
        raise _unknown_rule(id)
    with open(page_path(id), encoding="utf-8") as file:
        markdown = file.read()
    _title, summary, severity = markdown.split("\n\n")[:3]
    return Page(id, " ".join(summary.split()), severity.split()[1].rstrip(".,;"), markdown)


def require_known(name: str) -> None:
    """Refuse what is no rule, family or group. A team's own rules have no page."""
    if not (name in FAMILIES or name in GROUPS or name.startswith("custom/") or name in rule_ids()):
        raise _unknown_rule(name)


def _unknown_rule(name: str) -> UsageError:
    by_short_name = {id.partition("/")[2]: id for id in rule_ids()}
    meant = by_short_name.get(name) or closest(name, (*rule_ids(), *FAMILIES))
    hint = f"did you mean '{meant}'?" if meant else "`kpreflight rules` lists them"
    return UsageError(f"unknown rule '{name}'; {hint}")
