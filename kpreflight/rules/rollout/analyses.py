"""A Rollout's analyses against the templates that they run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.links import certainty
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.rules.rollout import CLUSTER_ANALYSIS_TEMPLATE
from kpreflight.rules.rollout._targets import analyses_of, templates_of
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.rules.rollout.metrics import runs_for_ever
from kpreflight.wording import closest, quoted

_METADATA_FIELD = r"metadata\.(name|namespace|uid|(labels|annotations)(\['[^']+'\])?)"

# A template, and the field of the Rollout that leads to it.
Use = tuple[Resource, Node]


def _templates_run_by(analysis: Node, scope: Scope) -> list[Use]:
    """With those that they include, each once."""
    namespace = analysis.resource.namespace
    waiting = [(named, named.node) for named in templates_of(analysis)]
    found: dict[Resource, Node] = {}
    for named, origin in waiting:
        is_global = named.gk == CLUSTER_ANALYSIS_TEMPLATE
        template = named._replace(namespace=None if is_global else namespace).target(scope)
        if template and template not in found:
            found[template] = origin
            waiting += [(included, origin) for included in templates_of(template.root["spec"])]
    return list(found.items())


@cross_rule("rollout/analysis-argument", ERROR, ROLLOUT)
def arguments(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for analysis in analyses_of(rollout.root):
        uses = _templates_run_by(analysis, scope)
        declared = [(arg, origin) for used, origin in uses for arg in used.at("spec", "args")]
        passed = [str(argument["name"].text) for argument in analysis["args"]]
        settled = {arg["name"].text for arg, _ in declared if "value" in arg or "valueFrom" in arg}
        surplus = set(passed) - {str(arg["name"].text) for arg, _ in declared}
        for argument, origin in declared:
            name = argument["name"].text
            if name and name not in (*passed, *settled) and not is_misplaced(analysis["args"]):
                settled.add(name)
                meant = closest(name, surplus)
                yield Finding(
                    origin,
                    f"{argument.resource} needs the argument {quoted(name)}, which is not passed",
                    related=[Label(argument, "declared here, without a default")],
                    help=f"is '{meant}' meant to be it?" if meant else "add it to `args`",
                    severity=certainty(rollout, argument.resource),
                )


@rule("rollout/analysis-argument", ERROR, ROLLOUT)
def argument_sources(rollout: Node) -> Iterator[Finding]:
    for analysis in analyses_of(rollout):
        for argument in analysis["args"]:
            path = argument.at("valueFrom", "fieldRef", "fieldPath")
            text = path.text or ""
            if text.startswith("metadata") and not re.fullmatch(_METADATA_FIELD, text):
                advice = "use metadata.name, metadata.namespace or metadata.labels['key']"
                yield Finding(path, f"an argument cannot come from {quoted(text)}", help=advice)
            revision = argument.at("valueFrom", "podTemplateHashValue")
            if revision.text not in (None, "Latest", "Stable"):
                message = (
                    "`podTemplateHashValue` must be 'Latest' or 'Stable', or the value is empty"
                )
                yield Finding(revision, message)


@cross_rule("rollout/invalid-analysis", ERROR, ROLLOUT)
def templates_fit_together(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for analysis in analyses_of(rollout.root):
        metrics: dict[str | None, Node] = {}
        defaults: dict[str | None, Node] = {}
        for template, origin in _templates_run_by(analysis, scope):
            for metric in template.at("spec", "metrics"):
                first = metrics.setdefault(metric["name"].text, metric)
                if first.resource is not template:
                    yield _clash(origin, first, metric, "both have a metric")
            for argument in filter(lambda each: "value" in each, template.at("spec", "args")):
                first = defaults.setdefault(argument["name"].text, argument)
                if first["value"].value != argument["value"].value:
                    yield _clash(origin, first, argument, "differ on the default of argument")


def _clash(origin: Node, first: Node, second: Node, how: str) -> Finding:
    return Finding(
        origin,
        f"{first.resource} and {second.resource} run together, and {how}"
        f" {quoted(second['name'].text)}",
        related=[Label(first["name"], "one"), Label(second["name"], "the other")],
        severity=certainty(origin.resource, second.resource),
    )


@cross_rule("rollout/endless-analysis", ERROR, ROLLOUT)
def endless_analysis(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for analysis in analyses_of(rollout.root):
        # Nothing waits for the end of a background analysis, or of an experiment's by default.
        is_optional = "templateName" in analysis and not analysis.get("requiredForCompletion")
        if analysis.parent.key == "canary" or is_optional:
            continue
        for template, origin in _templates_run_by(analysis, scope):
            for metric in filter(runs_for_ever, template.at("spec", "metrics")):
                yield Finding(
                    origin,
                    f"metric {quoted(metric['name'].text)} of {template} never ends,"
                    " and the Rollout would wait for it",
                    related=[Label(metric["interval"], "repeats, with no `count`")],
                    help="give the metric a `count`, or run it as a background `analysis`",
                    severity=certainty(rollout, template),
                )
