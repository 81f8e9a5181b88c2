"""What is reported about a source that cannot be rendered."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Finding, NotChecked, Outcome, Severity
from kpreflight.source.documents import cut
from kpreflight.source.texts import Excerpt
from kpreflight.units.sandbox import Output

BUILD_FAILED = "input/build-failed"
MISSING_RENDERER = "input/missing-renderer"
_INSTALLATION = {
    "kustomize": "https://kubectl.docs.kubernetes.io/installation/kustomize/ (kubectl serves too)",
    "helm": "https://helm.sh/docs/intro/install/",
}
_LONGEST_REASON = 300


def build_failure(
    where: Excerpt, message: str, help: str | None = None, severity: Severity = ERROR
) -> Finding:
    message = " ".join(message.split())
    if len(message) > _LONGEST_REASON:
        message = message[:_LONGEST_REASON] + "..."
    return Finding(where, message, help=help, rule=BUILD_FAILED, severity=severity)


def unbuilt(root: str) -> NotChecked:
    return NotChecked("that failed to build", root, "unit")


def without_verdict(program: str, output: Output, where: Excerpt, root: str) -> list[Outcome]:
    message = f"{program} gave no result: {output.error}"
    return [build_failure(where, message, severity=WARNING), unbuilt(root)]


def missing_renderer(program: str, where: Excerpt, root: str) -> list[Outcome]:
    finding = Finding(
        where,
        f"{program} is not installed, so nothing that needs it is checked",
        help=f"put it on PATH: {_INSTALLATION[program]}",
        rule=MISSING_RENDERER,
        severity=WARNING,
    )
    return [finding, NotChecked(f"for want of {program}", root, "unit")]


def syntax_faults(path: str, text: str) -> Iterator[Finding]:
    for document in cut(text):
        if document.read() is None:
            for problem in document.problems:
                where = Excerpt(path, document.start + problem.start, document.start + problem.end)
                yield build_failure(where, problem.message, problem.help)


def with_each_renderer_once(outcomes: list[Outcome]) -> Iterator[Outcome]:
    """One warning for each missing program is enough."""
    seen: set[str] = set()
    for outcome in outcomes:
        if isinstance(outcome, Finding) and outcome.rule == MISSING_RENDERER:
            if outcome.message in seen:
                continue
            seen.add(outcome.message)
        yield outcome
