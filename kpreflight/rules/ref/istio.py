"""Istio routes against the subsets that DestinationRules define."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.reference_sites import DESTINATION_RULE, VIRTUAL_SERVICE
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope, may_share_namespace
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import closest, listed, quoted


def _rules_by_host(index: Index) -> dict[str, list[tuple[str | None, Resource]]]:
    hosts: dict[str, list[tuple[str | None, Resource]]] = {}
    for rule in index.of_kind(DESTINATION_RULE):
        for host in references(rule):
            hosts.setdefault(host.name, []).append((host.namespace_from(rule), rule))
    return hosts


@cross_rule("ref/missing-subset", ERROR, VIRTUAL_SERVICE)
def subsets_are_defined(routes: Resource, scope: Scope) -> Iterator[Finding]:
    for host in references(routes):
        for what, wanted, path in host.parts:
            if what != "subset":
                continue
            namespace = host.namespace_from(routes)
            candidates = scope.cluster.derived(_rules_by_host).get(host.name, ())
            rules = [rule for space, rule in candidates if may_share_namespace(space, namespace)]
            names = sorted({str(s["name"].text) for r in rules for s in r.at("spec", "subsets")})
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
