"""Subscriptions, and the catalogs that they draw from."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.absence import Absence, absent, exists_unseen
from kpreflight.kube.likeness import is_typo
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope
from kpreflight.rules.links import Link, link
from kpreflight.rules.olm import CATALOG_SOURCE, CHANNEL, SUBSCRIPTION
from kpreflight.rules.olm._catalog import packages_named
from kpreflight.rules.olm.fields import is_lacking
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.wording import listed, quoted

# Where installations keep the catalogs that every namespace sees.
_MARKETPLACE = ("openshift-marketplace",)
_GLOBAL_NAMESPACES = ("olm", "operator-lifecycle-manager", *_MARKETPLACE)
_STOCK_CATALOGS = {
    "operatorhubio-catalog": _GLOBAL_NAMESPACES,
    **dict.fromkeys(("redhat-operators", "certified-operators"), _MARKETPLACE),
    **dict.fromkeys(("community-operators", "redhat-marketplace"), _MARKETPLACE),
}


@rule("olm/invalid-subscription", ERROR, SUBSCRIPTION)
def invalid_subscription(subscription: Node) -> Iterator[Finding]:
    spec = subscription["spec"]
    for field in (spec["name"], spec["source"], spec["sourceNamespace"]):
        if is_lacking(field):
            yield Finding(field, f"a Subscription needs `spec.{field.key}`")
    approval = spec["installPlanApproval"]
    if approval.text and approval.text not in ("Automatic", "Manual"):
        is_manual = approval.text.lower() == "manual"
        yield Finding(
            approval,
            f"{quoted(approval.text)} is not 'Manual', so upgrades are automatic",
            fix=Fix.safe("write 'Manual'", Edit.set(approval, "Manual")) if is_manual else None,
            severity=WARNING,
        )


def _neighbours(subscription: Resource, scope: Scope) -> Index:
    """What is surely applied to the same cluster."""
    return scope if scope.cluster.is_loose or subscription.namespace is None else scope.cluster


def _subscribers(index: Index) -> dict[tuple[str | None, str], Resource]:
    subscriptions = reversed(index.of_kind(SUBSCRIPTION))
    return {(each.namespace, str(each.at("spec", "name").raw)): each for each in subscriptions}


@cross_rule("olm/invalid-subscription", ERROR, SUBSCRIPTION)
def one_for_each_package(subscription: Resource, scope: Scope) -> Iterator[Finding]:
    package, namespace = subscription.at("spec", "name"), subscription.namespace
    first = _neighbours(subscription, scope).derived(_subscribers)[namespace, str(package.raw)]
    if package.text and first.name != subscription.name:
        yield Finding(
            package,
            f"{first} also subscribes to {quoted(package.text)},"
            " so nothing in the namespace resolves",
            related=[Label(Field(first, package.path), "the other")],
        )


def _manual_by_namespace(index: Index) -> dict[str | None, Node]:
    approvals = (each.at("spec", "installPlanApproval") for each in index.of_kind(SUBSCRIPTION))
    return {each.resource.namespace: each for each in approvals if each.raw == "Manual"}


@cross_rule("olm/invalid-subscription", WARNING, SUBSCRIPTION)
def approval_is_shared(subscription: Resource, scope: Scope) -> Iterator[Finding]:
    approval = subscription.at("spec", "installPlanApproval")
    manual = _neighbours(subscription, scope).derived(_manual_by_namespace)
    if approval.text == "Automatic" and (other := manual.get(subscription.namespace)):
        yield Finding(
            approval,
            f"upgrades wait for approval all the same, as {other.resource} in this namespace"
            " is 'Manual'",
            related=[Label(other, "holds the namespace's one InstallPlan")],
            help="give the two operators a namespace each",
        )


def _catalog_of(subscription: Resource) -> list[Link]:
    spec = subscription.root["spec"]
    return link(spec["source"], CATALOG_SOURCE, spec["sourceNamespace"])


@cross_rule("olm/catalog-not-visible", WARNING, SUBSCRIPTION)
def catalog_is_visible(subscription: Resource, scope: Scope) -> Iterator[Finding]:
    place, own = subscription.at("spec", "sourceNamespace"), subscription.namespace
    if own is None or place.text in (None, "", own, *_GLOBAL_NAMESPACES):
        return
    catalogs = filter(None, (named.target(scope) for named in _catalog_of(subscription)))
    yield Finding(
        place,
        f"a Subscription in {quoted(own)} cannot use a catalog in {quoted(place.text)}",
        related=[Label(Field(each, ("metadata", "namespace")), "the catalog") for each in catalogs],
        help=f"put the catalog in {quoted(own)}, or in OLM's global namespace"
        " ('olm'; on OpenShift, 'openshift-marketplace')",
    )


@cross_rule("olm/missing-catalog", WARNING, SUBSCRIPTION)
def catalog_exists(subscription: Resource, scope: Scope) -> Iterator[Finding]:
    for wanted in _catalog_of(subscription):
        _, gk, name, namespace = wanted
        is_stock = namespace in _STOCK_CATALOGS.get(name, ())
        if is_stock or scope.find(gk, name, namespace) or exists_unseen(scope, gk, name, namespace):
            continue
        if absence := absent(scope, gk, name, namespace) or _other_clue(wanted, scope):
            yield wanted.missing(absence, "the operator never installs without it")


def _named_catalogs(unit: Index) -> set[str]:
    return {str(each.at("spec", "source").raw) for each in unit.of_kind(SUBSCRIPTION)}


def _other_clue(wanted: Link, scope: Scope) -> Absence | None:
    if homes := _STOCK_CATALOGS.get(wanted.name):
        return Absence(f"; the stock one is in '{homes[0]}'")
    if meant := next((name for name in _STOCK_CATALOGS if is_typo(wanted.name, name)), None):
        return Absence(f"; did you mean '{meant}'?", name=meant)
    catalogs = scope.of_kind(CATALOG_SOURCE)
    if len(catalogs) == 1 and catalogs[0].name not in scope.derived(_named_catalogs):
        return Absence(f"; did you mean '{catalogs[0].name}'?", catalogs[0], name=catalogs[0].name)
    return None


@cross_rule("olm/missing-channel", WARNING, SUBSCRIPTION)
def channel_exists(subscription: Resource, scope: Scope) -> Iterator[Finding]:
    spec = subscription.root["spec"]
    if spec["source"].text in _STOCK_CATALOGS:
        return
    packages = packages_named(str(spec["name"].text), scope)
    channels = [channel for package in packages for channel in package.members[CHANNEL]]
    wanted, start = spec["channel"], spec["startingCSV"]
    chosen = [channel for channel in channels if wanted.text in (None, "", channel.name)]
    entries = {entry["name"].text for channel in chosen for entry in channel.root["entries"]}
    if channels and not chosen:
        yield Finding(
            wanted,
            f"package {quoted(spec['name'].text)} has no channel {quoted(wanted.text)}",
            related=[Label(Field(packages[0].definition, ("name",)), "the package")],
            help=f"it has {listed(sorted({quoted(channel.name) for channel in channels}))}",
        )
    elif chosen and start.text and start.text not in entries:
        message = f"channel {quoted(chosen[0].name)} has no entry {quoted(start.text)}"
        yield Finding(
            start, message, related=[Label(Field(chosen[0], ("entries",)), "its entries")]
        )
