"""The objects whose health a Flux Kustomization waits for."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.absence import absent
from kpreflight.kube.resource import Resource, group_kind
from kpreflight.kube.world import Scope, World
from kpreflight.rules.ref._evidence import closest_match
from kpreflight.rules.registry import cross_rule
from kpreflight.units.layout import FLUX_KUSTOMIZATION
from kpreflight.wording import quoted


def _deployed(world: World) -> dict[Resource, Scope]:
    return {unit.deployer: world.scope(unit) for unit in world.units if unit.deployer}


@cross_rule("ref/missing-object", WARNING, FLUX_KUSTOMIZATION)
def checked_objects_exist(kustomization: Resource, scope: Scope) -> Iterator[Finding]:
    spec, deployed = kustomization.root["spec"], scope.world.derived(_deployed).get(kustomization)
    if deployed is None or spec.get("wait"):
        return
    for check in spec["healthChecks"]:
        kind = str(check["kind"].text)
        gk = group_kind(check["apiVersion"].text or "", kind)
        name, namespace = check["name"].text, check["namespace"].text
        if absence := name and absent(deployed, gk, name, namespace):
            yield Finding(
                check[absence.path[-1]] or check["name"],
                f"{kustomization!r} never becomes ready: it checks {kind} {quoted(name)},"
                f" which is not defined{absence.clue}",
                related=closest_match(absence),
            )
