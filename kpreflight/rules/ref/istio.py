"""Istio routes against their Gateways, and the subsets that DestinationRules define."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.absence import absent, may_be_generated
from kpreflight.kube.likeness import MOST_CANDIDATES, is_typo, is_variant
from kpreflight.kube.reference_sites import DESTINATION_RULE, SERVICE, VIRTUAL_SERVICE
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pod_index, pods_behind, service_facts, without_added_labels
from kpreflight.kube.world import Index, Scope, may_share_namespace
from kpreflight.rules.ref._evidence import closest_match
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import closest, listed, quoted


def _rules_by_host(index: Index) -> dict[str, list[tuple[str | None, Resource]]]:
    hosts: dict[str, list[tuple[str | None, Resource]]] = {}
    for rule in index.of_kind(DESTINATION_RULE):
        for host in references(rule):
            hosts.setdefault(host.name, []).append((host.namespace_from(rule), rule))
    return hosts


@cross_rule("ref/missing-subset", ERROR, VIRTUAL_SERVICE, ("ref/selects-nothing",))
def subsets_are_defined(routes: Resource, scope: Scope) -> Iterator[Finding]:
    for host in references(routes):
        for what, wanted, path in host.parts:
            if what != "subset":
                continue
            namespace = host.namespace_from(routes)
            candidates = scope.cluster.derived(_rules_by_host).get(host.name, ())
            rules = [rule for space, rule in candidates if may_share_namespace(space, namespace)]
            names = sorted({str(s["name"].text) for r in rules for s in r.at("spec", "subsets")})
            is_used = routes.at(*path[:-2], "weight").raw != 0
            if is_used and len(rules) == 1 and rules[0].unit is routes.unit:
                for service in scope.within(SERVICE, host.name, namespace):
                    yield from _empty_subset(rules[0], str(wanted), service, scope)
            if not rules:
                yield from _rule_for_no_service(routes, host.name, str(wanted), scope)
            if not rules or wanted in names:
                continue
            meant = closest(str(wanted), names)
            is_beside = any(rule.unit is routes.unit for rule in rules)
            yield Finding(
                Field(routes, path),
                f"no DestinationRule for {quoted(host.name)} defines the subset {quoted(wanted)},"
                " so its requests get 503",
                related=[Label(Field(rules[0], ("spec", "subsets")), "subsets defined here")],
                help=f"it has {listed(map(quoted, names))}" if names else "add it to `subsets`",
                fix=Fix.unsafe(f"use '{meant}'", Edit("set", path, meant)) if meant else None,
                severity=ERROR if is_beside else WARNING,
            )


def _rule_for_no_service(
    routes: Resource, name: str, subset: str, scope: Scope
) -> Iterator[Finding]:
    """The unit defines the subset, for a host that is a near miss of the routed Service."""
    for rule in scope.of_kind(DESTINATION_RULE)[:MOST_CANDIDATES]:
        if any(each["name"].text == subset for each in rule.at("spec", "subsets")):
            for host in references(rule):
                is_alike = is_variant(host.name, name) or is_typo(host.name, name)
                if is_alike and scope.named(SERVICE, name) and not scope.find(SERVICE, host.name):
                    yield Finding(
                        Field(rule, host.path),
                        f"the subset {quoted(subset)} is defined for {quoted(host.name)}, not for"
                        f" {quoted(name)}, so its requests get 503",
                        related=[Label(Field(routes, ("metadata", "name")), "routes to it")],
                        severity=WARNING,
                    )


def _empty_subset(rule: Resource, name: str, service: Resource, scope: Scope) -> Iterator[Finding]:
    selected, namespace = pods_behind(service, scope), service.namespace
    labels = next((s["labels"] for s in rule.at("spec", "subsets") if s["name"].text == name), None)
    # A Rollout labels its pods as a release proceeds.
    if not labels or not selected or any(workload.kind == "Rollout" for workload, _ in selected):
        return
    anywhere = scope.world.derived(pod_index)
    if anywhere.has_unknown_labels(namespace) or may_be_generated(scope, namespace):
        return
    own = {key: str(value) for key, value in without_added_labels(labels.mapping).items()}
    if not anywhere.matching({**(service_facts(service).selector or {}), **own}, namespace):
        workload, pods = selected[0]
        yield Finding(
            labels,
            f"no pod of {service!r} has the labels of the subset {quoted(name)},"
            " so its requests get 503",
            related=[Label(Field(workload, (*pods.path, "metadata", "labels")), "their labels")],
            rule="ref/selects-nothing",
            severity=WARNING,
        )


@cross_rule("ref/missing-object", WARNING, VIRTUAL_SERVICE)
def gateways_exist(routes: Resource, scope: Scope) -> Iterator[Finding]:
    for entry in routes.at("spec", "gateways"):
        written, _, name = (entry.text or "mesh").rpartition("/")
        if name == "mesh" or "." in name + written:
            continue
        namespace = written or routes.namespace
        if absence := absent(scope, "networking.istio.io/Gateway", name, namespace):
            place = f" in namespace {quoted(namespace)}" if namespace else ""
            yield Finding(
                entry,
                f"no Gateway {quoted(name)} is defined{place}{absence.clue}",
                related=closest_match(absence),
                help="a Gateway in another namespace is written NAMESPACE/NAME",
            )
