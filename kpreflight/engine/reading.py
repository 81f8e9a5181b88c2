"""The first phase: reads one stream and checks each of its objects alone."""

from __future__ import annotations

import re
from typing import NamedTuple

from kpreflight.engine import recognise
from kpreflight.engine.objects import ObjectChecker
from kpreflight.findings import NotChecked, Outcome
from kpreflight.kube.resource import Resource
from kpreflight.source.documents import Document, cut
from kpreflight.source.files import Files
from kpreflight.source.problems import Problem


class Job(NamedTuple):
    """What a worker needs of a `Stream`."""

    path: str
    text: str | None
    variables: bool
    strict: bool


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

    def read(self, job: Job) -> Result:
        try:
            text = Files().read(job.path) if job.text is None else job.text
        except OSError as error:
            return _unreadable(f"cannot read the file: {error.strerror}")
        if "\0" in text:
            return _unreadable("the file is binary, or UTF-16 without a byte order mark")
        result = Result([], [], [])
        has_manifest, strays = job.strict, []
        for document in cut(text):
            checked = self.check_document(document, job)
            has_manifest = has_manifest or checked.is_manifest
            if checked.lacks_identity:
                strays.append(document)
            for resource in checked.resources:
                resource.start, resource.end = document.start, document.end
            result.resources.extend(checked.resources)
            result.outcomes.extend(checked.outcomes)
            result.problems.extend(_shifted(p, document.start) for p in checked.problems)
        if not has_manifest:
            return Result([], [], [])
        for document in strays:
            problem = recognise.missing_identity(document, document.read())
            result.problems.append(_shifted(problem, document.start))
        return result if job.strict or not result.problems else _as_template(job, text, result)

    def check_document(self, document: Document, job: Job) -> Checked:
        value = document.read()
        problems = document.problems
        if value is None:
            is_broken = bool(problems) and recognise.looks_like_manifest(document.text)
            return Checked([], [], problems, is_broken)
        if type(value) is dict and "kind" not in value and value.keys() & {"schema", "annotations"}:
            from kpreflight.engine.companions import as_object

            value = as_object(job.path, value) or value
        if not recognise.has_identity(value):
            is_manifest = recognise.has_lost_identity(value)
            return Checked([], [], [], is_manifest, lacks_identity=True)
        if recognise.is_for_a_tool(value):
            return Checked([], [], [], False)
        resources, item_problems = recognise.objects_in(document, value)
        outcomes: list[Outcome] = []
        for resource in resources:
            resource.document = document
            outcomes += self._objects.check(resource, job.variables and "${" in document.text)
            resource.document = None
        return Checked(resources, outcomes, problems + item_problems, True)


def _unreadable(message: str) -> Result:
    return Result([], [], [Problem("input/unreadable", 0, 0, message)])


def _shifted(problem: Problem, by: int) -> Problem:
    earlier = problem.earlier and (problem.earlier[0] + by, problem.earlier[1] + by)
    return problem._replace(start=problem.start + by, end=problem.end + by, earlier=earlier)


def _as_template(job: Job, text: str, result: Result) -> Result:
    """A file that fails to parse at `{{` or `{%` is some tool's template, and says so once."""
    for problem in result.problems:
        if problem.rule == "yaml/syntax":
            line_start = text.rfind("\n", 0, problem.start) + 1
            nearby = text.rfind("\n", 0, max(line_start - 1, 0)) + 1
            if tag := re.compile(r"\{[{%]").search(text, nearby, problem.end + 200):
                message = "this is a template, but no chart owns it; as it stands it cannot apply"
                advice = "quote text that holds `{{`, or exclude the file and check its output"
                found = Problem("input/template", *tag.span(), message, advice, False)
                note = NotChecked("with template syntax outside a chart", job.path, "file")
                return Result([], [note], [found])
    return result
