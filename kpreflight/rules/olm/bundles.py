"""What a bundle's folder holds."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.olm import ANNOTATIONS
from kpreflight.rules.olm._csv import ANNOTATION_PREFIX
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.wording import listed, quoted

_REQUIRED = ("package.v1", "channels.v1")
_FIXED_VALUES = {
    "mediatype.v1": "registry+v1",
    "manifests.v1": "manifests/",
    "metadata.v1": "metadata/",
}
_SUPPORTED_KINDS = frozenset(
    {
        *("ClusterServiceVersion", "CustomResourceDefinition", "Secret", "ConfigMap", "Service"),
        *("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
        *("PrometheusRule", "ServiceMonitor", "PodMonitor", "PodDisruptionBudget"),
        *("PriorityClass", "VerticalPodAutoscaler", "NetworkPolicy", "ConsoleYAMLSample"),
        *("ConsoleQuickStart", "ConsoleCLIDownload", "ConsoleLink", "ConsolePlugin"),
    }
)
_DEFAULT_CONSTRAINTS = frozenset(
    {
        *("privileged", "restricted", "anyuid", "hostaccess", "hostmount-anyuid", "hostnetwork"),
        *("node-exporter", "nonroot"),
    }
)


@rule("olm/bundle-annotations", ERROR, ANNOTATIONS)
def bundle_annotations(file: Node) -> Iterator[Finding]:
    values = file["annotations"]
    # A catalog can be built without the fixed values; only the validator insists on them.
    for names, severity in ((_REQUIRED, ERROR), (_FIXED_VALUES, WARNING)):
        keys = (ANNOTATION_PREFIX + name for name in names)
        if lacking := [f"`{key}`" for key in keys if key not in values.mapping]:
            message = f"the bundle's annotations lack {listed(lacking)}"
            yield Finding(values, message, on_key=True, severity=severity)
    for key, value in values.items():
        name = key.removeprefix(ANNOTATION_PREFIX)
        if name in _FIXED_VALUES and value.text != _FIXED_VALUES[name]:
            yield Finding(
                value, f"`{name}` must be {quoted(_FIXED_VALUES[name])}", severity=WARNING
            )
        elif name in (*_REQUIRED, "channel.default.v1") and value.raw in (None, ""):
            yield Finding(value, f"`{name}` must not be empty", on_key=True)


@cross_rule("olm/bundle-content", ERROR, ANNOTATIONS)
def layout(annotations: Resource, scope: Scope) -> Iterator[Finding]:
    if scope.unit.kind != "olm":
        return
    csvs = scope.of_kind(CSV)
    for extra in csvs[1:]:
        message = "a bundle must have exactly one ClusterServiceVersion"
        yield Finding(
            Field(extra, ("kind",)),
            message,
            related=[Label(Field(csvs[0], ("kind",)), "the first")],
        )
    for member in scope.unit.resources:
        if member.kind not in _SUPPORTED_KINDS and not member.is_companion:
            yield Finding(
                Field(member, ("kind",)),
                f"OLM does not install a {member.kind} from a bundle",
                help="describe it in the ClusterServiceVersion, or let the operator create it",
            )


@cross_rule("olm/bundle-content", WARNING, CSV)
def risks_to_the_cluster(csv: Resource, scope: Scope) -> Iterator[Finding]:
    """What the bundle validator refuses, although OLM would install it."""
    if scope.unit.kind != "olm":
        return
    for budget in scope.of_kind("policy/PodDisruptionBudget"):
        for field, blocking in (("maxUnavailable", (0, "0%")), ("minAvailable", ("100%",))):
            if (limit := budget.at("spec", field)).raw in blocking:
                yield Finding(limit, "a bundle must not block every eviction, and with it upgrades")
    for priority in scope.of_kind("scheduling.k8s.io/PriorityClass"):
        if (is_default := priority.at("globalDefault")).raw is True:
            yield Finding(is_default, "a bundle must not set the whole cluster's default priority")
    for role in scope.of_kind(*(f"rbac.authorization.k8s.io/{k}" for k in ("Role", "ClusterRole"))):
        for grant in filter(_alters_default_constraints, role.root["rules"]):
            yield Finding(grant, "a bundle must not alter the default SecurityContextConstraints")


def _alters_default_constraints(grant: Node) -> bool:
    return (
        "securitycontextconstraints" in grant.get("resources", ())
        and not {"*", "delete", "update", "patch"}.isdisjoint(grant.get("verbs", ()))
        and not _DEFAULT_CONSTRAINTS.isdisjoint(grant.get("resourceNames", ()))
    )
