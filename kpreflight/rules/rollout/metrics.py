"""The metrics of an AnalysisTemplate, which the controller judges only when a run starts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Finding
from kpreflight.kube.duration import parse_duration
from kpreflight.kube.node import Node
from kpreflight.kube.unknowns import paths_where
from kpreflight.rules.registry import rule
from kpreflight.rules.repeats import repeated
from kpreflight.rules.rollout import ANALYSIS_TEMPLATES
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.rules.rollout.steps import bad_duration
from kpreflight.rules.scaling import whole_number
from kpreflight.wording import closest, counted, quoted

_TAG = r"\{\{([^{}]*)\}\}"
_LEAST = {
    "failureLimit": -1,
    "inconclusiveLimit": 0,
    "consecutiveErrorLimit": 0,
    "consecutiveSuccessLimit": 0,
}
# These return a value and leave the verdict to the metric's conditions.
_MEASURING_PROVIDERS = frozenset(
    {"prometheus", "datadog", "newRelic", "wavefront", "cloudWatch", "graphite", "influxdb"}
)


def runs_for_ever(metric: Node) -> bool:
    """As the controller tells: it fills `count` from the template's own defaults alone."""
    count = metric["count"]
    if tag := re.fullmatch(_TAG, count.text or ""):
        arguments = metric.resource.at("spec", "args")
        named = (each for each in arguments if f"args.{each['name'].text}" == tag[1].strip())
        count = next(named, count)["value"]
    return bool(metric["interval"].text) and not whole_number(count) and not is_misplaced(count)


def _number(metric: Node, name: str) -> int | None:
    """None when an argument sets it."""
    return whole_number(metric[name]) if name in metric else 0


@rule("rollout/invalid-analysis", ERROR, ANALYSIS_TEMPLATES)
def invalid_metrics(template: Node) -> Iterator[Finding]:
    spec = template["spec"]
    for argument in spec["args"]:
        if "value" in argument and "valueFrom" in argument:
            message = "an argument must not have both `value` and `valueFrom`"
            yield Finding(argument["valueFrom"], message, on_key=True)
    yield from repeated((metric["name"] for metric in spec["metrics"]), "metric")
    for metric in filter(lambda each: type(each.raw) is dict, spec["metrics"]):
        provider = metric["provider"]
        count = sum(len(each) if key == "plugin" else bool(each) for key, each in provider.items())
        if count != 1 and not is_misplaced(provider):
            yield Finding(
                provider, f"a metric needs exactly one provider, not {count}", on_key=True
            )
        for duration in (metric["interval"], metric["initialDelay"]):
            text = duration.text
            if text and "{{" not in text and parse_duration(text) is None:
                yield bad_duration(duration)
        yield from _limits(metric)


def _limits(metric: Node) -> Iterator[Finding]:
    numbers = {name: _number(metric, name) for name in _LEAST}
    for name, number in numbers.items():
        if number is not None and number < _LEAST[name]:
            yield Finding(metric[name], f"`{name}` must be at least {_LEAST[name]}")
    failures, successes = numbers["failureLimit"], numbers["consecutiveSuccessLimit"]
    if failures == -1 and successes == 0:
        yield Finding(metric["failureLimit"], "`failureLimit: -1` needs `consecutiveSuccessLimit`")
    count, interval = _number(metric, "count") or 0, metric["interval"]
    if count > 1 and not interval and not is_misplaced(interval):
        yield Finding(metric["count"], "a `count` above 1 needs an `interval`")
    least = max(max(failures or 0, 0) + (successes or 0), numbers["inconclusiveLimit"] or 0)
    if 0 < count < least:
        yield Finding(metric["count"], f"`count` must be at least {least}, as its limits are")


@rule("rollout/analysis-argument", ERROR, ANALYSIS_TEMPLATES)
def undeclared_arguments(template: Node) -> Iterator[Finding]:
    metrics = template.at("spec", "metrics")
    declared = {f"args.{argument['name'].text}" for argument in template.at("spec", "args")}
    for path in paths_where(lambda text: "{{" in text, metrics.raw, metrics.path):
        field = template.at(*path)
        tags = re.findall(_TAG, field.raw) if type(field.raw) is str else []
        for tag in sorted({tag.strip() for tag in tags} - declared):
            meant = closest(tag, declared)
            yield Finding(
                field,
                f"{quoted('{{' + tag + '}}')} is no argument of this template, so the run fails",
                help=f"did you mean '{meant}'?" if meant else "declare it in `spec.args`",
                # A template that runs beside this one in the background may declare it.
                severity=WARNING,
            )


@rule("rollout/analysis-never-fails", WARNING, ANALYSIS_TEMPLATES)
def never_fails(template: Node) -> Iterator[Finding]:
    for metric in template.at("spec", "metrics"):
        name = quoted(metric["name"].text)
        conditions = (metric["successCondition"], metric["failureCondition"])
        measures = not _MEASURING_PROVIDERS.isdisjoint(key for key, _ in metric["provider"].items())
        if measures and not any(each.value or is_misplaced(each) for each in conditions):
            message = f"metric {name} has no condition, so every value passes"
            yield Finding(metric["name"], message, help="add a `successCondition`")
        count, allowed = _number(metric, "count"), _number(metric, "failureLimit")
        # A count below the limit is invalid, and one without an interval is 1.
        runs = 1 if count == 0 and "interval" not in metric else count
        is_valid = count in (0, allowed) and "consecutiveSuccessLimit" not in metric
        if is_valid and runs and allowed and runs <= allowed:
            yield Finding(
                metric["failureLimit"],
                f"metric {name} cannot fail: it takes {counted(runs, 'measurement')}"
                f" and tolerates {counted(allowed, 'failure')}",
                help="make `count` greater than `failureLimit`",
            )
