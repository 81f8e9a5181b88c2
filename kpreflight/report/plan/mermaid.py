"""The plan as a Mermaid flowchart, which GitHub and GitLab draw in a pull request.

A solid arrow waits for what it comes from; a dotted one only follows it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.findings import SEVERITIES
from kpreflight.order.plan import Plan, Planned, PlannedStep, flattened
from kpreflight.report.plan import ASSUMPTION, findings_by_install
from kpreflight.wording import counted, listed

# Mermaid refuses a diagram with more than 500 edges or 50,000 characters.
_MOST_BOXES, _MOST_EDGES = 200, 400
_MOST_LONE_BOXES = 6
_STYLES = {
    "error": "fill:#ffdce0,stroke:#cf222e,color:#1f2328",
    "warning": "fill:#fff1c2,stroke:#9a6700,color:#1f2328",
    "info": "fill:#ddf4ff,stroke:#0969da,color:#1f2328",
}


def render(plan: Plan, report: Report, colour: bool) -> str:
    return "\n".join(_Diagram(plan, report).lines()) + "\n"


class _Diagram:
    def __init__(self, plan: Plan, report: Report) -> None:
        self._plan = plan
        self._findings = findings_by_install(plan, report)
        everything = list(flattened(plan.roots))
        self._linked = {
            install for each in everything if each.after for install in (each.install, *each.after)
        }
        self._drawn: dict[int, Planned] = {}
        self._edges: list[str] = []

    def lines(self) -> Iterator[str]:
        yield '%%{init: {"flowchart": {"wrappingWidth": 320, "nodeSpacing": 35}}}%%'
        yield "flowchart LR"
        yield from (f"  {line}" for line in self._group("top", self._plan.roots))
        for planned in self._drawn.values():
            for target in (self._plan.ids[install] for install in planned.after):
                if target in self._drawn:
                    self._edges.append(f"i{target} --> i{planned.id}")
        yield from (f"  {edge}" for edge in self._edges[:_MOST_EDGES])
        notes = [ASSUMPTION] if self._plan.assumes_health_check else []
        if left_out := len(self._edges[_MOST_EDGES:]):
            notes.append(f"{counted(left_out, 'arrow')} left out")
        if notes:
            yield f"  note>{_label(*notes)}]"
        yield from (f"  classDef {name} {style}" for name, style in _STYLES.items())

    def _group(self, key: str, installs: Sequence[Planned]) -> Iterator[str]:
        """Installs that start together. Many with nothing to show share one box."""
        plain = {each.id for each in installs if not self._stands_out(each)}
        if len(plain) <= _MOST_LONE_BOXES:
            plain = set()
        folded = []
        for planned in installs:
            if planned.id in plain or len(self._drawn) >= _MOST_BOXES:
                folded.append(planned)
            else:
                yield from self._install(planned)
        if folded:
            names = listed((_short_name(each) for each in folded), most=8)
            yield f"{key}rest[{_label(f'{len(folded)} others', names)}]"

    def _stands_out(self, planned: Planned) -> bool:
        is_marked = planned.install in self._linked or bool(self._findings[planned.install])
        return (
            is_marked or len(planned.children) > 1 or any(map(self._stands_out, planned.children))
        )

    def _install(self, planned: Planned) -> Iterator[str]:
        self._drawn[planned.id] = planned
        key, name = f"i{planned.id}", repr(planned.install)
        found = self._findings[planned.install]
        has_waves = planned.install.tool != "Flux" and len(planned.steps) > 1
        opens = len(planned.children) > 1 or any(map(self._stands_out, planned.children))
        if not (opens or (has_waves and len(self._plan.ids) == 1)):
            yield _box(key, [_short_name(planned)], found)
            return
        yield f"subgraph {key}[{_label(name)}]"
        yield "  direction LR"
        for number, step in enumerate(planned.steps):
            own = set(step.objects)
            within = [f for f in found if f.origin and f.origin.resource in own]
            yield from (
                f"  {line}" for line in self._step(f"{key}s{number}", step, within, has_waves)
            )
        yield "end"
        for (number, step), _ in pairwise(enumerate(planned.steps)) if has_waves else ():
            arrow = "-->" if step.awaited else "-.->"
            self._edges.append(f"{key}s{number} {arrow} {key}s{number + 1}")

    def _step(
        self, key: str, step: PlannedStep, found: list[Diagnostic], is_titled: bool
    ) -> Iterator[str]:
        anchors = {child.install.anchor for child in step.starts}
        others = [repr(resource) for resource in step.objects if resource not in anchors]
        if not step.starts:
            if is_titled or found:
                yield _box(key, [step.title, listed(others, most=3)], found)
            return
        lines = list(self._group(key, step.starts))
        if found or (others and is_titled):
            lines.append(_box(f"{key}own", [listed(others, most=3) or step.title], found))
        if is_titled:
            inner = (f"  {line}" for line in ("direction LR", *lines))
            lines = [f"subgraph {key}[{_label(step.title)}]", *inner, "end"]
        yield from lines


def _box(key: str, lines: list[str], found: Sequence[Diagnostic]) -> str:
    marks = dict.fromkeys(f"{finding.severity} {finding.rule}" for finding in found)
    worst = min((finding.severity for finding in found), key=SEVERITIES.index, default=None)
    return f"{key}[{_label(*lines, *marks)}]" + (f":::{worst}" if worst else "")


def _short_name(planned: Planned) -> str:
    install = planned.install
    return install.deployer.name if install.deployer else install.source


def _label(*lines: str) -> str:
    """Anything that could be markup becomes a character reference."""
    escaped = (re.sub(r"[^a-zA-Z0-9 /.,-]", lambda m: f"#{ord(m[0])};", line) for line in lines)
    return '"' + "<br>".join(filter(None, escaped)) + '"'
