"""Decides, from identities and summaries alone, whether a cluster has an order to judge."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Outcome
from kpreflight.kube.kinds import CRD, WEBHOOK_CONFIGURATIONS
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import Cluster, Scope
from kpreflight.order import DEFINERS, SUBSCRIPTION
from kpreflight.order.marks import marks
from kpreflight.rules.registry import EVERY_OBJECT, cluster_rule, prepare

# Where nothing waits, only these kinds make one object depend on the turn of another.
_PREREQUISITES = frozenset(
    (CRD, *WEBHOOK_CONFIGURATIONS, "core/Namespace", SUBSCRIPTION, *DEFINERS)
)
_RULES = ("crd-not-ready", "namespace-later", "needed-later", "hook-gone", "invalid-annotation")

prepare("order", EVERY_OBJECT, marks)


@cluster_rule("order/webhook-not-ready", WARNING, EVERY_OBJECT, tuple(f"order/{r}" for r in _RULES))
def first_install(cluster: Cluster) -> Iterator[Outcome]:
    """One rule for all of these, so that one cause gets one finding."""
    # Loose folders have no order between them.
    groups = [[unit] for unit in cluster.units] if cluster.is_loose else [cluster.units]
    for units in groups:
        if any(map(_has_order, units)):
            index = cluster.world.scope(units[0]) if cluster.is_loose else cluster
            yield from _judged(index, units)


def _judged(index: Cluster | Scope, units: list[Unit]) -> Iterator[Outcome]:
    from kpreflight.rules.order import annotations, definitions, hooks, interception, startup
    from kpreflight.rules.order.judge import Judge

    judge = Judge(index, units)
    definitions.check_kinds(judge)
    definitions.check_namespaces(judge)
    interception.check_webhooks(judge)
    startup.check_startup(judge)
    yield from judge.findings()
    yield from definitions.check_chart_crds(judge)
    yield from annotations.check_annotations(judge)
    yield from hooks.check_hooks(judge)


def _has_order(unit: Unit) -> bool:
    return bool(unit.deployer) or any(r.gk in _PREREQUISITES or marks(r) for r in unit.resources)
