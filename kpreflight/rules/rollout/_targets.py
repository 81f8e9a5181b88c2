"""The objects that Rollouts, analysis templates and Flagger's Canaries name."""

from __future__ import annotations

from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT, each, pod_templates
from kpreflight.kube.reference_sites import DESTINATION_RULE, SERVICE, VIRTUAL_SERVICE
from kpreflight.kube.resource import Resource, group_kind
from kpreflight.kube.world import Scope
from kpreflight.rules.links import Link, link
from kpreflight.rules.rollout import ANALYSIS_TEMPLATE, CLUSTER_ANALYSIS_TEMPLATE, FLAGGER_CANARY
from kpreflight.rules.rollout._canary import blue_green_of, canary_of
from kpreflight.rules.scaling import AUTOSCALERS

INGRESS = "networking.k8s.io/Ingress"
WORKLOADS = ("apps/Deployment", "apps/ReplicaSet", "core/PodTemplate")
FLAGGER_WORKLOADS = {"Deployment": "apps/Deployment", "DaemonSet": "apps/DaemonSet"}
# For each router, the fields that name one object and several.
ONE_OR_SEVERAL = {
    "nginx": ("stableIngress", "stableIngresses"),
    "alb": ("ingress", "ingresses"),
    "istio": ("virtualService", "virtualServices"),
}


def links_of(resource: Resource) -> list[Link]:
    root = resource.root
    if resource.gk == FLAGGER_CANARY:
        return _flagger_links(root["spec"])
    if resource.gk != ROLLOUT:
        return templates_of(root["spec"])
    return [
        *(services_of(root) + workload_of(root) + ingresses_of(root, "nginx")),
        *(ingresses_of(root, "alb") + virtual_services_of(root) + destination_rule_of(root)),
        *(mappings_of(root) + mesh_service_of(root) + gateway_routes_of(root)),
        *(found for analysis in analyses_of(root) for found in templates_of(analysis)),
    ]


def services_of(rollout: Node) -> list[Link]:
    canary, blue_green = canary_of(rollout), blue_green_of(rollout)
    fields = (
        *(canary["stableService"], canary["canaryService"]),
        *(canary.at("pingPong", "pingService"), canary.at("pingPong", "pongService")),
        *(blue_green["activeService"], blue_green["previewService"]),
    )
    return [found for field in fields for found in link(field, SERVICE)]


def referenced_kind(reference: Node) -> str:
    return group_kind(str(reference["apiVersion"].raw or ""), str(reference["kind"].raw or ""))


def workload_of(rollout: Node) -> list[Link]:
    reference = rollout.at("spec", "workloadRef")
    gk = referenced_kind(reference)
    return link(reference["name"], gk) if gk in WORKLOADS else []


def pod_labels(rollout: Resource, scope: Scope) -> Node | None:
    """The labels of the Rollout's pods, unless they are in a workload that is not in sight."""
    holder: Resource | None = rollout
    if "workloadRef" in rollout.root["spec"]:
        holder = next((found.target(scope) for found in workload_of(rollout.root)), None)
    templates = pod_templates(holder) if holder else []
    return templates[0].at("metadata", "labels") if templates else None


def _routing(rollout: Node) -> Node:
    return canary_of(rollout)["trafficRouting"]


def _routed(rollout: Node, router: str) -> list[Node]:
    one, several = ONE_OR_SEVERAL[router]
    settings = _routing(rollout)[router]
    return each(settings, (one,)) + each(settings, (several, "*"))


def ingresses_of(rollout: Node, router: str) -> list[Link]:
    return [found for field in _routed(rollout, router) for found in link(field, INGRESS)]


def virtual_services_of(rollout: Node) -> list[Link]:
    fields = (entry["name"] for entry in _routed(rollout, "istio"))
    return [_undotted(found) for field in fields for found in link(field, VIRTUAL_SERVICE)]


def _undotted(found: Link) -> Link:
    """A VirtualService may be named as `NAME.NAMESPACE`."""
    text = found.name.removesuffix(".cluster.local")
    name, dot, namespace = text.rpartition(".")
    return found._replace(name=name, namespace=namespace) if dot else found._replace(name=text)


def destination_rule_of(rollout: Node) -> list[Link]:
    return link(_routing(rollout).at("istio", "destinationRule", "name"), DESTINATION_RULE)


def mappings_of(rollout: Node) -> list[Link]:
    fields = each(_routing(rollout), ("ambassador", "mappings", "*"))
    return [found for field in fields for found in link(field, "getambassador.io/Mapping")]


def mesh_service_of(rollout: Node) -> list[Link]:
    name = _routing(rollout).at("appMesh", "virtualService", "name")
    return link(name, "appmesh.k8s.aws/VirtualService")


def gateway_routes_of(rollout: Node) -> list[Link]:
    plugin = _routing(rollout).at("plugins", "argoproj-labs/gatewayAPI")
    fields = each(plugin, ("httpRoute",)) + each(plugin, ("httpRoutes", "*", "name"))
    gk = "gateway.networking.k8s.io/HTTPRoute"
    return [found for field in fields for found in link(field, gk, plugin["namespace"])]


def analyses_of(rollout: Node) -> list[Node]:
    """Each has `args`, and names its templates."""
    canary, blue_green = canary_of(rollout), blue_green_of(rollout)
    return [
        *each(canary, ("analysis",)),
        *each(canary, ("steps", "*", "analysis")),
        *each(canary, ("steps", "*", "experiment", "analyses", "*")),
        *each(blue_green, ("prePromotionAnalysis",)),
        *each(blue_green, ("postPromotionAnalysis",)),
    ]


def templates_of(analysis: Node) -> list[Link]:
    """Those that an analysis names, or that a template's `spec` includes."""
    links = []
    for entry in (analysis, *each(analysis, ("templates", "*"))):
        name, is_global = entry["templateName"], entry["clusterScope"]
        if is_global.raw is True:
            links += [f._replace(namespace=None) for f in link(name, CLUSTER_ANALYSIS_TEMPLATE)]
        elif is_global.known and is_global.raw in (None, False):
            links += link(name, ANALYSIS_TEMPLATE)
    return links


def flagger_workload_of(spec: Node) -> list[Link]:
    gk = FLAGGER_WORKLOADS.get(str(spec.at("targetRef", "kind").raw))
    return link(spec.at("targetRef", "name"), gk) if gk else []


def flagger_autoscaler_of(spec: Node) -> list[Link]:
    gk = AUTOSCALERS.get(str(spec.at("autoscalerRef", "kind").raw))
    return link(spec.at("autoscalerRef", "name"), gk) if gk else []


def metric_template_of(metric: Node) -> list[Link]:
    reference = metric["templateRef"]
    return link(reference["name"], "flagger.app/MetricTemplate", reference["namespace"])


def _flagger_links(spec: Node) -> list[Link]:
    links = flagger_workload_of(spec) + flagger_autoscaler_of(spec)
    links += link(spec.at("ingressRef", "name"), INGRESS)
    if referenced_kind(spec["targetRef"]) == SERVICE:
        links += link(spec.at("targetRef", "name"), SERVICE)
    for metric in each(spec, ("analysis", "metrics", "*")):
        links += metric_template_of(metric)
    for provider in each(spec, ("analysis", "alerts", "*", "providerRef")):
        links += link(provider["name"], "flagger.app/AlertProvider", provider["namespace"])
    return links
