"""Fields that the API server does not validate in some versions, most because a gate is off."""

from __future__ import annotations

from kpreflight.kube.resource import Resource
from kpreflight.source.paths import FieldPath

# By type and field: the gate, and the first minor version in which it is on by default.
# Fields that are still off in the newest version have no validation here, and so no row.
GATED_FIELDS: dict[str, dict[str, tuple[str, int]]] = {
    "admissionregistration.MutatingWebhook": {
        "matchConditions": ("AdmissionWebhookMatchConditions", 28)
    },
    "admissionregistration.ValidatingWebhook": {
        "matchConditions": ("AdmissionWebhookMatchConditions", 28)
    },
    "apps.RollingUpdateStatefulSetStrategy": {"maxUnavailable": ("MaxUnavailableStatefulSet", 37)},
    "apps.StatefulSetSpec": {
        "ordinals": ("StatefulSetStartOrdinal", 27),
        "persistentVolumeClaimRetentionPolicy": ("StatefulSetAutoDeletePVC", 27),
    },
    "autoscaling.HPAScalingRules": {"tolerance": ("HPAConfigurableTolerance", 35)},
    "autoscaling.MetricSpec": {"containerResource": ("HPAContainerMetrics", 27)},
    "batch.JobSpec": {
        "backoffLimitPerIndex": ("JobBackoffLimitPerIndex", 29),
        "managedBy": ("JobManagedBy", 32),
        "maxFailedIndexes": ("JobBackoffLimitPerIndex", 29),
        "podFailurePolicy": ("JobPodFailurePolicy", 26),
        "podReplacementPolicy": ("JobPodReplacementPolicy", 29),
        "successPolicy": ("JobSuccessPolicy", 31),
    },
    "core.Container": {
        "resizePolicy": ("InPlacePodVerticalScaling", 33),
        "restartPolicy": ("SidecarContainers", 29),
        "restartPolicyRules": ("ContainerRestartRules", 35),
    },
    "core.EnvVarSource": {"fileKeyRef": ("EnvFiles", 35)},
    "core.LifecycleHandler": {"sleep": ("PodLifecycleSleepAction", 30)},
    "core.PersistentVolumeClaimSpec": {"volumeAttributesClassName": ("VolumeAttributesClass", 34)},
    "core.PersistentVolumeSpec": {"volumeAttributesClassName": ("VolumeAttributesClass", 34)},
    "core.PodAffinityTerm": {
        "matchLabelKeys": ("MatchLabelKeysInPodAffinity", 31),
        "mismatchLabelKeys": ("MatchLabelKeysInPodAffinity", 31),
    },
    "core.PodSecurityContext": {
        "seLinuxChangePolicy": ("SELinuxChangePolicy", 33),
        "supplementalGroupsPolicy": ("SupplementalGroupsPolicy", 33),
    },
    "core.PodSpec": {
        "hostUsers": ("UserNamespacesSupport", 33),
        "hostnameOverride": ("HostnameOverride", 35),
        "resourceClaims": ("DynamicResourceAllocation", 34),
        "resources": ("PodLevelResources", 34),
        "schedulingGates": ("PodSchedulingReadiness", 27),
    },
    "core.ResourceRequirements": {"claims": ("DynamicResourceAllocation", 34)},
    "core.SecurityContext": {"procMount": ("ProcMountType", 33)},
    "core.ServiceSpec": {"trafficDistribution": ("ServiceTrafficDistribution", 31)},
    "core.TopologySpreadConstraint": {
        "matchLabelKeys": ("MatchLabelKeysInPodTopologySpread", 27),
        "minDomains": ("MinDomainsInPodTopologySpread", 27),
        "nodeAffinityPolicy": ("NodeInclusionPolicyInPodTopologySpread", 26),
        "nodeTaintsPolicy": ("NodeInclusionPolicyInPodTopologySpread", 26),
    },
    "core.Volume": {"image": ("ImageVolume", 35)},
    "core.VolumeMount": {"recursiveReadOnly": ("RecursiveReadOnlyMounts", 31)},
    "policy.PodDisruptionBudgetSpec": {
        "unhealthyPodEvictionPolicy": ("PDBUnhealthyPodEvictionPolicy", 27)
    },
    "resource.DeviceClassSpec": {"extendedResourceName": ("DRAExtendedResource", 36)},
    "storage.CSIDriverSpec": {
        "nodeAllocatableUpdatePeriodSeconds": ("MutableCSINodeAllocatableCount", 35)
    },
}


def dropped_fields(type_name: str, minor: int) -> list[str]:
    return [name for name, (_, since) in GATED_FIELDS.get(type_name, {}).items() if minor < since]


def is_stored_unvalidated(gk: str, path: FieldPath, minor: int) -> bool:
    """Whether a fault here shows only later, when the controller creates pods and claims."""
    if gk != "apps/StatefulSet" or minor >= 34:
        return False
    if path[:3] == ("spec", "template", "spec"):
        return path[3:] not in (("restartPolicy",), ("activeDeadlineSeconds",))
    return path[:2] == ("spec", "volumeClaimTemplates")


def is_replaced_volume(resource: Resource, path: FieldPath) -> bool:
    """A StatefulSet's claim template takes the place of a volume with its name."""
    if len(path) < 5 or path[:4] != ("spec", "template", "spec", "volumes"):
        return False
    claims = resource.at("spec", "volumeClaimTemplates").raw or ()
    names = [claim.get("metadata", {}).get("name") for claim in claims]
    return resource.at(*path[:5], "name").raw in names
