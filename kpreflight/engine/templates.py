"""A file that fails to parse at a tag such as `{{`, outside a chart, is some tool's template."""

from __future__ import annotations

import re
from typing import NamedTuple

from kpreflight.findings import NotChecked
from kpreflight.source.documents import Document
from kpreflight.source.files import display_path
from kpreflight.source.problems import Problem
from kpreflight.units.plain import template_note

_TAG = re.compile(r"\{[{%]")
# What sed, envsubst, printf, ERB and Terraform fill in. Scripts in manifests hold these too.
_BLANK = re.compile(r"\{[A-Z][A-Z0-9_]+\}|([@%])[A-Z][A-Z0-9_]+\1|<%|%\{|(?<=: )%[sdv]\b")
_NAMED_AS_TEMPLATE = r"(?i)template|\.(j2|jinja2?|tmpl|tpl|gotmpl)\."
_HELM_ONLY = r"\{\{[^{}]*\.(Values|Release|Chart)\."
# Tags that Prometheus, Argo and Kyverno fill in once the object is in the cluster.
_FOR_THE_CLUSTER = (
    r"\{\{-?\s*(\$(labels|value|externalLabels)\b|\.?path\.basename"
    r"|(inputs|workflow|steps|tasks|args|request)\.)"
)
_YTT = r"(?m)^\s*#@ ?(load\(|overlay/|data/|(if|for|def)\b)|[:-] +#@ \S"
_LOOK_AHEAD = 200


class Template(NamedTuple):
    note: NotChecked
    problems: list[Problem]  # Offsets count from the start of the file.
    literal_documents: set[Document]  # These can be judged as they stand.


def is_for_ytt(text: str) -> bool:
    """Its directives are comments, so such a template parses, with its values missing."""
    return bool(re.search(_YTT, text))


def template_in(path: str, documents: list[tuple[Document, list[Problem]]]) -> Template | None:
    tags = ((d, _tag_near(d.text, problem)) for d, problems in documents for problem in problems)
    document, tag = next(((d, tag) for d, tag in tags if tag), (None, None))
    if document is None or tag is None:
        return None
    start = document.start + tag.start()
    problems = []
    # Any pipeline may fill in `{{ name }}`, so that alone is no fault.
    if re.match(_FOR_THE_CLUSTER, document.text[tag.start() :]):
        message = "YAML reads an unquoted `{{` as a mapping; as it stands this cannot apply"
        problems = [Problem("yaml/template", start, start + 2, message, "quote the value", False)]
    elif re.search(_HELM_ONLY, document.text):
        message = "this is a Helm template, but no chart owns it; as it stands it cannot apply"
        advice = "move it into a chart, or exclude the file and check its output"
        problems = [Problem("yaml/template", start, start + 2, message, advice)]
    return Template(
        template_note(path),
        [] if re.search(_NAMED_AS_TEMPLATE, display_path(path)) else problems,
        {each for each, _ in documents if not tag.re.search(each.text)},
    )


def _tag_near(text: str, problem: Problem) -> re.Match[str] | None:
    """The parser may notice a line late."""
    if problem.rule != "yaml/syntax":
        return None
    line_start = text.rfind("\n", 0, problem.start) + 1
    line_before = text.rfind("\n", 0, max(line_start - 1, 0)) + 1
    line_end = line_start + len(text[line_start:].partition("\n")[0])
    tag = _TAG.search(text, line_before, problem.end + _LOOK_AHEAD)
    return tag or _BLANK.search(text, line_start, line_end)
