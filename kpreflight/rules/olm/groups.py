"""An operator needs exactly one OperatorGroup in its namespace, of a mode that it supports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label, Severity
from kpreflight.kube.pods import CSV
from kpreflight.kube.producers import is_external
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope
from kpreflight.rules.links import certainty
from kpreflight.rules.olm import OPERATOR_GROUP, SUBSCRIPTION
from kpreflight.rules.olm._csv import bundles_by_package, is_stub, supported_modes
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import listed, quoted

_NAMESPACE, _NAME = "core/Namespace", ("metadata", "name")
# What OLM itself installs, upstream and on OpenShift.
_STOCK_GROUPS = {
    "operators": "global-operators",
    "olm": "olm-operators",
    "openshift-operators": "global-operators",
    "openshift-operator-lifecycle-manager": "olm-operators",
    "openshift-monitoring": "openshift-cluster-monitoring",
}


def _by_namespace(index: Index) -> dict[str | None, list[Resource]]:
    groups = defaultdict(list)
    for group in index.of_kind(OPERATOR_GROUP):
        groups[group.namespace].append(group)
    return groups


def _groups_beside(resource: Resource, scope: Scope) -> list[Resource]:
    """Those that surely share its namespace, the unit's own first."""
    views: list[Index | None] = [scope]
    if resource.namespace is not None:
        views += [scope.cluster, scope.world.state]
    found: dict[str, Resource] = {}
    for view in filter(None, views):
        for group in view.derived(_by_namespace).get(resource.namespace, ()):
            found.setdefault(group.name, group)
    return list(found.values())


def _is_installed(operator: Resource, scope: Scope) -> bool:
    """A bundle's ClusterServiceVersion is in no namespace yet."""
    is_bundled = scope.unit.kind == "olm" and not scope.of_kind(OPERATOR_GROUP, _NAMESPACE)
    is_scaffolded = operator.namespace == "placeholder" or is_stub(operator.root)
    return operator.gk != CSV or not (is_bundled or is_scaffolded)


@cross_rule("olm/operator-group", ERROR, OPERATOR_GROUP)
def only_one(group: Resource, scope: Scope) -> Iterator[Finding]:
    namespace, effect = group.namespace, "so no operator installs there"
    groups, stock = _groups_beside(group, scope), _STOCK_GROUPS.get(namespace or "", group.name)
    others = [other for other in groups if other.name != group.name]
    # Of two in one unit, the later is the intruder.
    if others and (others[0].unit is not group.unit or others[0] is groups[0]):
        yield Finding(
            Field(group, _NAME),
            f"the namespace also has OperatorGroup {quoted(others[0].name)}, {effect}",
            related=[Label(Field(others[0], _NAME), "the other")],
            help="keep one; all Subscriptions of a namespace share it",
            severity=certainty(group, others[0]),
        )
    elif stock != group.name and not scope.find(_NAMESPACE, str(namespace)):
        message = f"OLM's own OperatorGroup is already in {quoted(namespace)}, {effect}"
        yield Finding(Field(group, _NAME), message, help="remove this one", severity=WARNING)
    for target in group.at("spec", "targetNamespaces"):
        if target.text in ("", "*"):
            advice = "for all namespaces, leave `targetNamespaces` out"
            yield Finding(target, f"{quoted(target.text)} is no namespace", help=advice)


def _idle_groups(unit: Index) -> list[Label]:
    served = {each.namespace for each in unit.of_kind(SUBSCRIPTION, CSV)}
    return [
        Label(Field(group, ("metadata", "namespace")), "this one is in another namespace")
        for group in unit.of_kind(OPERATOR_GROUP)
        if group.namespace not in served
    ]


@cross_rule("olm/operator-group", WARNING, (SUBSCRIPTION, CSV))
def at_least_one(operator: Resource, scope: Scope) -> Iterator[Finding]:
    namespace, state = operator.namespace, scope.world.state
    if namespace is None or namespace in _STOCK_GROUPS or not _is_installed(operator, scope):
        return
    if _groups_beside(operator, scope) or scope.cluster.derived(_by_namespace).get(None):
        return
    if not scope.unit.complete or is_external(scope.settings, OPERATOR_GROUP, "*", namespace):
        return
    related = [
        Label(Field(each, _NAME), "created here") for each in scope.named(_NAMESPACE, namespace)
    ]
    if deployer := scope.unit.deployer:
        options = deployer.at("spec", "syncPolicy", "syncOptions")
        creating = [each for each in options if each.raw == "CreateNamespace=true"]
        if namespace == scope.unit.namespace and not namespace.startswith("openshift-"):
            related += [Label(option, "created here") for option in creating]
    related += scope.derived(_idle_groups)[:1]
    is_certain = bool(state and state.of_kind(OPERATOR_GROUP))
    if related or is_certain:
        yield Finding(
            Field(operator, ("metadata", "namespace")),
            f"namespace {quoted(namespace)} has no OperatorGroup, so the operator never installs",
            related=related,
            help="add one; with an empty `spec` it targets all namespaces",
            severity=ERROR if is_certain else WARNING,
        )


def _modes_asked_by(group: Resource) -> set[str]:
    """Empty when only the cluster can tell."""
    spec = group.root["spec"]
    targets = {target.text for target in spec["targetNamespaces"]}
    if not targets:
        return set() if len(spec["selector"]) else {"AllNamespaces"}
    if group.namespace is None or "" in targets:
        return set()
    own = {"OwnNamespace"} if group.namespace in targets else set()
    if len(targets) > 1:
        return own | {"MultiNamespace"}
    return own or {"SingleNamespace"}


@cross_rule("olm/install-modes", ERROR, (SUBSCRIPTION, CSV))
def mode_is_supported(operator: Resource, scope: Scope) -> Iterator[Finding]:
    groups = _groups_beside(operator, scope) if _is_installed(operator, scope) else []
    if len(groups) != 1:
        return
    severity: Severity = certainty(operator, groups[0])
    csvs = [operator]
    if operator.gk == SUBSCRIPTION:
        # The catalog may hold another version than the bundles at hand.
        package, severity = str(operator.at("spec", "name").text), WARNING
        csvs = scope.world.derived(bundles_by_package).get(package, [])
    asked = _modes_asked_by(groups[0])
    supported = [supported_modes(csv.root) for csv in csvs]
    if supported and all(modes and not asked <= modes for modes in supported):
        yield Finding(
            operator.at("spec", "installModes" if operator.gk == CSV else "name"),
            f"{groups[0]} asks for {listed(sorted(asked - supported[0]))},"
            f" which {csvs[0]} does not support",
            related=[Label(groups[0].at("spec", "targetNamespaces"), "the group's targets")],
            help=f"it supports {listed(sorted(supported[0]))}",
            on_key=operator.gk == CSV,
            severity=severity,
        )
