"""The `order` family. Only `entry` is imported by every run."""

from kpreflight.kube.kinds import CRD, WEBHOOK_CONFIGURATIONS

CALLERS = (*WEBHOOK_CONFIGURATIONS, "apiregistration.k8s.io/APIService", CRD)

# A module that waits for nothing is imported by `entry`, once there is an order to judge.
LOAD_FOR: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("judge", "definitions", "interception", "startup"), ()),
    **dict.fromkeys(("annotations", "hooks"), ()),
    "backends": CALLERS,
    "lockout": WEBHOOK_CONFIGURATIONS,
    "depends_on": (
        "kustomize.toolkit.fluxcd.io/Kustomization",
        "helm.toolkit.fluxcd.io/HelmRelease",
    ),
}
