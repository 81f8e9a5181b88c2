"""A custom resource before its CRD, and an object before its Namespace."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator

from kpreflight.findings import Field, Finding, Label
from kpreflight.kube.kinds import CRD
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, defined_kind
from kpreflight.order.advice import remedy
from kpreflight.order.argocd import SKIP_DRY_RUN, ArgoCD
from kpreflight.order.faults import Fault, Need, if_hanging
from kpreflight.order.helm import Helm
from kpreflight.order.install import BEFORE_ALL, Install, Spot
from kpreflight.order.kinds import LONG_RUNNING, NAMESPACE, spec_of
from kpreflight.order.marks import SYNC_OPTIONS
from kpreflight.order.providers import Provider
from kpreflight.order.webhooks import served_as
from kpreflight.rules.deployers import has_unseen_manifests
from kpreflight.rules.order.judge import NAME, Judge
from kpreflight.wording import quoted

_BUILT_IN_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")
# A deployer is running before it installs itself.
_DEPLOYER_KINDS = ("argoproj.io/App", "toolkit.fluxcd.io/", "fluxcd.controlplane.io/")


def check_kinds(judge: Judge) -> None:
    crds: dict[str, list[Provider]] = defaultdict(list)
    for crd in judge.index.of_kind(CRD):
        crds[defined_kind(crd)[0]].append(judge.provider(crd))
    existing = judge.world.state.by_kind if judge.world.state else ()
    for gk, users in judge.index.by_kind.items():
        known = [*crds.get(gk, ()), *judge.unseen.of_kind(gk)]
        providers = known or judge.unseen.named_after(gk)
        if not providers or gk in existing or any(part in gk for part in _DEPLOYER_KINDS):
            continue
        if judge.exists(CRD, f"{served_as(judge.world, gk)[0]}.{gk.partition('/')[0]}"):
            continue
        direct = {p.spot.step.install for p in providers if p.spot and not p.is_indirect}
        for user, spot in judge.placed(users):
            install = spot.step.install
            if isinstance(install, ArgoCD) and install in direct:
                continue  # It moves the CRD up, and waits for it.
            step, stuck = install.kind_lookup(user)
            need = Need(user, Spot(step, BEFORE_ALL, False), stuck)
            fault = judge.unmet(need, providers)
            fault = fault if known else if_hanging(fault)
            if fault and not _may_come_apart(judge, fault):
                claim = f"needs {_the_crd(fault.provider)}"
                judge.report("order/crd-not-ready", fault, ("kind",), claim, _help(judge, fault))


def check_chart_crds(judge: Judge) -> Iterator[Finding]:
    """A chart that installs its CRDs only on request, where nothing else could bring them."""
    world = judge.world
    for group, (provider, value) in judge.unseen.without_crds.items():
        users = [found[0] for found in judge.index.by_kind.values() if found[0].group == group]
        if not users or judge.unseen.any_crd or judge.unseen.of_kind(users[0].gk):
            continue
        crd = f"{served_as(world, users[0].gk)[0]}.{group}"
        if not (has_unseen_manifests(world) or world.named(CRD, crd) or judge.exists(CRD, crd)):
            yield Finding(
                Field(users[0], ("kind",)),
                f"{users[0]} needs a CRD that {provider} installs only with `{value}: true`",
                related=[Label(Field(provider.resource, NAME), "installs the chart")],
                help="set that value, or list the CRD under `external` in the configuration",
                rule="order/crd-not-ready",
            )


def _may_come_apart(judge: Judge, fault: Fault) -> bool:
    """Whether an earlier command, or something that was not rendered, may bring the CRD."""
    crd, user = fault.provider.resource, fault.need.user
    is_by_hand = fault.install.tool == "kubectl" and user.unit.kind == "plain"
    if is_by_hand and crd.stream is not user.stream:
        is_kept_twice = len(judge.world.named(CRD, crd.name)) > 1
        return is_kept_twice or crd.stream.path in judge.index.derived(_bundles)
    if fault.supplier is not fault.install and not all(u.complete for u in fault.install.units):
        return True
    others = [p for p in judge.unseen.any_crd if p.resource is not fault.provider.resource]
    return bool(others) and judge.unmet(fault.need, others) is None


def _bundles(index: Index) -> set[str]:
    """An unnumbered file with an operator beside its CRDs is an install of its own."""
    paths = {server.stream.path for server in index.of_kind(*LONG_RUNNING)}
    return {path for path in paths if not os.path.basename(path)[0].isdigit()}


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
    homes = set(_BUILT_IN_NAMESPACES)
    for install in judge.installs:
        if deployer := install.deployer:
            # The first deployer's own namespace is there before it installs anything.
            if not (install.parent and install.parent.deployer):
                homes.add(deployer.namespace or "")
            for name in {unit.namespace for unit in install.units if unit.namespace}:
                if install.creates_namespace(name):
                    spot = Spot(install.steps[0], BEFORE_ALL, True)
                    declared[name].append(Provider(deployer, spot))
    awaited = {n: p for n, p in declared.items() if not (n in homes or judge.exists(NAMESPACE, n))}
    for install in judge.installs if awaited else ():
        _check_users(judge, install, awaited)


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
            fault = judge.unmet(need, declared[name])
            if fault and not judge.index.named(NAMESPACE, name):
                # The option to create a namespace is often set where it exists already.
                is_doubtful = judge.world.named(NAMESPACE, name) or _has_unseen_options(install)
                fault = None if is_doubtful else if_hanging(fault)
            if fault:
                claim = f"needs namespace {quoted(name)}"
                path = ("metadata", "namespace" if user.written_namespace else "name")
                judge.report("order/namespace-later", fault, path, claim, _create(fault, name))


def _has_unseen_options(install: Install) -> bool:
    """The Application that applies these waves is not in sight, and may create a namespace."""
    return isinstance(install, ArgoCD) and install.deployer is None


def _is_namespaced(judge: Judge, resource: Resource) -> bool:
    is_namespaced = judge.world.is_namespaced(resource.gk)
    if is_namespaced is None:
        return bool(resource.written_namespace) and not resource.kind.startswith("Cluster")
    return is_namespaced


def _create(fault: Fault, name: str) -> str | None:
    if spec_of(fault.install.deployer).at("destination", "namespace").text == name:
        return f"add `CreateNamespace=true` to `syncPolicy.syncOptions` of {fault.install}"
    if fault.provider.resource.gk != NAMESPACE and fault.install.tool == "Flux":
        return f"add a Namespace to {fault.install}; `createNamespace` acts only afterwards"
    return None
