"""A custom resource before its CRD, and an object before its Namespace."""

from __future__ import annotations

from collections import defaultdict

from kpreflight.kube.kinds import CRD
from kpreflight.kube.producers import is_external
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import World, defined_kind
from kpreflight.order.advice import remedy
from kpreflight.order.argocd import SKIP_DRY_RUN, ArgoCD
from kpreflight.order.faults import Fault, Need
from kpreflight.order.helm import Helm
from kpreflight.order.install import Install, Spot
from kpreflight.order.kinds import NAMESPACE, spec_of
from kpreflight.order.marks import SYNC_OPTIONS
from kpreflight.order.providers import Provider
from kpreflight.rules.order.judge import Judge
from kpreflight.wording import quoted

_BEFORE_ALL = (-1, "")
_BUILT_IN_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")
# A deployer is running before it installs itself.
_DEPLOYER_KINDS = ("argoproj.io/App", "toolkit.fluxcd.io/", "fluxcd.controlplane.io/")


def check_kinds(judge: Judge) -> None:
    crds: dict[str, list[Provider]] = defaultdict(list)
    for crd in judge.index.of_kind(CRD):
        crds[defined_kind(crd)[0]].append(judge.provider(crd))
    existing = judge.world.derived(_existing_kinds)
    for gk, users in judge.index.by_kind.items():
        providers = [*crds.get(gk, ()), *judge.unseen.of_kind(gk)]
        if not providers or gk in existing or any(part in gk for part in _DEPLOYER_KINDS):
            continue
        if any(is_external(judge.world.settings, CRD, p.resource.name, None) for p in providers):
            continue
        direct = {p.spot.step.install for p in providers if p.spot and not p.is_indirect}
        for user, spot in judge.placed(users):
            install = spot.step.install
            if isinstance(install, ArgoCD) and install in direct:
                continue  # It moves the CRD up, and waits for it.
            step, stuck = install.kind_lookup(user)
            need = Need(user, Spot(step, _BEFORE_ALL, False), stuck)
            fault = judge.unmet(need, providers)
            if fault and not _may_come_unseen(judge, fault):
                claim = f"needs {_the_crd(fault.provider)}"
                judge.report("order/crd-not-ready", fault, ("kind",), claim, _help(judge, fault))


def _existing_kinds(world: World) -> set[str]:
    state = world.state
    return {*state.by_kind, *(defined_kind(c)[0] for c in state.of_kind(CRD))} if state else set()


def _may_come_unseen(judge: Judge, fault: Fault) -> bool:
    """Whether something that was not rendered may bring the CRD in time."""
    if fault.supplier is not fault.install and not all(u.complete for u in fault.install.units):
        return True
    others = [p for p in judge.unseen.any_crd if p.resource is not fault.provider.resource]
    return bool(others) and judge.unmet(fault.need, others) is None


def _the_crd(provider: Provider) -> str:
    return f"the CRD from {provider}" if provider.resource.gk != CRD else "its CRD"


def _help(judge: Judge, fault: Fault) -> str | None:
    install, user = fault.install, fault.need.user
    if isinstance(install, Helm) and fault.supplier is install and not fault.provider.chart:
        return "move the CRD to the chart's `crds/` folder, or to a release of its own"
    is_own_child = install in fault.supplier.lineage()
    if isinstance(install, ArgoCD) and is_own_child and not install.skips_dry_run(user):
        skip = f"set `{SYNC_OPTIONS}: {SKIP_DRY_RUN}` on {user}"
        is_later = install.spots[user].step.index > _step_index(fault, install)
        return skip if is_later else f"{skip}, and {remedy(fault, judge.timeline)}"
    return None


def _step_index(fault: Fault, install: Install) -> int:
    spot = install.spots.get(fault.meeting.provider) if fault.meeting else None
    return (spot or install.unseen).step.index


def check_namespaces(judge: Judge) -> None:
    declared: dict[str, list[Provider]] = defaultdict(list)
    for namespace in judge.index.of_kind(NAMESPACE):
        declared[namespace.name].append(judge.provider(namespace))
    for install in judge.installs:
        # A deployer's own namespace is there before it installs anything.
        top = install.root.deployer or next(
            (each.deployer for each in install.lineage() if each.parent is install.root), None
        )
        declared.pop((top and top.namespace) or "", None)
    for install in judge.installs:
        for name in {unit.namespace for unit in install.units}:
            if name in declared and install.deployer and install.creates_namespace(name):
                spot = Spot(install.steps[0], _BEFORE_ALL, True)
                declared[name].append(Provider(install.deployer, spot))
    for name in list(declared):
        is_there = name in _BUILT_IN_NAMESPACES or judge.exists(NAMESPACE, name)
        if is_there or is_external(judge.world.settings, NAMESPACE, name, None):
            del declared[name]
    for install in judge.installs if declared else ():
        _check_users(judge, install, declared)


def _check_users(judge: Judge, install: Install, declared: dict[str, list[Provider]]) -> None:
    # The first user of a namespace is the one that can be too early.
    judged: set[str | None] = set()
    for step in install.steps:
        for user in step.resources:
            name = user.namespace
            if name in judged or name not in declared or not _is_namespaced(judge, user):
                continue
            judged.add(name)
            if install.creates_namespace(name):
                continue
            need = Need(user, install.spots[user], install.stuck_by_refusal(step))
            if fault := judge.unmet(need, declared[name]):
                claim = f"needs namespace {quoted(name)}"
                path = ("metadata", "namespace" if user.written_namespace else "name")
                judge.report("order/namespace-later", fault, path, claim, _create(fault, name))


def _is_namespaced(judge: Judge, resource: Resource) -> bool:
    is_namespaced = judge.world.is_namespaced(resource.gk)
    if is_namespaced is None:
        return bool(resource.written_namespace) and not resource.kind.startswith("Cluster")
    return is_namespaced


def _create(fault: Fault, name: str) -> str | None:
    if spec_of(fault.install.deployer).at("destination", "namespace").text == name:
        return f"add `CreateNamespace=true` to `syncPolicy.syncOptions` of {fault.install}"
    return None
