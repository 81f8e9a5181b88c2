"""A hook or an early wave that is awaited, and itself waits for something that comes later."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.producers import producers_of
from kpreflight.kube.reference_sites import CLAIM, SERVICE, TO_START, TO_WORK
from kpreflight.kube.references import Reference, references
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_behind
from kpreflight.kube.world import Index, Scope
from kpreflight.order.faults import Need, if_hanging
from kpreflight.order.hosts import awaited_hosts
from kpreflight.order.install import BEFORE_ALL, Install, Spot
from kpreflight.order.kinds import API_SERVICE, CERTIFICATE, JOB
from kpreflight.order.providers import Provider
from kpreflight.rules.order.judge import NAME, NEEDED_LATER, Judge
from kpreflight.source.paths import FieldPath
from kpreflight.units.layout import HELM_RELEASE
from kpreflight.wording import quoted

_STORAGE_CLASS = "storage.k8s.io/StorageClass"
_BINDINGS = tuple(f"rbac.authorization.k8s.io/{k}RoleBinding" for k in ("", "Cluster"))
# Not healthy until all that they refer to exists.
_DEPENDENT = (
    *(CERTIFICATE, HELM_RELEASE, API_SERVICE, CLAIM, "external-secrets.io/ExternalSecret"),
    "autoscaling/HorizontalPodAutoscaler",
)
# The classes of k3s, EKS, GKE and AKS that bind a claim only for its first pod.
_LAZY_CLASSES = ("local-path", "gp2", "standard-rwo", "premium-rwo", "managed-csi")


class _Want(NamedTuple):
    path: FieldPath
    claim: str  # Reads between the user and the provider.
    providers: list[Provider]
    is_certain: bool = True


def check_startup(judge: Judge) -> None:
    for user, spot in judge.placed(judge.index.of_kind(*POD_HOLDERS, *_DEPENDENT)):
        # Nothing can be held up by a step that nothing follows.
        if not (spot.is_awaited and spot.step.end.later):
            continue
        scope = judge.world.scope(user.unit)
        for want in _wants(judge, user, scope):
            fault = judge.unmet(Need(user, spot, spot.step.end), want.providers)
            fault = fault if want.is_certain else if_hanging(fault)
            if fault and fault.is_deadlock:
                judge.report(NEEDED_LATER, fault, want.path, f"{want.claim} {fault.provider}")
    for install in judge.installs:
        # One that manages itself was started by hand, along with its variables.
        if install.deployer and install.parent and install.tool == "Flux":
            _check_variables(judge, install, install.deployer)


def _check_variables(judge: Judge, install: Install, kustomization: Resource) -> None:
    need = Need(kustomization, Spot(install.steps[0], BEFORE_ALL, False), install.start)
    for reference in references(kustomization):
        if reference.need == TO_WORK:
            providers = providers_for(judge, kustomization, reference)
            if fault := if_hanging(judge.unmet(need, providers)):
                claim = f"takes its variables from {fault.provider}"
                help = f"apply {fault.provider} with another Kustomization, which runs first"
                judge.report(NEEDED_LATER, fault, reference.path, claim, help)


def _wants(judge: Judge, user: Resource, scope: Scope) -> Iterator[_Want]:
    if user.at("spec", "replicas").raw == 0 or user.at("spec", "suspend").raw is True:
        return
    for reference in references(user):
        if is_vital(user, reference):
            providers = providers_for(judge, user, reference)
            is_made = any(provider.is_indirect for provider in providers)
            made = f"{reference.gk.partition('/')[2]} {quoted(reference.name)} from"
            yield _Want(reference.path, f"waits for {made}" if is_made else "waits for", providers)
            if user.gk == API_SERVICE:
                yield _Want(reference.path, "waits for", _servers(judge, providers))
    if user.gk == CLAIM and _binds_late(user, scope):
        pods = judge.index.derived(_claimants).get((user.namespace, user.name), ())
        yield _Want(NAME, "binds only for a pod, so it waits for", [*map(judge.provider, pods)])
    if user.gk in POD_HOLDERS:
        yield from _likely_wants(judge, user, scope)


def is_vital(user: Resource, reference: Reference) -> bool:
    if user.gk in (CLAIM, API_SERVICE):
        return True
    return reference.need == (TO_WORK if user.gk in _DEPENDENT else TO_START)


def providers_for(judge: Judge, user: Resource, reference: Reference) -> list[Provider]:
    """The object that is referred to, and whatever makes it. Empty if it exists beforehand."""
    gk, name, namespace = reference.gk, reference.name, reference.namespace_from(user)
    scope = judge.world.scope(user.unit)
    if judge.exists(gk, name, namespace):
        return []
    made = [judge.provider(p.producer, True) for p in producers_of(scope, gk, name, namespace)]
    return [*map(judge.provider, scope.find(gk, name, namespace)), *made]


def _servers(judge: Judge, services: list[Provider]) -> list[Provider]:
    found = [service.resource for service in services if not service.is_indirect]
    behind = (pods_behind(service, judge.world.scope(service.unit)) or () for service in found)
    return [judge.provider(workload) for selected in behind for workload, _ in selected]


def _binds_late(claim: Resource, scope: Scope) -> bool:
    name = claim.at("spec", "storageClassName").raw
    if claim.at("spec", "volumeName"):
        return False
    if name is None:
        classes = [c for c in scope.cluster.of_kind(_STORAGE_CLASS) if _is_default(c)]
    else:
        classes = scope.find(_STORAGE_CLASS, str(name))
    modes = {each.at("volumeBindingMode").raw for each in classes}
    return modes == {"WaitForFirstConsumer"} if modes else name in _LAZY_CLASSES


def _is_default(storage_class: Resource) -> bool:
    key = "storageclass.kubernetes.io/is-default-class"
    return bool(storage_class.at("metadata", "annotations", key).raw == "true")


def _claimants(index: Index) -> dict[tuple[str | None, str], list[Resource]]:
    return _referrers(index, POD_HOLDERS, CLAIM)


def _grants(index: Index) -> dict[tuple[str | None, str], list[Resource]]:
    return _referrers(index, _BINDINGS, "core/ServiceAccount")


def _referrers(
    index: Index, kinds: tuple[str, ...], gk: str
) -> dict[tuple[str | None, str], list[Resource]]:
    found: dict[tuple[str | None, str], list[Resource]] = {}
    for referrer in index.of_kind(*kinds):
        for reference in references(referrer):
            if reference.gk == gk:
                key = reference.namespace_from(referrer), reference.name
                found.setdefault(key, []).append(referrer)
    return found


def _likely_wants(judge: Judge, user: Resource, scope: Scope) -> Iterator[_Want]:
    """What pods need in most cases, though the manifests do not prove it."""
    for reference in references(user):
        if "imagePullSecrets" in reference.path:
            providers = providers_for(judge, user, reference)
            yield _Want(reference.path, "pulls its image with", providers, False)
        elif reference.path[-1] == "serviceAccountName" and _calls_the_api(user):
            bindings = judge.index.derived(_grants).get((user.namespace, reference.name), ())
            providers = [*map(judge.provider, bindings)]
            yield _Want(reference.path, "gets its rights from", providers, False)
    for path, name, namespace in awaited_hosts(user):
        if not judge.exists(SERVICE, name, namespace):
            services = scope.find(SERVICE, name, namespace)
            yield _Want(path, "connects to", [*map(judge.provider, services)], False)


def _calls_the_api(user: Resource) -> bool:
    clients = r"\b(kubectl|oc|helm|certgen)\b(?!\.sh)"
    pod = user.at("spec", "template", "spec")
    return user.gk == JOB and bool(re.search(clients, repr(pod.raw)))
