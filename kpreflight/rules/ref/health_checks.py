"""The objects whose health a Flux Kustomization waits for."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Field, Finding, Label
from kpreflight.kube.absence import absent
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope, World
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
        group, kind = (check["apiVersion"].text or "").rpartition("/")[0], check["kind"].text
        name, namespace = check["name"].text, check["namespace"].text
        if absence := name and absent(deployed, f"{group or 'core'}/{kind}", name, namespace):
            meant = absence.meant
            yield Finding(
                check[absence.path[-1]] or check["name"],
                f"{kustomization!r} never becomes ready: it checks {kind} {quoted(name)},"
                f" which is not defined{absence.clue}",
                related=[Label(Field(meant, absence.path), "closest match")] if meant else (),
            )
