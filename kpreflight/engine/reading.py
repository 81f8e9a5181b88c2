"""The first phase: reads one stream and checks each of its objects alone."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from kpreflight.engine import recognise
from kpreflight.engine.objects import ObjectChecker
from kpreflight.findings import Outcome
from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document, cut
from kpreflight.source.files import decode, read_bytes
from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import Problem

_LARGE_LIST = 100_000
# Packing takes time and saves memory, so it starts once this much text has been read.
_MOST_UNPACKED = 32_000_000
_PROBLEMS = attrgetter("problems")


class Job(NamedTuple):
    """What a worker needs of a `Stream`."""

    path: str
    text: str | None
    variables: bool
    strict: bool
    is_render: bool = False
    digest: str = ""


class Result(NamedTuple):
    resources: list[Resource]
    outcomes: list[Outcome]
    problems: list[Problem]


class Checked(NamedTuple):
    """One document, with offsets from its own start."""

    resources: list[Resource]
    outcomes: list[Outcome]
    problems: list[Problem]
    is_manifest: bool
    lacks_identity: bool = False


class Reader:
    def __init__(self, objects: ObjectChecker) -> None:
        self._objects = objects
        self._characters = 0

    def read_all(self, jobs: Sequence[Job], largest: float = math.inf) -> list[Result | None]:
        """None for each text that is longer than `largest`."""
        results: list[Result | None] = [None] * len(jobs)
        cuts: list[tuple[int, Job, list[Document]]] = []
        for index, job in enumerate(jobs):
            text = text_of(job)
            if not isinstance(text, str):
                results[index] = text
            elif len(text) <= largest:
                cuts.append((index, job, pieces(text)))
        work = [(document, job) for _, job, documents in cuts for document in documents]
        checked = iter(self.check_documents(work))
        for index, job, documents in cuts:
            results[index] = combine(job, documents, [next(checked) for _ in documents])
        return results

    def check_documents(self, work: Sequence[tuple[Document, Job]]) -> list[Checked]:
        for document, _ in work:  # Step by step, for the reason that `ObjectChecker` gives.
            document.read()
        results = [_objects_of(document, job) for document, job in work]
        objects = []
        for (document, job), result in zip(work, results, strict=True):
            for resource in result.resources:
                resource.document = document
                objects.append((resource, job.variables and "${" in document.text))
        outcomes = self._objects.check_all(objects)
        self._characters += sum([len(document.text) for document, _ in work])
        is_packing = self._characters > _MOST_UNPACKED
        for result in results:
            for resource in result.resources:
                resource.document = None
                if is_packing:
                    resource.pack()
                if resource in outcomes:
                    result.outcomes.extend(outcomes[resource])
        return results


def _objects_of(document: Document, job: Job) -> Checked:
    value = document.read()
    prefix: FieldPath = ()
    if document.is_item and type(value) is list and len(value) == 1:
        value, prefix = value[0], (0,)
    if not recognise.has_identity(value):
        value = _as_companion(job, value)
        if not recognise.has_identity(value):
            return _without_objects(document, value, prefix)
    if recognise.is_for_a_tool(value):
        return Checked([], [], [], False)
    resources, item_problems = recognise.objects_in(document, value, prefix)
    if resources:
        document.forget_value()
    return Checked(resources, [], document.problems + item_problems, True)


def text_of(job: Job) -> str | Result:
    """The text to check, or the result if there is none."""
    try:
        text = decode(read_bytes(job.path)) if job.text is None else job.text
    except OSError as error:
        return _unreadable(f"cannot read the file: {error.strerror}")
    if "\0" in text:
        return _unreadable("the file is binary, or UTF-16 without a byte order mark")
    if not job.strict and "#@" in text:
        from kpreflight.engine.templates import is_for_ytt
        from kpreflight.units.plain import template_note

        if is_for_ytt(text):
            return Result([], [template_note(job.path)], [])
    return text if job.strict or recognise.may_hold_objects(text) else Result([], [], [])


def pieces(text: str) -> list[Document]:
    """The documents, with a large List cut into its items."""
    if len(text) < _LARGE_LIST:
        return list(cut(text))
    from kpreflight.source.lists import list_items

    if text[:1024].lstrip().startswith("{") and (items := list_items(Document(text))):
        return items
    return [
        piece
        for document in cut(text)
        for piece in (len(document.text) >= _LARGE_LIST and list_items(document)) or [document]
    ]


def combine(job: Job, documents: list[Document], checked: list[Checked]) -> Result:
    result = Result([], [], [])
    if not (job.strict or _holds_manifests(checked)):
        return result
    pairs = list(zip(documents, checked, strict=True))
    if not job.strict and any(map(_PROBLEMS, checked)):
        from kpreflight.engine.templates import template_in

        if template := template_in(job.path, [(d, each.problems) for d, each in pairs]):
            result = Result([], [template.note], template.problems)
            pairs = [pair for pair in pairs if pair[0] in template.literal_documents]
    for document, (resources, outcomes, problems, _, lacks_identity) in pairs:
        for resource in resources:
            resource.start, resource.end = document.start, document.end
        result.resources.extend(resources)
        result.outcomes.extend(outcomes)
        if lacks_identity:
            missing = recognise.missing_identity(document, document.read())
            result.problems.append(_shifted(missing, document.start))
        elif problems:
            result.problems.extend(_shifted(problem, document.start) for problem in problems)
    return result


def _holds_manifests(checked: list[Checked]) -> bool:
    if checked and checked[0].resources:
        return True
    manifests = [each for each in checked if each.is_manifest]
    # One object loses its `apiVersion`. When many have none, this is some other tool's format.
    is_foreign = len(manifests) >= 3 and all(each.lacks_identity for each in manifests)
    return bool(manifests) and not is_foreign


def _as_companion(job: Job, value: Any) -> Any:
    if type(value) is dict and "kind" not in value and value.keys() & {"schema", "annotations"}:
        from kpreflight.engine.companions import as_object

        return as_object(job.path, value) or value
    return value


def _without_objects(document: Document, value: Any, prefix: FieldPath) -> Checked:
    if value is None and not prefix:
        problems = document.problems
        is_broken = document.is_item or recognise.looks_like_manifest(document.text)
        return Checked([], [], problems, bool(problems) and is_broken)
    if document.is_item:
        return Checked([], [], [recognise.missing_identity(document, value, prefix)], True)
    # Its place is found only if the stream turns out to hold manifests.
    return Checked([], [], [], recognise.has_lost_identity(value), lacks_identity=True)


def _unreadable(message: str) -> Result:
    return Result([], [], [Problem("input/unreadable", 0, 0, message)])


def _shifted(problem: Problem, by: int) -> Problem:
    earlier = problem.earlier and (problem.earlier[0] + by, problem.earlier[1] + by)
    return problem._replace(start=problem.start + by, end=problem.end + by, earlier=earlier)
