"""The plan as JSON, version 1. `schemas/plan.schema.json` describes it."""

from __future__ import annotations

from typing import Any

from kpreflight.engine.results import Report
from kpreflight.order.install import shown_source
from kpreflight.order.plan import Plan, Planned, PlannedStep, flattened
from kpreflight.report.json_report import dumps, finding_as_json
from kpreflight.report.plan import findings_by_install


def render(plan: Plan, report: Report, colour: bool) -> str:
    findings = [
        {**finding_as_json(finding), "install": install and plan.ids[install]}
        for install, placed in findings_by_install(plan, report).items()
        for finding in placed
    ]
    document = {
        "version": 1,
        "assumes_application_health_check": plan.assumes_health_check,
        "installs": [_install(planned, plan) for planned in flattened(plan.roots)],
        "findings": findings,
    }
    return dumps(document)


def _install(planned: Planned, plan: Plan) -> dict[str, Any]:
    install = planned.install
    return {
        "id": planned.id,
        "name": repr(install),
        "namespace": install.deployer and install.deployer.namespace,
        "tool": install.tool,
        "sources": [shown_source(unit) for unit in install.units],
        "parent": install.parent and plan.ids[install.parent],
        "awaited": planned.is_awaited,
        "after": [plan.ids[target] for target in planned.after],
        "manual": install.is_manual,
        "retries": install.retries,
        "steps": [_step(step) for step in planned.steps],
    }


def _step(step: PlannedStep) -> dict[str, Any]:
    awaited = set(step.awaited)
    return {
        "title": step.title,
        "complete": not step.is_unseen,
        "objects": [
            {"kind": r.kind, "name": r.name, "namespace": r.namespace, "awaited": r in awaited}
            for r in step.objects
        ],
        "starts": [child.id for child in step.starts],
    }
