"""The `ref` family: references between objects."""

LOAD_FOR: dict[str, tuple[str, ...]] = {
    "istio": ("networking.istio.io/VirtualService",),
    "monitors": ("monitoring.coreos.com/ServiceMonitor", "monitoring.coreos.com/PodMonitor"),
    "probes": ("core.Probe", "core.Lifecycle"),
    "selectors": ("core/Service", "policy/PodDisruptionBudget"),
}
