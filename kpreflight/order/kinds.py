"""The kinds that matter to the order, and how each tool sorts kinds."""

from __future__ import annotations

from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource

NAMESPACE = "core/Namespace"
API_SERVICE = "apiregistration.k8s.io/APIService"
CERTIFICATE = "cert-manager.io/Certificate"
JOB, POD = "batch/Job", "core/Pod"
LONG_RUNNING = frozenset(
    {"apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "apps/ReplicaSet"}
)


def _ranks(kinds: str) -> dict[str, int]:
    return {kind: rank for rank, kind in enumerate(kinds.split())}


_SHARED = """
    Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
    ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim
    CustomResourceDefinition ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod
    ReplicationController ReplicaSet Deployment HorizontalPodAutoscaler StatefulSet Job CronJob
    IngressClass Ingress APIService"""
_WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"

# `*` is the place of all other kinds.
ARGO_RANKS = _ranks(f"{_SHARED} *")
HELM_RANKS = _ranks(f"PriorityClass {_SHARED} {_WEBHOOKS} *")
FLUX_RANKS = _ranks(
    f"""CustomResourceDefinition Namespace ClusterRole ClusterRoleBinding ResourceQuota
    ServiceAccount Role RoleBinding ConfigMap Secret Service LimitRange Deployment StatefulSet
    CronJob PodDisruptionBudget * {_WEBHOOKS}"""
)


def rank_of(kind: str, ranks: dict[str, int]) -> int:
    return ranks.get(kind, ranks["*"])


def spec_of(resource: Resource | None) -> Node:
    """A view of `spec` in which a deploy-time variable is plain text, not a reason to stop."""
    return Node(resource.data.get("spec") if resource else None, ("spec",), resource)  # type: ignore[arg-type]
