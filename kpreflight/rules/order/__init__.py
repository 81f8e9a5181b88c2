"""The `order` family. Only `entry` is imported by every run."""

from kpreflight.kube.kinds import WEBHOOK_CONFIGURATIONS

_CALLERS = (
    *WEBHOOK_CONFIGURATIONS,
    "apiregistration.k8s.io/APIService",
    "apiextensions.k8s.io/CustomResourceDefinition",
)

# A module that waits for nothing is imported by `entry`, once there is an order to judge.
LOAD_FOR: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("judge", "definitions", "interception", "startup", "annotations"), ()),
    "backends": _CALLERS,
    "lockout": WEBHOOK_CONFIGURATIONS,
    "depends_on": (
        "kustomize.toolkit.fluxcd.io/Kustomization",
        "helm.toolkit.fluxcd.io/HelmRelease",
    ),
}
