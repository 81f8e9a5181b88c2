"""A file that fails to parse at a tag such as `{{`, outside a chart, is some tool's template."""

from __future__ import annotations

import re
from typing import NamedTuple

from kpreflight.engine.recognise import TOOL_GROUPS
from kpreflight.findings import NotChecked
from kpreflight.source.documents import Document
from kpreflight.source.files import display_path
from kpreflight.source.problems import Problem
from kpreflight.units.plain import template_note

_TAG = re.compile(r"\{[{%](?!\}\})")
# What sed, envsubst and printf fill in. Scripts in manifests hold these too.
_BLANK = re.compile(r"\$?\{[A-Z][A-Z0-9_]+\}|([@%])[A-Z][A-Z0-9_]+\1|(?<=: )%[sdv]\b")
_NAMED_AS_TEMPLATE = r"(?i)template|\.(j2|jinja2?|tmpl|tpl|gotmpl)\."
_HELM_ONLY = r"\{\{[^{}]*\.(Values|Release|Chart)\."
# Prometheus, Argo and Kyverno read these themselves, so they only lack their quotes.
_MEANT_AS_TEXT = r"\{\{\s*(\$labels|\$value|(inputs|workflow|steps|tasks|args|request)\.)"
_WHOLE_TAG = r"\{\{.*?\}\}|\{%.*?%\}"
_OPENING = r"(?m)(^\s*|[:-] +)\{[{%]"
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
    tags = ((d, _cause(d.text, problem)) for d, problems in documents for problem in problems)
    document, tag = next(((d, tag) for d, tag in tags if tag), (None, None))
    if document is None or tag is None:
        return None
    message = "this is a template, but no chart owns it; as it stands it cannot apply"
    advice = "quote text that holds `{{`, or exclude the file and check its output"
    start, end = (document.start + offset for offset in tag.span())
    is_refused = _no_pipeline_fills(document.text, tag.start())
    problem = Problem("yaml/template", start, end, message, advice, refused=is_refused)
    group = re.search(r"(?m)^apiVersion: *([\w.-]+)", document.text)
    is_tools = group is not None and group[1] in TOOL_GROUPS
    return Template(
        template_note(path),
        [] if is_tools or re.search(_NAMED_AS_TEMPLATE, display_path(path)) else [problem],
        {each for each, _ in documents if not tag.re.search(each.text)},
    )


def _no_pipeline_fills(text: str, offset: int) -> bool:
    """Any pipeline may fill in `{{ name }}`, but only a chart has `.Values`."""
    is_text = re.match(_MEANT_AS_TEXT, text[offset:]) or "\nkind: ApplicationSet" in text
    return bool(is_text or re.search(_HELM_ONLY, text))


def _cause(text: str, problem: Problem) -> re.Match[str] | None:
    """The tag at which parsing failed. The parser may notice a line late."""
    if problem.rule != "yaml/syntax":
        return None
    line_start = text.rfind("\n", 0, problem.start) + 1
    line_before = text.rfind("\n", 0, max(line_start - 1, 0)) + 1
    line_end = line_start + len(text[line_start:].partition("\n")[0])
    if tag := _TAG.search(text, line_before, problem.end + _LOOK_AHEAD):
        is_opening = re.search(_OPENING, text[line_before:line_end])
        return tag if is_opening or _parses(re.sub(_WHOLE_TAG, "x", text)) else None
    blank = _BLANK.search(text, line_start, line_end)
    return blank if blank and _parses(_BLANK.sub("x", text)) else None


def _parses(text: str) -> bool:
    return Document(text).read() is not None
