"""Everything that can be said of one object alone."""

from __future__ import annotations

import marshal
from collections import defaultdict
from collections.abc import Callable

from kpreflight.engine.running import Outcomes, crash, run_on_each, subjects_of, summarise_each
from kpreflight.findings import ERROR, WARNING, Field, Finding, NotChecked, Outcome
from kpreflight.kube.pods import EMBEDDED_TYPES, each
from kpreflight.kube.resource import Resource
from kpreflight.rules.registry import Rulebook
from kpreflight.rules.selection import Selection
from kpreflight.schema.builtin import OBJECT_META, Shape, api_of
from kpreflight.schema.decode import Visit, decode
from kpreflight.schema.gates import is_replaced_volume, is_stored_unvalidated
from kpreflight.settings import Settings
from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import TOO_DEEP


class ObjectChecker:
    """Takes a batch through each step together, which keeps each step's code in the CPU's cache."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.rulebook = Rulebook(Selection(settings))

    def check_all(self, objects: list[tuple[Resource, bool]]) -> Outcomes:
        """Each object comes with whether a deployer fills in its `${VAR}`."""
        outcomes: Outcomes = defaultdict(list)
        visits: list[Visit] = []
        kinds: dict[str, list[Resource]] = defaultdict(list)
        for resource, variables in objects:
            resource.settings = self._settings
            if _guarded(self._decode, resource, outcomes, visits, variables):
                kinds[resource.gk].append(resource)
        for gk, resources in kinds.items():
            roots = [(gk, resource.data, (), resource) for resource in resources]
            for rule in self.rulebook.rules("object", subjects_of(resources[0])):
                run_on_each(rule, roots, outcomes)
        self._check_parts(visits, outcomes)
        for resource in kinds.get("apps/StatefulSet", ()):
            if resource in outcomes:
                _lower_unvalidated(resource, outcomes[resource])
        for gk, resources in kinds.items():
            if gk in EMBEDDED_TYPES:
                self._check_embedded(resources, outcomes)
            for rule in self.rulebook.rules("summary", subjects_of(resources[0])):
                summarise_each(rule, resources, outcomes)
        return outcomes

    def _decode(
        self, resource: Resource, outcomes: Outcomes, visits: list[Visit], variables: bool
    ) -> bool:
        """False if no rule may look at the object."""
        data, found = resource.data, []
        if variables or "sops" in data:
            found += _mark_unknowns(resource, variables)
            if resource.is_unknown(("kind",)) or resource.is_unknown(("apiVersion",)):
                _forget_body(resource)
                outcomes[resource] += found
                return False
        api = api_of(self._settings.minor)
        unserved = None
        if shape := api.shape_of(resource.api_version, resource.kind):
            found += decode(resource.root, shape, visits)
        elif not resource.is_companion:
            unserved = _unserved(resource)
            if data.get("metadata") is not None:
                shape = api.named(OBJECT_META)
                found += decode(resource.root["metadata"], shape, [] if unserved else visits)
            if unserved:
                found.append(unserved)
                _forget_body(resource)
        if found:
            outcomes[resource] += found
        return not unserved

    def _check_parts(self, visits: list[Visit], outcomes: Outcomes) -> None:
        by_shape: dict[Shape, list[Visit]] = defaultdict(list)
        for visit in visits:
            by_shape[visit[0]].append(visit)
        for shape, alike in by_shape.items():
            for rule in self.rulebook.rules("object", shape.subjects):
                run_on_each(rule, alike, outcomes)

    def _check_embedded(self, resources: list[Resource], outcomes: Outcomes) -> None:
        """The pod template in a Rollout or the like. Its controller judges it, not the server."""
        own: Outcomes = defaultdict(list)
        visits: list[Visit] = []
        for resource in resources:
            _guarded(self._decode_embedded, resource, own, visits)
        self._check_parts(visits, own)
        for resource, found in own.items():
            _lower(found, ("schema/", "api/"), lambda at: True)
            outcomes[resource] += found

    def _decode_embedded(self, resource: Resource, outcomes: Outcomes, visits: list[Visit]) -> bool:
        pattern, type_name = EMBEDDED_TYPES[resource.gk]
        shape = api_of(self._settings.minor).named(type_name)
        # Decoding cleans the data, and the CRD's schema must judge what was written.
        resource.as_written = marshal.loads(marshal.dumps(resource.data))
        for node in each(resource.root, pattern):
            outcomes[resource] += decode(node, shape, visits)
        return True


def _guarded(
    step: Callable[..., bool],
    resource: Resource,
    outcomes: Outcomes,
    visits: list[Visit],
    *more: bool,
) -> bool:
    """If the step fails, no rule sees what it had decoded so far."""
    visited = len(visits)
    try:
        return step(resource, outcomes, visits, *more)
    except RecursionError:
        where = Field(resource, ("kind",))
        outcomes[resource].append(Finding(where, TOO_DEEP, rule="yaml/limit", severity=ERROR))
    except Exception as error:
        outcomes[resource].append(crash("the schema check", resource, error))
    del visits[visited:]
    return False


def _lower_unvalidated(stateful_set: Resource, outcomes: list[Outcome]) -> None:
    def is_stored(path: FieldPath) -> bool:
        unvalidated = is_stored_unvalidated(stateful_set.gk, path, stateful_set.settings.minor)
        return unvalidated or is_replaced_volume(stateful_set, path)

    _lower(outcomes, ("api/",), is_stored)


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

    data = resource.data
    notes: list[Outcome] = []
    if isinstance(data.get("sops"), dict):
        del data["sops"]
        resource.mark_unknown(paths_where(is_encrypted, data))
        notes.append(NotChecked("with values that SOPS encrypts", repr(resource)))
    if variables and (paths := list(paths_where(has_variable, data))):
        resource.mark_unknown(paths)
        notes.append(NotChecked("with values that a deploy-time variable sets", repr(resource)))
    return notes
