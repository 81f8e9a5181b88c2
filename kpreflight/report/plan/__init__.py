"""The views of `kpreflight plan`. Each module has `render(plan, report, colour)`."""

from __future__ import annotations

from collections import defaultdict

from kpreflight.engine.results import Diagnostic, Report
from kpreflight.order.install import Install
from kpreflight.order.plan import Plan

ASSUMPTION = "Assumes that Argo CD has a health check for Applications; argocd-cm is not in sight."


def findings_by_install(plan: Plan, report: Report) -> dict[Install | None, list[Diagnostic]]:
    """Under None are those about no object, such as a syntax error."""
    placed: dict[Install | None, list[Diagnostic]] = defaultdict(list)
    for finding in report.findings:
        placed[plan.install_of(finding.origin.resource) if finding.origin else None].append(finding)
    return placed
