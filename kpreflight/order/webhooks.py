"""What the API server calls: admission webhooks, conversion webhooks and aggregated APIs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from kpreflight.kube.kinds import CRD, WEBHOOK_CONFIGURATIONS
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.selectors import matches
from kpreflight.kube.world import Scope, World, defined_kind
from kpreflight.order.kinds import API_SERVICE, NAMESPACE
from kpreflight.units.data import mappings_at
from kpreflight.wording import quoted

NAME_LABEL = "kubernetes.io/metadata.name"
_AUTOSCALER = "autoscaling/HorizontalPodAutoscaler"


class Callee(NamedTuple):
    """One thing that the API server reaches through a Service."""

    title: str
    node: Node  # The webhook, or the `spec` or `conversion` that holds the address.
    service: Node
    fails_closed: bool = True

    @property
    def address(self) -> tuple[str, str | None]:
        return self.service["name"].text or "", self.service["namespace"].text

    @property
    def host(self) -> str:
        name, namespace = self.address
        return f"{name}.{namespace}.svc"


def callees(resource: Resource) -> list[Callee]:
    """Those whose address is known."""
    root, found = resource.root, []
    if resource.gk in WEBHOOK_CONFIGURATIONS and not resource.is_unknown(("webhooks",)):
        for hook in root["webhooks"]:
            policy, title = hook["failurePolicy"], f"webhook {quoted(hook['name'].raw)}"
            is_closed = policy.known and policy.raw != "Ignore"
            found.append(Callee(title, hook, hook.at("clientConfig", "service"), is_closed))
    elif resource.gk == API_SERVICE:
        found.append(Callee(repr(resource), root["spec"], root.at("spec", "service")))
    elif resource.gk == CRD and root.at("spec", "conversion", "strategy").raw == "Webhook":
        conversion = root.at("spec", "conversion")
        service = conversion.at("webhook", "clientConfig", "service")
        found.append(Callee(f"the conversion webhook of {resource.name}", conversion, service))
    return [callee for callee in found if callee.service.known and callee.service["name"].text]


class Request(NamedTuple):
    """The creation of one object."""

    gk: str
    version: str
    name: str
    namespace: str | None
    labels: Mapping[str, str] | None  # None when not known.


def creation_of(resource: Resource) -> Request:
    labels = resource.at("metadata", "labels")
    known = (labels.raw if isinstance(labels.raw, dict) else {}) if labels.known else None
    return Request(resource.gk, resource.version, resource.name, resource.namespace, known)


class Admission:
    """The matching of one admission webhook. What cannot be told counts as no match."""

    def __init__(self, hook: Node, scope: Scope) -> None:
        self._scope, self._world = scope, scope.world
        parts = ("rules", "namespaceSelector", "objectSelector", "matchPolicy")
        is_known = all(hook[part].known for part in parts) and not hook["matchConditions"].raw
        self._hook: dict[str, Any] = hook.raw if is_known else {}
        self._groups = {g for r in self._hook.get("rules", ()) for g in r.get("apiGroups", ())}
        self._by_kind: dict[tuple[str, str], bool] = {}
        self._by_namespace: dict[str | None, bool] = {}

    def may_cover(self, gk: str) -> bool:
        """Whether a rule names the kind's group; a quick test."""
        group = gk.partition("/")[0]
        return not self._groups.isdisjoint(("*", "" if group == "core" else group))

    def covers(self, gk: str, version: str) -> bool:
        """Whether a rule names the kind."""
        if (gk, version) not in self._by_kind:
            rules = self._hook.get("rules", ())
            is_exempt = gk.startswith("admissionregistration.k8s.io/")
            is_named = any(self._names(rule, gk, version) for rule in rules)
            self._by_kind[gk, version] = is_named and not is_exempt
        return self._by_kind[gk, version]

    def intercepts(self, request: Request) -> bool:
        if not self.covers(request.gk, request.version):
            return False
        by_object = self._hook.get("objectSelector", {})
        by_namespace = self._hook.get("namespaceSelector", {})
        if _keys(by_object) and not _is_selected(request, by_object):
            return False
        if not _keys(by_namespace):
            return True
        if request.gk == NAMESPACE:
            return _is_selected(request, by_namespace)
        if self._world.is_namespaced(request.gk) is False:
            return True
        if request.namespace not in self._by_namespace:
            self._by_namespace[request.namespace] = self._selects(by_namespace, request.namespace)
        return self._by_namespace[request.namespace]

    def _selects(self, selector: Mapping[str, Any], namespace: str | None) -> bool:
        if namespace is None:
            return False
        if _keys(selector) == {NAME_LABEL}:
            return matches(selector, {NAME_LABEL: namespace})
        declared = [creation_of(found) for found in self._scope.find(NAMESPACE, namespace)]
        return bool(declared) and all(_is_selected(each, selector) for each in declared)

    def _names(self, rule: Mapping[str, Any], gk: str, version: str) -> bool:
        group = gk.partition("/")[0]
        plural, versions = served_as(self._world, gk)
        is_exact = self._hook.get("matchPolicy") == "Exact"
        scope = {True: "Namespaced", False: "Cluster", None: "*"}[self._world.is_namespaced(gk)]

        def lists(field: str, *values: str) -> bool:
            return not {"*", *values}.isdisjoint(rule.get(field, ()))

        return (
            lists("operations", "CREATE")
            and lists("apiGroups", "" if group == "core" else group)
            and lists("apiVersions", version, *(() if is_exact else versions))
            and lists("resources", plural, f"{plural}/*", "*/*")
            and rule.get("scope", "*") in ("*", scope)
        )


def _is_selected(request: Request, selector: Mapping[str, Any]) -> bool:
    if request.labels is None:
        return False
    added = {NAME_LABEL: request.name} if request.gk == NAMESPACE else {}
    return matches(selector, {**request.labels, **added})


def _keys(selector: Mapping[str, Any]) -> set[str]:
    expressions = selector.get("matchExpressions", ())
    return {*selector.get("matchLabels", ()), *(each.get("key") for each in expressions)}


def _crds(world: World) -> dict[str, Resource]:
    return {defined_kind(crd)[0]: crd for crd in world.of_kind(CRD)}


def served_as(world: World, gk: str) -> tuple[str, list[str]]:
    """The kind's plural, and the versions that are equivalent to each other."""
    if crd := world.derived(_crds).get(gk):
        return defined_kind(crd)[1], [str(each.get("name")) for each in versions_of(crd)]
    kind = gk.partition("/")[2].lower()
    if kind.endswith(("s", "x", "ch", "sh")):
        plural = kind if kind == "endpoints" else f"{kind}es"
    elif kind.endswith("y") and kind[-2:-1] not in "aeiou":
        plural = f"{kind[:-1]}ies"
    else:
        plural = f"{kind}s"
    return plural, ["v1", "v2"] if gk == _AUTOSCALER else []


def versions_of(crd: Resource) -> list[dict[str, Any]]:
    return mappings_at(crd.data, "spec", "versions")
