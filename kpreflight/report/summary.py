"""The sentences that end a report."""

from __future__ import annotations

from kpreflight.engine.results import Gap, Report
from kpreflight.wording import counted, listed

_NOUNS = {"error": "error", "warning": "warning", "info": "note"}


def not_checked(gap: Gap) -> str:
    sentence = f"Not checked: {gap.reason} ({listed(gap.items, most=3)})"
    return f"{sentence}; {gap.help}" if gap.help else sentence


def verdict(report: Report) -> str:
    found = ", ".join(counted(n, _NOUNS[level]) for level, n in report.counts.items() if n)
    baselined = report.baseline.hidden if report.baseline else 0
    hidden = {"suppressed": report.suppressed, "in the baseline": baselined}
    aside = ", ".join(f"{count} {where}" for where, count in hidden.items() if count)
    found = found or ("No new findings" if baselined else "No findings")
    scope = f"{counted(report.resources, 'object')} from {counted(report.files, 'file')}"
    return f"{found} in {scope} ({aside})." if aside else f"{found} in {scope}."


def next_steps(report: Report) -> list[str]:
    steps = []
    fixes = [finding.fix.is_safe for finding in report.findings if finding.fix]
    options = {"--fix": fixes.count(True), "--fix --unsafe-fixes": fixes.count(False)}
    if fixes:
        ways = (f"{count} with {flags}" for flags, count in options.items() if count)
        steps.append(f"Fixable: {', '.join(ways)}.")
    if report.baseline and report.baseline.stale:
        gone = counted(report.baseline.stale, "finding")
        steps.append(f"Gone since the baseline: {gone}; --prune-baseline updates it.")
    # A team's own rules have no page.
    if rules := {each.rule for each in report.findings if not each.rule.startswith("custom/")}:
        steps.append(f"Details: kpreflight explain {rules.pop() if len(rules) == 1 else 'RULE'}")
    return steps
