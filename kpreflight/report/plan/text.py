"""The plan as an indented list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.kube.resource import Resource
from kpreflight.order.install import shown_source
from kpreflight.order.plan import Plan, Planned, PlannedStep
from kpreflight.report.concise import headline, summary
from kpreflight.report.plan import ASSUMPTION, findings_by_install
from kpreflight.report.terminal import paint, printable
from kpreflight.wording import listed

_INDENT = "    "


def render(plan: Plan, report: Report, colour: bool) -> str:
    placed = findings_by_install(plan, report)

    def install(planned: Planned, indent: str) -> Iterator[str]:
        name = paint(printable(repr(planned.install)), "bold", colour)
        yield f"{indent}{name}  {paint(printable(_about(planned)), 'faint', colour)}"
        indent += "  "
        if planned.after:
            yield indent + printable(f"after {listed(map(repr, planned.after))}")
        by_object: dict[Resource | None, list[Diagnostic]] = {}
        for finding in placed[planned.install]:
            by_object.setdefault(finding.origin and finding.origin.resource, []).append(finding)
        for number, step in enumerate(planned.steps, 1):
            if step.objects:
                title = f"{number}. {step.title}:" if planned.steps[1:] else "applies"
                yield indent + printable(f"{title} {_contents(step)}")
            for resource in step.objects:
                yield from findings(by_object.pop(resource, ()), indent + "   ")
            for child in step.starts:
                yield from install(child, indent + "   ")
        for rest in by_object.values():
            yield from findings(rest, indent)

    def findings(found: Sequence[Diagnostic], indent: str) -> Iterator[str]:
        for finding in found:
            yield indent + headline(finding, colour)
            if finding.help:
                yield f"{indent}{_INDENT}help: {printable(finding.help)}"

    lines = [line for root in plan.roots for line in (*install(root, ""), "")]
    lines += findings(placed[None], "")
    lines += [ASSUMPTION] if plan.assumes_health_check else []
    return "\n".join([*lines, *summary(report, colour), ""])


def _about(planned: Planned) -> str:
    install = planned.install
    notes = [install.tool if install.deployer else f"in {install.tool}'s order"]
    if install.deployer:
        notes += dict.fromkeys(map(shown_source, install.units))
    if any(step.is_unseen for step in planned.steps):
        notes.append("rendered in part" if install.spots else "not rendered")
    if install.is_manual:
        notes.append("started by hand")
    return ", ".join(notes)


def _contents(step: PlannedStep) -> str:
    if not step.awaited:
        return _tally(step.objects)
    waits = "all" if len(step.awaited) == len(step.objects) > 1 else _tally(step.awaited)
    return f"{_tally(step.objects)}; waits for {'it' if len(step.objects) == 1 else waits}"


def _tally(resources: Sequence[Resource]) -> str:
    if len(resources) <= 2:
        return listed(map(repr, resources))
    kinds = Counter(resource.kind for resource in resources).most_common()
    return listed((kind if count == 1 else f"{count} {kind}" for kind, count in kinds), most=5)
