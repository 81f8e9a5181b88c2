"""Runs a team's own rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.engine.team_rule_files import TeamRule, load_team_rules
from kpreflight.errors import UsageError
from kpreflight.findings import Field, Finding, NotChecked, Outcome
from kpreflight.kube.node import Node
from kpreflight.kube.pods import containers, pod_templates
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World
from kpreflight.rules.selection import Selection
from kpreflight.schema.cel.environment import UnsupportedError
from kpreflight.schema.cel.programs import EvaluationError, Program
from kpreflight.schema.nulls import without_nulls
from kpreflight.settings import Settings
from kpreflight.source.files import Files
from kpreflight.source.paths import dig
from kpreflight.wording import closest


def run_team_rules(world: World, files: Files) -> list[Outcome]:
    rules = load_team_rules(world.settings.custom_rules, files)
    _require_known_ids(world.settings, [rule.id for rule in rules])
    selection = Selection(world.settings)
    selected = [rule for rule in rules if rule.id in selection]
    outcomes: list[Outcome] = []
    for resources in world.by_kind.values():
        if applying := [rule for rule in selected if _applies(rule, resources[0])]:
            for resource in resources:
                data = without_nulls(resource.data)
                for rule in applying:
                    outcomes += _judge(rule, resource, data)
    return outcomes


def _require_known_ids(settings: Settings, ids: list[str]) -> None:
    names = [*settings.select, *settings.ignore, *settings.severity]
    for override in settings.overrides:
        names += [*override.get("ignore", ()), *override.get("severity", ())]
    for name in names:
        if name.startswith("custom/") and name not in ids:
            hint = f"; did you mean '{meant}'?" if (meant := closest(name, ids)) else ""
            raise UsageError(f"unknown rule '{name}'{hint}")


def _applies(rule: TeamRule, resource: Resource) -> bool:
    names = ("*", resource.kind, resource.gk, f"{resource.group or 'core'}/*")
    return not resource.is_companion and any(name in rule.kinds for name in names)


def _subjects(rule: TeamRule, resource: Resource) -> list[Node]:
    if rule.each == "object":
        return [resource.root]
    pods = [template["spec"] for template in pod_templates(resource)]
    pods = [Node(pod.raw, pod.path, resource) for pod in pods if type(pod.raw) is dict]
    return pods if rule.each == "pod" else [each for pod in pods for each in containers(pod)]


def _judge(rule: TeamRule, resource: Resource, data: dict[str, Any]) -> Iterator[Outcome]:
    programs = [program for program in (rule.where, rule.expression) if program]
    advice = None
    for subject in _subjects(rule, resource):
        variables = {"self": dig(data, *subject.path), "object": data}
        try:
            if any(_may_read_unknown(program, subject) for program in programs):
                advice = "it reads a value that is invalid, encrypted or set at deploy time"
            elif _is_broken(rule, variables):
                where = Field(resource, (subject.path + rule.field) or ("kind",))
                yield Finding(
                    where, rule.message, help=rule.help, rule=rule.id, severity=rule.severity
                )
        except EvaluationError as error:
            advice = f"{error}; guard it with `has(...)` or `.?field`"
        except UnsupportedError:
            advice = "it gives neither true nor false, or goes beyond the limits on evaluation"
    if advice:
        yield NotChecked(
            f"on which {rule.id} could not be evaluated", resource.gk, help=advice, about=resource
        )


def _is_broken(rule: TeamRule, variables: dict[str, Any]) -> bool:
    applies = rule.where is None or _holds(rule.where, variables)
    return applies and not _holds(rule.expression, variables)


def _holds(program: Program, variables: dict[str, Any]) -> bool:
    read = {name: value for name, value in variables.items() if name in program.variables_read}
    result = program.evaluate(read)
    if type(result) is not bool:
        raise UnsupportedError
    return result


def _may_read_unknown(program: Program, subject: Node) -> bool:
    """Whether the expression names an unknown field, or the mapping that holds one."""
    for path in subject.resource.unknown:
        overlaps = path[: len(subject.path)] == subject.path[: len(path)]
        if not overlaps and "object" not in program.variables_read:
            continue
        names = [step for step in path if isinstance(step, str)]
        # Nearly every expression names these two, so they tell nothing.
        telling = names[-1:] if names[-2:-1] in (["metadata"], ["spec"]) else names[-2:]
        if len(path) <= len(subject.path) or any(name in program.text for name in telling):
            return True
    return False


def failed_examples(rule: TeamRule) -> Iterator[str]:
    """Each with its place."""
    if not rule.examples.get("bad"):
        yield f"{rule.source.place('name')}: {rule.id} has no `bad` example to show that it fires"
    for label, examples in rule.examples.items():
        for index, example in enumerate(examples):
            if fault := _example_fault(rule, Resource(without_nulls(example)), label):
                yield f"{rule.source.place('examples', label, index)}: {rule.id} {fault}"


def _example_fault(rule: TeamRule, example: Resource, label: str) -> str | None:
    outcomes = list(_judge(rule, example, example.data)) if _applies(rule, example) else []
    if gap := next((each for each in outcomes if isinstance(each, NotChecked)), None):
        return f"cannot be evaluated: {gap.help}"
    if bool(outcomes) == (label == "bad"):
        return None
    return f"{'fires' if outcomes else 'is silent'} on this {label} example"
