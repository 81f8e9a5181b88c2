"""Evidence that an object is missing. The world is open, so not finding it proves nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from kpreflight.kube.likeness import MOST_CANDIDATES, differ_in_suffix, is_typo, is_variant
from kpreflight.kube.pods import CONTAINER_LISTS, POD_HOLDERS, pod_templates
from kpreflight.kube.producers import Products, is_external, producers_of
from kpreflight.kube.reference_sites import (
    CONFIG_MAP,
    LOOKALIKES,
    REFERRING_KINDS,
    ROLES,
    SECRET,
)
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.unit import LOOSE
from kpreflight.kube.world import Index, Scope, in_reach, may_share_namespace
from kpreflight.source.paths import FieldPath

_ONE_APP = 30  # A folder of more loose objects is a collection of unrelated things.
_NAME = ("metadata", "name")
# Custom kinds that describe traffic, policy or secrets. Any other may be an operator's order.
_PASSIVE_GROUPS = (
    *(".k8s.io", ".istio.io", "cert-manager.io", "external-secrets.io", "bitnami.com", "keda.sh"),
    *("kyverno.io", "traefik.io", "cilium.io", "openshift.io", "source.toolkit.fluxcd.io"),
)
_PASSIVE_KINDS = ("Rollout", "AnalysisTemplate", "ServiceMonitor", "PodMonitor", "PrometheusRule")


class Absence(NamedTuple):
    clue: str  # Follows "X does not exist": "; did you mean 'y'?"
    meant: Resource | None = None  # The object, or the producer of the object, that was meant.
    path: FieldPath = _NAME  # Where `meant` shows the clue.
    name: str | None = None  # The name that would mend the reference.
    is_certain: bool = False


class _Candidate(NamedTuple):
    name: str
    resource: Resource
    path: FieldPath


def exists_unseen(scope: Scope, gk: str, name: str, namespace: str | None) -> bool:
    """Whether something other than a manifest in sight accounts for the object."""
    if is_external(scope.settings, gk, name, namespace) or producers_of(scope, gk, name, namespace):
        return True
    # Loose files beside a chart or an overlay are often applied by hand, Secrets above all.
    loose = scope.world.clusters.get(LOOSE)
    if loose and loose.within(gk, name, namespace):
        return True
    return any(r.is_unknown(_NAME) for r in scope.of_kind(gk)[:MOST_CANDIDATES])


def absent(
    scope: Scope, gk: str, name: str, namespace: str | None, keys: Sequence[str] = ()
) -> Absence | None:
    """Evidence that the object is missing, or None if it is there or may be."""
    if scope.find(gk, name, namespace):
        return None
    absence = _from_state(scope, gk, namespace)
    clue = next(_clues(scope, gk, name, namespace, keys), None)
    if clue:
        absence = clue._replace(is_certain=absence is not None)
    if absence is None or exists_unseen(scope, gk, name, namespace):
        return None
    return None if name in scope.derived(_Unit).named_by_jobs else absence


def may_be_generated(scope: Scope, namespace: str | None) -> bool:
    """Whether an operator or an unrendered chart adds objects to the unit's namespace."""
    spaces = scope.derived(_Unit).operator_namespaces
    return not scope.unit.complete or any(may_share_namespace(n, namespace) for n in spaces)


def _from_state(scope: Scope, gk: str, namespace: str | None) -> Absence | None:
    """A dump says nothing about kinds that it was not asked for."""
    state = scope.world.state
    if state and state.of_kind(gk) and not may_be_generated(scope, namespace):
        return Absence(", nor is it in the cluster state", is_certain=True)
    return None


def _clues(
    scope: Scope, gk: str, name: str, namespace: str | None, keys: Sequence[str]
) -> Iterator[Absence]:
    unit = scope.derived(_Unit)
    candidates = unit.candidates(gk, namespace)
    for candidate in candidates:
        # An ExternalSecret or a Certificate is easily taken for the Secret that it makes.
        is_its_maker = gk == SECRET and candidate.resource.name == name
        if is_typo(name, candidate.name) or (is_its_maker and _is_spare(scope, gk, candidate.name)):
            yield _misnamed(candidate)
    yield from _misplaced(scope, gk, name, namespace)
    if may_be_generated(scope, namespace):
        return
    for other_gk in next((group for group in LOOKALIKES if gk in group), ()):
        for other in scope.within(other_gk, name, namespace)[:1]:
            if _is_spare(scope, other_gk, name):
                yield Absence(f"; there is a {other.kind} of that name", other, ("kind",))
    is_one_app = scope.unit.kind != "plain" or len(scope.unit.resources) < _ONE_APP
    for candidate in candidates:
        is_lone = is_one_app and len(candidates) == 1 and _would_serve(candidate, gk, name, keys)
        if (is_lone or is_variant(name, candidate.name)) and _is_spare(scope, gk, candidate.name):
            if gk in (CONFIG_MAP, SECRET) and unit.is_read_through_the_api(candidate):
                continue
            if not scope.world.within(gk, name, namespace):
                yield _misnamed(candidate)


