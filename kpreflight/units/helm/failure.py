"""Finds the line behind an error of helm, and tells faults from wants."""

from __future__ import annotations

import re

from kpreflight.findings import ERROR, WARNING, Finding
from kpreflight.source.documents import cut
from kpreflight.source.files import decode
from kpreflight.source.paths import dig
from kpreflight.source.texts import Excerpt
from kpreflight.units.entry import Entry, line_excerpt
from kpreflight.units.failures import build_failure, syntax_faults
from kpreflight.units.helm.job import Job
from kpreflight.units.helm.marks import Marks
from kpreflight.units.helm.output import template_at
from kpreflight.units.layout import CHART

_PLACE = r"([^\s\"()]+/templates/[^\s:\"()]+):(\d+)(?::\d+)?"
_SCHEMA = "don't meet the specifications of the schema"
_ABSENT_VALUE = r"nil pointer|invalid value; expected|wrong type for value|untyped nil|nil data"


def excuse(job: Job, error: str) -> str | None:
    """Why the failure is no fault of the chart."""
    is_chart_a_form = re.search(rb"\$\{|\{\{", job.files.get(CHART, b""))
    if is_chart_a_form and re.search(r"(?i)chart\.(yaml|metadata)", error):
        return f"with a {CHART} that a tool fills in"
    if "parse error at" in error:
        return None
    is_demand = "execution error at" in error or _SCHEMA in error
    if (job.chart.missing or job.chart.has_stand_ins) and not is_demand:
        return "that cannot be rendered with dependencies missing"
    if job.release.is_guessed and is_demand:
        return "in need of values"
    if any(b"${" in (each.content or b"") for each in job.release.values):
        return "with values that a deploy-time variable sets"
    if is_demand and _SCHEMA not in error and _asks_the_cluster(job, error):
        return "in need of answers from the cluster"
    return None


def _asks_the_cluster(job: Job, error: str) -> bool:
    names = (job.file_named(reported)[0] for reported, _ in re.findall(_PLACE, error))
    return any(re.search(rb"\blookup\b|APIVersions", job.files.get(name, b"")) for name in names)


def explain(job: Job, entry: Entry, error: str) -> list[Finding]:
    texts = job.workspace.texts
    chart_file, defaults = job.editable(CHART), job.editable("values.yaml")
    for file in (chart_file, defaults, *(each.entry.file for each in job.release.values)):
        if file and (faults := list(syntax_faults(file, texts[file].content))):
            return faults
    reason = error.partition("\n\nUse --debug")[0].removeprefix("Error: ")
    where = None
    if _SCHEMA in reason:
        where = _refused_value(job, reason)
    elif unparsable := re.match(r"YAML parse error on (\S+): .*?(?:line \d+: |$)", reason):
        where = _unparsable_output(job, unparsable[1])
        reason = f"its output is not valid YAML: {reason[unparsable.end() :] or reason}"
    elif places := list(re.finditer(_PLACE, reason)):
        lines = ((job.editable(job.file_named(m[1])[0]), int(m[2])) for m in reversed(places))
        where = next((line_excerpt(texts, file, line) for file, line in lines if file), None)
        if where:
            reason = re.sub(r'^\W*(executing "[^"]*" )?', "", reason[places[-1].end() :])
    elif "kubeVersion" in reason and chart_file:
        where = Entry(chart_file, ("kubeVersion",)).excerpt(texts)
    # With values that we only guess, a missing one may be the user's to give.
    is_doubtful = job.release.is_guessed and re.search(_ABSENT_VALUE, reason)
    advice = "if users must set this value, give one with --values" if is_doubtful else None
    message = f"helm cannot render this: {reason}"
    severity = WARNING if is_doubtful else ERROR
    return [build_failure(where or entry.excerpt(texts), message, advice, severity)]


def _refused_value(job: Job, reason: str) -> Excerpt | None:
    named = re.search(r"(?m)^- (?:at '/([^']*)'|([\w.-]+)):", reason)
    steps = re.split("/" if named[1] else r"\.", named[1] or named[2] or "") if named else []
    path = tuple(int(step) if step.isdecimal() else step for step in steps)
    for values in reversed(job.release.values):
        if path and dig(values.data, *path) is not None and not values.is_text:
            return values.entry.at(*path).excerpt(job.workspace.texts)
    return None


def _unparsable_output(job: Job, template: str) -> Excerpt | None:
    """Helm counts the lines of the output, which are not those of the template."""
    marks, texts = Marks(job.files), job.workspace.texts
    output = job.render(marks.marked(helpers=False), debug=True).text
    for document in cut(output):
        if template_at(output, document.start) == template and document.read() is None:
            for problem in document.problems:
                mark = marks.before(document.text, problem.start)
                if mark and (file := job.editable(mark.template)):
                    lines = decode(job.files[mark.template]).split("\n")
                    # An action has no mark of its own, so the one above it was found.
                    is_action_below = "{{" in "".join(lines[mark.line : mark.line + 1])
                    is_below = is_action_below and not mark.is_exact
                    return line_excerpt(texts, file, mark.line + 1 if is_below else mark.line)
    file = job.editable(job.file_named(template)[0])
    return line_excerpt(texts, file, 1) if file else None
