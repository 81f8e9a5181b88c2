"""Values files that no release names. They show what a chart's users are expected to set."""

from __future__ import annotations

import os
import re
from itertools import filterfalse, islice
from typing import Any

from kpreflight.source.walk import ancestors, walk
from kpreflight.units.data import mapping_at, merged
from kpreflight.units.entry import Entry
from kpreflight.units.helm.chart import Chart
from kpreflight.units.helm.folder import HELM_FOLDERS
from kpreflight.units.helm.job import Job
from kpreflight.units.helm.release import UNKNOWN_VALUE, Values
from kpreflight.units.layout import CHART, is_chart, is_within, joined
from kpreflight.units.workspace import Workspace

SAMPLE_NAME = r"(ci/[^/]*values|values[.-][^/]+|[^/]+[.-]values|values/[^/]+)\.ya?ml"
GIVE_VALUES = "give values with --values, or under [[charts]] in the configuration"
_MOST_ELSEWHERE = 100


def samples_in(chart: Chart) -> list[str]:
    return [path for name, path in chart.origins.items() if re.fullmatch(SAMPLE_NAME, name)]


def with_blanks_filled(job: Job) -> Job | None:
    """With stand-ins for what the defaults leave empty and a values file near the chart sets."""
    workspace, chart = job.workspace, job.chart
    own = [path for name, path in chart.origins.items() if _may_hold_values(name)]
    elsewhere = workspace.once(_outside_charts, lambda: _outside_charts(workspace))
    files = (mapping_at(workspace.first_document(path)) for path in (*elsewhere, *own))
    filling = merged(_filling(chart.defaults, each) for each in files if "apiVersion" not in each)
    if not filling:
        return None
    values = Values.inline(filling, Entry(joined(chart.folder, CHART)))
    return job.with_release(values=[values], check_schema=False)


def _may_hold_values(name: str) -> bool:
    return name.endswith((".yaml", ".yml")) and name.partition("/")[0] not in HELM_FOLDERS


def _outside_charts(workspace: Workspace) -> list[str]:
    top = workspace.top

    def is_in_a_chart(path: str) -> bool:
        above = (up for up in ancestors(os.path.dirname(path)) if is_within(up, top))
        return any(is_chart(folder, workspace.files) for folder in above)

    named = (path for path in walk(top) if "values" in path.removeprefix(top))
    readable = (path for path in named if workspace.may_read(path, top))
    return list(islice(filterfalse(is_in_a_chart, readable), _MOST_ELSEWHERE))


def _filling(defaults: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """Switches and lists are left out: they add and remove objects, and fill no blank."""
    filling: dict[str, Any] = {}
    for key, value in values.items():
        default = defaults.get(key)
        if isinstance(value, dict):
            if isinstance(default, dict | None) and (inner := _filling(default or {}, value)):
                filling[key] = inner
        elif default in (None, "") and type(value) in (str, int, float) and value != "":
            filling[key] = UNKNOWN_VALUE if isinstance(value, str) else value  # It may be secret.
    return filling
