"""The `ref` family: references between objects."""

from kpreflight.kube.reference_sites import GATEWAY, ROUTES

LOAD_FOR: dict[str, tuple[str, ...]] = {
    "istio": ("networking.istio.io/VirtualService",),
    "monitors": ("monitoring.coreos.com/ServiceMonitor", "monitoring.coreos.com/PodMonitor"),
    "probes": ("core.Probe", "core.Lifecycle"),
    "selectors": ("core/Service", "policy/PodDisruptionBudget", "networking.k8s.io/NetworkPolicy"),
    "gateways": (GATEWAY, *ROUTES),
    "health_checks": ("kustomize.toolkit.fluxcd.io/Kustomization",),
    "stateful_sets": ("apps/StatefulSet",),
}
