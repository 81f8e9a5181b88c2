"""What a unit's objects are made from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kpreflight.findings import ERROR, WARNING, Finding, NotChecked, Outcome, Severity
from kpreflight.kube.unit import UnitKind
from kpreflight.source.documents import cut
from kpreflight.source.texts import Excerpt
from kpreflight.units.sandbox import Output
from kpreflight.units.stream import Stream

BUILD_FAILED = "input/build-failed"
MISSING_RENDERER = "input/missing-renderer"
_INSTALLATION = {
    "kustomize": "https://kubectl.docs.kubernetes.io/installation/kustomize/ (kubectl serves too)",
    "helm": "https://helm.sh/docs/intro/install/",
}
_LONGEST_REASON = 300


class Rendered(NamedTuple):
    streams: Sequence[Stream] = ()
    outcomes: Sequence[Outcome] = ()
    complete: bool = False
    missing_charts: tuple[str, ...] = ()
    parts: Sequence[Source] = ()  # What can be rendered alone, when the whole cannot.


class Source:
    """Cheap to make: nothing is run or fetched before `render`."""

    def __init__(self, kind: UnitKind, root: str, chart: str | None = None) -> None:
        self.kind, self.root, self.chart = kind, root, chart
        self.cluster = root  # For when nothing deploys it.
        self.head = ""  # The file that stands for it. A source that reads this takes it in.
        self.is_requested = False  # The user asked for it, so it is rendered even then.
        self.is_partial = False  # It is only a part of what is applied.

    @property
    def inputs(self) -> frozenset[str]:
        """The local files that it is made from. They are judged through it, never alone."""
        return frozenset()

    def render(self) -> Rendered:
        """Runs in a thread."""
        raise NotImplementedError


class Opaque(Source):
    """Something is applied, and there is no telling what."""

    def __init__(self, root: str, *outcomes: Outcome, chart: str | None = None) -> None:
        super().__init__("helm" if chart else "plain", root, chart)
        self._outcomes = outcomes

    def render(self) -> Rendered:
        return Rendered(outcomes=self._outcomes)


class Approximation(Source):
    """What a plugin starts from. It does more, so a failure to build without it is no fault."""

    def __init__(self, source: Source, note: NotChecked) -> None:
        super().__init__(source.kind, source.root, source.chart)
        self._source, self._note = source, note

    @property
    def inputs(self) -> frozenset[str]:
        return self._source.inputs

    def render(self) -> Rendered:
        # Plain files are a plugin's templates.
        rendered = Rendered() if self.kind == "plain" else self._source.render()
        if not rendered.streams:
            return Rendered(outcomes=[self._note])
        return rendered._replace(complete=False)


class PlainFiles(Source):
    def __init__(self, root: str, paths: Sequence[str], notes: Sequence[NotChecked] = ()) -> None:
        super().__init__("plain", root)
        self._paths, self._notes = paths, notes

    @property
    def inputs(self) -> frozenset[str]:
        return frozenset(self._paths)

    def render(self) -> Rendered:
        return Rendered([Stream(path) for path in self._paths], self._notes, not self._notes)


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
