"""Everything that can be said of one object alone."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from kpreflight.engine.running import crash, run_rule
from kpreflight.findings import ERROR, WARNING, Field, Finding, NotChecked, Outcome
from kpreflight.kube.node import GuardedNode, Node, UndecidableError
from kpreflight.kube.pods import EMBEDDED_TYPES, each
from kpreflight.kube.resource import Resource
from kpreflight.rules.registry import EVERY_OBJECT, Rule, Rulebook
from kpreflight.rules.selection import Selection
from kpreflight.schema.builtin import OBJECT_META, Shape, api_of
from kpreflight.schema.decode import Visit, decode
from kpreflight.schema.gates import is_replaced_volume, is_stored_unvalidated
from kpreflight.settings import Settings
from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import TOO_DEEP


class ObjectChecker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.rulebook = Rulebook(Selection(settings))
        self._rules: dict[Shape, tuple[Rule, ...]] = {}

    def check(self, resource: Resource, variables: bool) -> list[Outcome]:
        resource.settings = self._settings
        outcomes: list[Outcome] = []
        try:
            if variables or "sops" in resource.data:
                outcomes += _mark_unknowns(resource, variables)
            self._check(resource, outcomes)
        except RecursionError:
            where = Field(resource, ("kind",))
            outcomes.append(Finding(where, TOO_DEEP, rule="yaml/limit", severity=ERROR))
        except Exception as error:
            outcomes.append(crash("the schema check", resource, error))
        return outcomes

    def _check(self, resource: Resource, outcomes: list[Outcome]) -> None:
        if resource.is_companion:
            for rule in self.rulebook.rules("object", (resource.gk,)):
                run_rule(rule, resource, outcomes, resource.root)
            return
        api = api_of(self._settings.minor)
        shape = api.shape_of(resource.api_version, resource.kind)
        visits: list[Visit] = []
        if shape:
            outcomes += decode(resource.root, shape, visits)
        else:
            if resource.data.get("metadata") is not None:
                outcomes += decode(resource.root["metadata"], api.named(OBJECT_META), visits)
            if finding := _unserved(resource):
                outcomes.append(finding)
                _forget_body(resource)
                return
        subjects = (EVERY_OBJECT, resource.gk)
        for rule in self.rulebook.rules("object", subjects):
            run_rule(rule, resource, outcomes, resource.root)
        self._visit(resource, visits, outcomes)
        if outcomes and resource.kind == "StatefulSet":
            _lower(
                outcomes, ("api/",), lambda at: is_stored_unvalidated(resource.gk, at, api.minor)
            )
            _lower(outcomes, ("api/",), lambda at: is_replaced_volume(resource, at))
        if resource.gk in EMBEDDED_TYPES:
            outcomes += self._check_embedded(resource)
        for rule in self.rulebook.rules("summary", subjects):
            with suppress(UndecidableError):
                rule.check(resource)

    def _visit(self, resource: Resource, visits: list[Visit], outcomes: list[Outcome]) -> None:
        view = GuardedNode if resource.unknown else Node
        for shape, value, path in visits:
            rules = self._rules.get(shape)
            if rules is None:
                rules = self._rules[shape] = self.rulebook.rules("object", shape.subjects)
            if rules:
                node = view(value, path, resource)
                for rule in rules:
                    run_rule(rule, resource, outcomes, node)

    def _check_embedded(self, resource: Resource) -> list[Outcome]:
        """The pod template in a Rollout or the like. Its controller judges it, not the server."""
        from copy import deepcopy

        pattern, type_name = EMBEDDED_TYPES[resource.gk]
        shape = api_of(self._settings.minor).named(type_name)
        outcomes: list[Outcome] = []
        visits: list[Visit] = []
        # Decoding cleans the data, and the CRD's schema must judge what was written.
        resource.as_written = deepcopy(resource.data)
        for node in each(resource.root, pattern):
            outcomes += decode(node, shape, visits)
        self._visit(resource, visits, outcomes)
        _lower(outcomes, ("schema/", "api/"), lambda at: True)
        return outcomes


def _lower(
    outcomes: list[Outcome], families: tuple[str, ...], is_accepted: Callable[[FieldPath], bool]
) -> None:
    """In these families an error means a refusal, so what the server stores is a warning."""
    for finding in outcomes:
        if isinstance(finding, Finding) and finding.severity == ERROR:
            where, is_theirs = finding.where, str(finding.rule).startswith(families)
            if is_theirs and isinstance(where, Field) and is_accepted(where.path):
                finding.severity = WARNING


def _forget_body(resource: Resource) -> None:
    """Its fields belong to another version, so no rule may trust them."""
    body = resource.data.keys() - {"apiVersion", "kind", "metadata"}
    resource.mark_unknown((key,) for key in body)
    for key in body:
        del resource.data[key]


def _unserved(resource: Resource) -> Finding | None:
    from kpreflight.schema.unserved import unserved

    return unserved(resource, api_of(resource.settings.minor))


def _mark_unknowns(resource: Resource, variables: bool) -> list[Outcome]:
    from kpreflight.kube.unknowns import has_variable, is_encrypted, paths_where

    data, notes = resource.data, []
    if isinstance(data.get("sops"), dict):
        del data["sops"]
        resource.mark_unknown(paths_where(is_encrypted, data))
        notes.append(NotChecked("with values that SOPS encrypts", repr(resource)))
    if variables and (paths := list(paths_where(has_variable, data))):
        resource.mark_unknown(paths)
        notes.append(NotChecked("with values that a deploy-time variable sets", repr(resource)))
    return [*notes]
