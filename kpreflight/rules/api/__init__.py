"""The `api` family: the API server's own validation, as tables of constraints for each area."""

from kpreflight.kube.kinds import CRD, WEBHOOK_CONFIGURATIONS

_PLUGINS = (
    *("AWSElasticBlockStore", "AzureDisk", "AzureFile", "CephFS", "Cinder", "FC", "Flex"),
    *("Flocker", "GCEPersistentDisk", "GitRepo", "Glusterfs", "ISCSI", "PhotonPersistentDisk"),
    *("Portworx", "Quobyte", "RBD", "ScaleIO", "StorageOS", "VsphereVirtualDisk"),
)
_PODS = ("core.Pod", "core.PodTemplateSpec")

LOAD_FOR: dict[str, tuple[str, ...]] = {
    # A module may wait for the one type that all of its subjects lie in.
    "admission": (
        *WEBHOOK_CONFIGURATIONS,
        "admissionregistration.MatchCondition",
        "admissionregistration.MatchResources",
        "apiextensions.WebhookClientConfig",
    ),
    "admission_policies": tuple(
        f"admissionregistration.{action}AdmissionPolicy{suffix}"
        for action in ("Validating", "Mutating")
        for suffix in ("", "Binding")
    ),
    "autoscaling": ("autoscaling.HorizontalPodAutoscaler",),
    "cel_admission": (
        *WEBHOOK_CONFIGURATIONS,
        "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
        "admissionregistration.k8s.io/MutatingAdmissionPolicy",
        "resource.CELDeviceSelector",
    ),
    "cluster": (
        *("core.Namespace", "core.Node", "scheduling.PriorityClass", "node.RuntimeClass"),
        *("coordination.Lease", "apiregistration.APIService", "policy.PodDisruptionBudget"),
        *("certificates.CertificateSigningRequest", "networking.ServiceCIDR"),
    ),
    "configuration": ("core.ConfigMap", "core.Secret"),
    "containers": ("core.PodSpec",),
    "crd": (CRD,),
    "crd_schema": (CRD,),
    "devices": ("resource.DeviceClass", "resource.ResourceClaim", "resource.ResourceClaimTemplate"),
    "endpoints": ("core.Endpoints", "discovery.EndpointSlice"),
    "environment": ("core.EnvVar", "core.EnvFromSource", "core.DownwardAPIVolumeFile"),
    "flow_control": ("flowcontrol.FlowSchema", "flowcontrol.PriorityLevelConfiguration"),
    "jobs": ("batch.Job", "batch.CronJob"),
    "mounts": ("core.VolumeMount", "core.VolumeDevice"),
    "networking": ("networking.Ingress", "networking.IngressClass", "networking.NetworkPolicy"),
    "operating_systems": ("core.PodOS", "core.WindowsSecurityContextOptions"),
    "pod_annotations": _PODS,
    "pod_resources": (),  # `pods` imports it, for the rare pod that has the field.
    "pods": (*_PODS, "core.PodTemplate"),
    "quotas": ("core.ResourceQuota", "core.LimitRange"),
    "rbac": ("rbac.Role", "rbac.ClusterRole", "rbac.RoleBinding", "rbac.ClusterRoleBinding"),
    "resources": ("core.ResourceRequirements",),
    "scheduling": ("core.Affinity", "core.Toleration", "core.TopologySpreadConstraint"),
    "security": ("core.SecurityContext", "core.PodSecurityContext"),
    "selectors": (
        *("meta.LabelSelector", "meta.LabelSelectorRequirement"),
        *("core.NodeSelector", "core.NodeSelectorTerm"),
    ),
    "services": ("core.Service",),
    "storage": (
        *("core.PersistentVolumeClaim", "core.PersistentVolumeClaimSpec", "core.PersistentVolume"),
        *("core.PersistentVolumeSpec", "storage.StorageClass", "storage.VolumeAttributesClass"),
        "storage.CSIDriver",
    ),
    "volume_plugins": tuple(
        f"core.{plugin}{use}VolumeSource" for plugin in _PLUGINS for use in ("", "Persistent")
    ),
    "volumes": ("core.Volume", "core.PersistentVolumeSpec"),
    "workloads": (
        *("apps.Deployment", "apps.DeploymentSpec", "apps.StatefulSet", "apps.DaemonSet"),
        *("apps.ReplicaSet", "core.ReplicationController"),
    ),
}
