"""A starting configuration, from what a first run found.

Whatever would check less is only suggested, in a comment: that is for a person to decide.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from kpreflight.engine.concluding import Analysis
from kpreflight.engine.results import Report
from kpreflight.report.summary import verdict
from kpreflight.source.files import display_path

_MOST_SUGGESTIONS = 6
_FIXTURE_FOLDERS = ("test", "tests", "testdata", "test-data", "fixtures", "e2e")
_VALUES_FILE = r"(?:ci/)?(?:[^/]+[-._]values|values[-._/][^/]+)\.ya?ml"


def starting_config(analysis: Analysis, report: Report) -> str:
    minor = analysis.world.settings.minor
    sections = [
        "version = 1",
        f'# The version that your clusters run.\nkubernetes-version = "1.{minor}"',
        '# Also check limits, probes and privileges.\n# select = ["default", "hardening"]',
        *_suggestions(analysis, report),
    ]
    return "\n\n".join(sections) + "\n"


def next_steps(report: Report) -> str:
    steps = {"kpreflight check": "see the details"}
    if any(finding.fix and finding.fix.is_safe for finding in report.findings):
        steps["kpreflight check --fix"] = "apply the safe fixes"
    if report.fails():
        steps["kpreflight check --update-baseline"] = "from now on, fail only on new findings"
    lines = (f"  {command:36}{purpose}" for command, purpose in steps.items())
    return "\n".join([verdict(report), "Next:", *lines])


def _suggestions(analysis: Analysis, report: Report) -> Iterator[str]:
    if folders := sorted({f for each in report.findings if (f := _fixtures(each.place.path))}):
        yield _comment("These look like test data, and have findings.", _key("exclude", folders))
    if any(".openshift.io/" in gk for gk in analysis.world.by_kind):
        yield _comment("Some objects are OpenShift's, which assigns user ids.", "openshift = true")
    with_variables = {f.place.path for f in report.findings if "${" in f.message}
    if with_variables:
        reason = "If a pipeline fills in the ${VAR} in these files:"
        yield _comment(reason, _key("substituted", sorted(with_variables)))
    if tables := list(_charts(map(display_path, analysis.assembly.found))):
        reason = "A chart is rendered with its defaults. An entry renders it with other values."
        yield _comment(reason, *tables[:_MOST_SUGGESTIONS])


def _fixtures(path: str) -> str | None:
    folders = path.split("/")[:-1]
    # A chart's `templates/tests` holds real objects.
    for depth, name in enumerate(folders, 1):
        if name in _FIXTURE_FOLDERS and "templates" not in folders:
            return "/" + "/".join(folders[:depth]) + "/"
    return None


def _charts(paths: Iterable[str]) -> Iterator[str]:
    found = list(map(PurePosixPath, paths))
    charts = {path.parent for path in found if path.name == "Chart.yaml"}
    for path in found:
        chart = next((up for up in path.parents[:2] if up in charts), None)
        if chart and re.fullmatch(_VALUES_FILE, str(path.relative_to(chart))):
            values = _key("values", [str(path)])
            yield f"[[charts]]\npath = {_quoted(str(chart))}\n{values}"


def _key(name: str, items: list[str]) -> str:
    return f"{name} = [{', '.join(map(_quoted, items[:_MOST_SUGGESTIONS]))}]"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _comment(*lines: str) -> str:
    return "\n".join(f"# {line}" for line in "\n".join(lines).split("\n"))