def _would_serve(lone: _Candidate, gk: str, name: str, keys: Sequence[str]) -> bool:
    """Whether the only object of its kind, if nothing uses it, is there for this reference."""
    if differ_in_suffix(name, lone.name):
        return True
    if gk == SECRET:  # One is often made by hand, so this one has to hold a key as well.
        return any(lone.resource.at(field, key) for field in ("data", "stringData") for key in keys)
    return gk.startswith(("core/", "apps/")) or gk.endswith("/Role")


def _misnamed(candidate: _Candidate) -> Absence:
    clue = f"; did you mean '{candidate.name}'?"
    return Absence(clue, candidate.resource, candidate.path, candidate.name)


def _misplaced(scope: Scope, gk: str, name: str, namespace: str | None) -> Iterator[Absence]:
    """The right name in another namespace. Further off, only an object that nothing uses."""
    if namespace is None:
        return
    others: Sequence[Resource] = scope.named(gk, name)
    if not others and not scope.cluster.is_loose and not may_be_generated(scope, namespace):
        others = scope.cluster.named(gk, name)
        used = scope.cluster.derived(_used) if others else {}
        others = [r for r in others[:2] if r.namespace not in used.get((gk, name), ())]
    if len(others) == 1:
        clue = f"; there is one in namespace '{others[0].namespace}'"
        yield Absence(clue, others[0], ("metadata", "namespace"))


def _used(index: Index) -> dict[tuple[str, str], set[str | None]]:
    """The namespaces in which each kind and name is referred to."""
    used: dict[tuple[str, str], set[str | None]] = {}
    for referrer in index.of_kind(*REFERRING_KINDS):
        for reference in references(referrer):
            # A binding gives an account rights, but only a pod puts it to use.
            if reference.path[0] != "subjects":
                used.setdefault(reference[:2], set()).add(reference.namespace_from(referrer))
    return used


def _is_spare(scope: Scope, gk: str, name: str) -> bool:
    return (gk, name) not in (scope if scope.cluster.is_loose else scope.cluster).derived(_used)


@summary
def _words(resource: Resource) -> frozenset[str]:
    """The names that an object mentions: a workload in its command lines and environment."""
    told = [
        (
            container.get("command"),
            container.get("args"),
            [v.get("value") for v in container.get("env", ())],
        )
        for template in pod_templates(resource)
        for key in CONTAINER_LISTS
        for container in template["spec"][key].raw or ()
    ]
    body = told or [value for key, value in resource.data.items() if key != "metadata"]
    return frozenset(re.findall(r"[a-z0-9][a-z0-9.-]*", repr(body)))


class _Unit:
    """What the clues need to know of one unit."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._candidates: dict[str, dict[str | None, list[_Candidate]]] = {}
        self._custom = [
            resources
            for gk, resources in scope.by_kind.items()
            if "." in gk and not resources[0].group.endswith(".k8s.io")
        ]

    @cached_property
    def operator_namespaces(self) -> set[str | None]:
        return {
            resource.namespace
            for resources in self._custom
            if not resources[0].group.endswith(_PASSIVE_GROUPS)
            and resources[0].kind not in _PASSIVE_KINDS
            for resource in resources
        }

    @cached_property
    def named_by_jobs(self) -> frozenset[str]:
        """Any Job may create objects, and it has to name them."""
        jobs = self._scope.of_kind("batch/Job", "batch/CronJob")
        return frozenset().union(*map(_words, jobs))

    @cached_property
    def _mentioned(self) -> Counter[str]:
        readers = [*self._scope.of_kind(*POD_HOLDERS), *(r for rs in self._custom for r in rs)]
        roles = self._scope.of_kind(*ROLES)
        return Counter(word for each in (*readers, *roles) for word in _words(each))

    def is_read_through_the_api(self, candidate: _Candidate) -> bool:
        """A flag or a role names it, or a label or type offers it to some controller."""
        labels = candidate.resource.at("metadata", "labels").raw or ()
        is_offered = any(
            re.search("dashboard|datasource|secret-type|config", key) for key in labels
        )
        is_token = "service-account-token" in str(candidate.resource.root["type"].raw)
        by_its_maker = candidate.path[0] == "spec" and candidate.name in _words(candidate.resource)
        return is_offered or is_token or self._mentioned[candidate.name] > by_its_maker

    def candidates(self, gk: str, namespace: str | None) -> list[_Candidate]:
        """The unit's objects of a kind, made by controllers or not, that share a namespace."""
        if gk not in self._candidates:
            spaces = self._candidates[gk] = {}
            for resource in self._scope.of_kind(gk):
                candidate = _Candidate(resource.name, resource, _NAME)
                spaces.setdefault(resource.namespace, []).append(candidate)
            made = self._scope.derived(Products).of_kind(gk)[0] if self._custom else {}
            for name, (product, *_) in made.items():
                if product.producer.gk != gk:
                    candidate = _Candidate(name, product.producer, product.path)
                    spaces.setdefault(product.namespace, []).append(candidate)
        spaces = self._candidates[gk]
        if namespace is None and len(spaces) > MOST_CANDIDATES:
            return []
        lists = in_reach(spaces, namespace)
        return [] if sum(map(len, lists)) > MOST_CANDIDATES else list(chain(*lists))
