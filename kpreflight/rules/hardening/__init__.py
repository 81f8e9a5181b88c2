"""Opinions on safety and resilience. Off unless selected."""

from kpreflight.kube.pods import CONTAINER, CSV, POD, POD_HOLDERS

RBAC_BINDINGS = tuple(f"rbac.authorization.k8s.io/{k}Binding" for k in ("Role", "ClusterRole"))
BUDGET = "policy/PodDisruptionBudget"

LOAD_FOR: dict[str, tuple[str, ...]] = {
    "access": ("rbac.PolicyRule", CSV, *RBAC_BINDINGS),
    "budgets": (BUDGET,),
    "isolation": (POD, *CONTAINER),
    "resilience": (POD, *POD_HOLDERS),
    "secrets": ("core.EnvVar",),
}
