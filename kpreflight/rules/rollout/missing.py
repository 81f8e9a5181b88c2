"""Objects that a Rollout or a Canary names, and that there is reason to think absent."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kpreflight.findings import WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.absence import Absence, absent, exists_unseen, may_be_generated
from kpreflight.kube.likeness import is_variant
from kpreflight.kube.reference_sites import DESTINATION_RULE, LOOKALIKES, SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.selectors import has_labels
from kpreflight.kube.services import service_facts
from kpreflight.kube.world import Index, Scope, may_share_namespace
from kpreflight.rules.links import Link, certainty
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.rollout import (
    ANALYSIS_TEMPLATE,
    ANALYSIS_TEMPLATES,
    CLUSTER_ANALYSIS_TEMPLATE,
    EVERY_KIND,
    FLAGGER_CANARY,
)
from kpreflight.rules.rollout._targets import (
    links_of,
    pod_labels,
    services_of,
    virtual_services_of,
)
from kpreflight.units.layout import HELM_RELEASE
from kpreflight.wording import quoted

# Among more unused objects than this, that one of them fits is chance.
_MOST_SPARES = 20


@cross_rule("rollout/missing-object", WARNING, EVERY_KIND)
def missing_object(referrer: Resource, scope: Scope) -> Iterator[Finding]:
    is_flagger = referrer.gk == FLAGGER_CANARY
    effect = "the Canary cannot run without it" if is_flagger else "the Rollout stops without it"
    for wanted in links_of(referrer):
        _, gk, name, namespace = wanted
        if scope.find(gk, name, namespace) or exists_unseen(scope, gk, name, namespace):
            continue
        if finding := _in_the_other_scope(wanted, scope):
            yield finding
        elif absence := absent(scope, gk, name, namespace) or _from_neighbours(wanted, scope):
            yield wanted.missing(absence, effect)


def _in_the_other_scope(wanted: Link, scope: Scope) -> Finding | None:
    if wanted.gk not in ANALYSIS_TEMPLATES:
        return None
    referrer, switch = wanted.node.resource, wanted.node.parent["clusterScope"]
    if wanted.gk == ANALYSIS_TEMPLATE:
        others = scope.find(CLUSTER_ANALYSIS_TEMPLATE, wanted.name)
        sought = "the namespace"
        fix = Fix.unsafe("set `clusterScope: true`", Edit.set(switch, True))
    else:
        others = scope.find(ANALYSIS_TEMPLATE, wanted.name, referrer.namespace)
        sought = "the cluster's scope"
        fix = Fix.unsafe("remove `clusterScope`", Edit.remove(switch))
    if not others:
        return None
    return Finding(
        switch or wanted.node,
        f"{quoted(wanted.name)} is sought in {sought}, but its kind is {others[0].kind}",
        related=[Label(Field(others[0], ("kind",)), "defined here")],
        help=fix.title,
        fix=fix,
        severity=certainty(referrer, others[0]),
    )


def _from_neighbours(wanted: Link, scope: Scope) -> Absence | None:
    """What the unit holds instead of the object, or that ships with it."""
    referrer = wanted.node.resource
    # A Canary counts as an operator's order, and what Flagger makes is already accounted for.
    is_open = may_be_generated(scope, wanted.namespace) and referrer.gk != FLAGGER_CANARY
    if is_open or not scope.unit.complete or scope.of_kind(HELM_RELEASE):
        return None
    for gk in next((kinds for kinds in LOOKALIKES if wanted.gk in kinds), ()):
        for other in scope.named(gk, wanted.name):
            if other is not referrer and may_share_namespace(other.namespace, wanted.namespace):
                return Absence(f"; there is a {other.kind} of that name", other, ("kind",))
    spares = scope.derived(_spares).get(wanted.gk, [])[:_MOST_SPARES]
    spares = [each for each in spares if may_share_namespace(each.namespace, wanted.namespace)]
    if wanted.gk == SERVICE:
        spares = _selecting(referrer, spares, scope)
    spares = [spare for spare in spares if is_variant(spare.name, wanted.name)] or spares
    if len(spares) == 1:
        return Absence(f"; did you mean '{spares[0].name}'?", spares[0], name=spares[0].name)
    companions = {SERVICE: services_of, DESTINATION_RULE: virtual_services_of}.get(wanted.gk)
    for named in companions(referrer.root) if companions else ():
        if (found := named.target(scope)) and found.unit is referrer.unit:
            return Absence(f", although {found.kind} {quoted(found.name)} is", found)
    return None


def _selecting(rollout: Resource, services: list[Resource], scope: Scope) -> list[Resource]:
    labels = pod_labels(rollout, scope)
    if labels is None or not labels.known:
        return []
    selectors = ((service, service_facts(service).selector) for service in services)
    return [
        service for service, wanted in selectors if wanted and has_labels(labels.mapping, wanted)
    ]


def _spares(unit: Index) -> dict[str, list[Resource]]:
    """By kind, the objects that nothing of this family names."""
    links = (found for referrer in unit.of_kind(*EVERY_KIND) for found in links_of(referrer))
    named: dict[str, set[str]] = defaultdict(set)
    for found in links:
        named[found.gk].add(found.name)
    return {gk: [r for r in unit.of_kind(gk) if r.name not in names] for gk, names in named.items()}
