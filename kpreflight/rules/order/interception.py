"""An object that a fail-closed webhook intercepts before the webhook can answer."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Label
from kpreflight.kube.kinds import CRD, WEBHOOK_CONFIGURATIONS
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_of
from kpreflight.kube.world import defined_kind
from kpreflight.order.backend import backend_of, has_conversion
from kpreflight.order.faults import Fault, Need
from kpreflight.order.install import Install, Spot, Step
from kpreflight.order.kinds import POD
from kpreflight.order.providers import Provider
from kpreflight.order.timeline import Order
from kpreflight.order.webhooks import Admission, Callee, Request, callees, creation_of, versions_of
from kpreflight.rules.order.judge import NAME, Judge
from kpreflight.settings import Table

RULE = "order/webhook-not-ready"


def check_webhooks(judge: Judge) -> None:
    converting = filter(has_conversion, judge.index.of_kind(CRD))
    for holder, spot in judge.placed([*judge.index.of_kind(*WEBHOOK_CONFIGURATIONS), *converting]):
        for callee in callees(holder):
            if callee.fails_closed:
                _check_callee(judge, callee, spot)
    for provider, row in judge.unseen.intercepting:
        _check_chart(judge, provider, row)


def _check_callee(judge: Judge, callee: Callee, registered: Spot) -> None:
    holder = callee.node.resource
    backend = backend_of(callee, judge.world.scope(holder.unit))
    if backend is None or judge.exists(backend.service.gk, *callee.address):
        return
    parts = [([backend.service], Order.EARLIER), (backend.workloads, Order.READY)]
    parts.append((backend.certificates, Order.EARLIER))
    needed = [([judge.provider(r) for r in found], wanted) for found, wanted in parts if found]
    label = Label(callee.node["name"] or callee.service, "fails closed")
    too_soon = _starting_steps(registered.step.install)
    for user, spot, is_for_pods in _intercepted(judge, callee):
        if spot.step in too_soon or user in backend.workloads or user is backend.service:
            continue
        order = judge.timeline.compare(registered, spot)
        install = spot.step.install
        if order == Order.LATER:
            continue
        is_certain = order >= Order.EARLIER
        stuck = spot.step.end if is_for_pods else install.stuck_by_refusal(spot.step)
        for providers, wanted in needed:
            fault = judge.unmet(Need(user, spot, stuck if is_certain else None, wanted), providers)
            # A controller tries for ever to create pods, so only a deadlock stops them.
            if fault and (not is_for_pods or (fault.is_deadlock and spot.is_awaited)):
                subject = "has pods that go" if is_for_pods else "goes"
                # Helm 3 sorts webhook configurations among custom resources, by kind.
                is_helm_4 = install.tool == "Helm" and spot.step is registered.step
                when = " under Helm 4" if is_helm_4 and user.kind < holder.kind else ""
                claim = f"{subject} through {callee.title}{when} and so needs {fault.provider}"
                judge.report(RULE, fault, NAME, claim, related=[label])
                break


def _intercepted(judge: Judge, callee: Callee) -> Iterator[tuple[Resource, Spot, bool]]:
    """Each object, and whether it is the pods that it makes that are intercepted."""
    holder, index = callee.node.resource, judge.index
    if holder.gk == CRD:
        stored = [each.get("name") for each in versions_of(holder) if each.get("storage")]
        users = [r for r in index.of_kind(defined_kind(holder)[0]) if r.version not in stored]
        yield from ((user, spot, False) for user, spot in judge.placed(users))
        return
    admission = Admission(callee.node, judge.world.scope(holder.unit))
    for gk, resources in index.by_kind.items():
        if admission.may_cover(gk):
            for user, spot in judge.placed(resources):
                if admission.covers(gk, user.version) and admission.intercepts(creation_of(user)):
                    yield user, spot, False
    if admission.covers(POD, "v1"):
        for user, spot in judge.placed(index.of_kind(*(gk for gk in POD_HOLDERS if gk != POD))):
            requests = (Request(POD, "v1", "", user.namespace, p.labels) for p in pods_of(user))
            if spot.is_awaited and any(map(admission.intercepts, requests)):
                yield user, spot, True


def _check_chart(judge: Judge, provider: Provider, row: Table) -> None:
    """The chart brings its webhooks with it, so what comes before it is not intercepted."""
    names, index = row["intercepts"], judge.index
    kinds = [gk for gk in index.by_kind if gk in names or gk.partition("/")[0] in names]
    for user, spot in judge.placed(index.of_kind(*kinds)):
        fault = judge.unmet(Need(user, spot, None, Order.READY), [provider])
        if fault and fault.order != Order.LATER and not _is_too_soon_to_be_seen(fault, row):
            claim = f"goes through a webhook of {provider}"
            judge.report(RULE, fault, NAME, claim)


def _is_too_soon_to_be_seen(fault: Fault, row: Table) -> bool:
    """Whether the object is applied at once, while the chart's webhooks take time to appear."""
    user, install = fault.need.user, fault.install
    if fault.supplier is install:
        return bool(row.get("registers-at-run-time")) or user.unit.chart == fault.provider.chart
    return fault.need.spot.step in _starting_steps(fault.supplier)


def _starting_steps(install: Install) -> set[Step]:
    """Those that apply its deployer, and its parent's. They are over before it has begun."""
    return {
        each.parent.spots[each.anchor].step
        for each in install.lineage()
        if each.parent and each.anchor
    }
