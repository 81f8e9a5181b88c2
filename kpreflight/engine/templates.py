"""A file that fails to parse at `{{` or `{%`, outside a chart, is some other tool's template."""

from __future__ import annotations

import re
from typing import NamedTuple

from kpreflight.findings import NotChecked
from kpreflight.source.documents import Document
from kpreflight.source.files import display_path
from kpreflight.source.problems import Problem

_TAG = re.compile(r"\{[{%]")
_NAMED_AS_TEMPLATE = r"(?i)template|\.(j2|jinja2?|tmpl|tpl|gotmpl)\."
_HELM_ONLY = r"\{\{[^{}]*\.(Values|Release|Chart)\."
_LOOK_AHEAD = 200


class Template(NamedTuple):
    note: NotChecked
    problems: list[Problem]  # Offsets count from the start of the file.
    literal_documents: set[Document]  # These can be judged as they stand.


def template_in(path: str, documents: list[tuple[Document, list[Problem]]]) -> Template | None:
    tags = ((d, _tag_near(d.text, problem)) for d, problems in documents for problem in problems)
    document, tag = next(((d, tag) for d, tag in tags if tag), (None, None))
    if document is None or tag is None:
        return None
    message = "this is a template, but no chart owns it; as it stands it cannot apply"
    advice = "quote text that holds `{{`, or exclude the file and check its output"
    start = document.start + tag.start()
    # Any pipeline may fill in `{{ name }}`, but only a chart has `.Values`.
    is_helm = bool(re.search(_HELM_ONLY, document.text))
    problem = Problem("yaml/template", start, start + 2, message, advice, refused=is_helm)
    return Template(
        NotChecked("with template syntax outside a chart", path, "file"),
        [] if re.search(_NAMED_AS_TEMPLATE, display_path(path)) else [problem],
        {each for each, _ in documents if not _TAG.search(each.text)},
    )


def _tag_near(text: str, problem: Problem) -> re.Match[str] | None:
    """The parser may notice a line late."""
    if problem.rule != "yaml/syntax":
        return None
    line_start = text.rfind("\n", 0, problem.start) + 1
    line_before = text.rfind("\n", 0, max(line_start - 1, 0)) + 1
    return _TAG.search(text, line_before, problem.end + _LOOK_AHEAD)
