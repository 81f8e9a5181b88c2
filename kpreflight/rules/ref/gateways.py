"""Gateway API references that need the consent of their target."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Field, Finding, Label
from kpreflight.kube.absence import may_be_generated
from kpreflight.kube.reference_sites import GATEWAY, ROUTES
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope, World
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import quoted

_GRANT = "gateway.networking.k8s.io/ReferenceGrant"


def _grants(world: World) -> dict[str | None, list[Resource]]:
    spaces: dict[str | None, list[Resource]] = {}
    for grant in world.with_state(_GRANT):
        spaces.setdefault(grant.namespace, []).append(grant)
    return spaces


@cross_rule("ref/not-permitted", WARNING, (GATEWAY, *ROUTES))
def crossings_are_permitted(referrer: Resource, scope: Scope) -> Iterator[Finding]:
    home = referrer.namespace
    for reference in references(referrer) if home else ():
        namespace = reference.namespace_from(referrer)
        targets = scope.find(reference.gk, reference.name, namespace)
        if namespace == home or not targets:
            continue
        where = Field(referrer, (*reference.path[:-1], "namespace"))
        if reference.gk != GATEWAY:
            if _lacks_grant(referrer, targets[0], scope):
                yield Finding(
                    where,
                    f"no ReferenceGrant in namespace {quoted(namespace)} lets {referrer!r} use"
                    f" {targets[0]!r}",
                    help=f"add one there, from kind {referrer.kind} in namespace {quoted(home)}",
                )
        elif all(map(_admits_only_its_own, targets)):
            yield Finding(
                where,
                f"{targets[0]!r} admits only routes of its own namespace, not of {quoted(home)}",
                related=[Label(Field(targets[0], ("spec", "listeners")), "its listeners")],
                help="set `allowedRoutes.namespaces.from` on a listener to 'All' or 'Selector'",
            )


def _admits_only_its_own(gateway: Resource) -> bool:
    listeners = gateway.at("spec", "listeners")
    sources = {each.at("allowedRoutes", "namespaces", "from").text or "Same" for each in listeners}
    return sources == {"Same"}


def _lacks_grant(referrer: Resource, target: Resource, scope: Scope) -> bool:
    """A grant ships with the object that it offers. A mesh route needs none."""
    is_for_a_mesh = any(p.get("kind") == "Service" for p in referrer.at("spec", "parentRefs"))
    if is_for_a_mesh or target.unit.kind == "state":
        return False
    if may_be_generated(scope.world.scope(target.unit), target.namespace):
        return False
    grants = scope.world.derived(_grants)
    return not any(
        (source["kind"].text, source["namespace"].text) == (referrer.kind, referrer.namespace)
        for grant in (*grants.get(target.namespace, ()), *grants.get(None, ()))
        for source in grant.at("spec", "from")
    )
