"""The one table of fields that name another object."""

from typing import NamedTuple

from kpreflight.kube.kinds import WEBHOOK_CONFIGURATIONS
from kpreflight.kube.pods import CONTAINER_LISTS, CSV, POD_TEMPLATES, ROLLOUT

CONFIG_MAP, SECRET, SERVICE = "core/ConfigMap", "core/Secret", "core/Service"
SERVICE_ACCOUNT, CLAIM = "core/ServiceAccount", "core/PersistentVolumeClaim"
GATEWAY = "gateway.networking.k8s.io/Gateway"
ROUTES = tuple(f"gateway.networking.k8s.io/{p}Route" for p in ("HTTP", "GRPC", "TLS", "TCP", "UDP"))
VIRTUAL_SERVICE = "networking.istio.io/VirtualService"
DESTINATION_RULE = "networking.istio.io/DestinationRule"
_RBAC, _FLUX_SOURCE = "rbac.authorization.k8s.io", "source.toolkit.fluxcd.io"

# How much the referring object depends on its target.
TO_START = "start"  # Its pods are not created or do not start.
TO_WORK = "work"  # It is accepted and does nothing.
LOOSELY = "loosely"  # It works without, or another family of rules judges the reference.


class Site(NamedTuple):
    """Paths are dotted, with `*` for every item of a list. All but `at` are relative to `at`."""

    at: str
    name: str
    target: str  # With `kinds`, what an absent `kind` means.
    need: str = TO_WORK
    kinds: tuple[str, ...] = ()  # What a sibling `kind` may choose from.
    parts: tuple[tuple[str, str], ...] = ()  # What it wants of the target, and where it says so.
    is_host: bool = False  # The name is a DNS name.


_KEY, _KEYS = (("key", "key"),), (("key", "items.*.key"),)
_IN_POD = (
    Site("", "serviceAccountName", SERVICE_ACCOUNT, TO_START),
    Site("", "priorityClassName", "scheduling.k8s.io/PriorityClass", TO_START),
    Site("", "runtimeClassName", "node.k8s.io/RuntimeClass", TO_START),
    Site("imagePullSecrets.*", "name", SECRET),
    Site("volumes.*.configMap", "name", CONFIG_MAP, TO_START, parts=_KEYS),
    Site("volumes.*.secret", "secretName", SECRET, TO_START, parts=_KEYS),
    Site("volumes.*.projected.sources.*.configMap", "name", CONFIG_MAP, TO_START, parts=_KEYS),
    Site("volumes.*.projected.sources.*.secret", "name", SECRET, TO_START, parts=_KEYS),
    Site("volumes.*.persistentVolumeClaim", "claimName", CLAIM, TO_START),
    *(
        Site(f"{containers}.*.{at}", "name", target, TO_START, parts=parts)
        for containers in CONTAINER_LISTS
        for at, target, parts in (
            ("env.*.valueFrom.configMapKeyRef", CONFIG_MAP, _KEY),
            ("env.*.valueFrom.secretKeyRef", SECRET, _KEY),
            ("envFrom.*.configMapRef", CONFIG_MAP, ()),
            ("envFrom.*.secretRef", SECRET, ()),
        )
    ),
)

_INGRESS_PORT = (("port", "port.number"), ("port", "port.name"))
_ISTIO_PORT = (("port", "port.number"), ("subset", "subset"))
_SCALABLE = ("apps/Deployment", "apps/StatefulSet", "apps/ReplicaSet", ROLLOUT)
ROLES = (f"{_RBAC}/Role", f"{_RBAC}/ClusterRole")
_ISSUERS = ("cert-manager.io/Issuer", "cert-manager.io/ClusterIssuer")
_STORES = ("external-secrets.io/SecretStore", "external-secrets.io/ClusterSecretStore")
_SOURCES = tuple(f"{_FLUX_SOURCE}/{k}Repository" for k in ("Git", "OCI", "Helm"))
_TEMPLATES = ("argoproj.io/AnalysisTemplate", "argoproj.io/ClusterAnalysisTemplate")
_BINDING = (
    Site("roleRef", "name", "", kinds=ROLES),
    Site("subjects.*", "name", "", kinds=(SERVICE_ACCOUNT,)),
)
_ROUTE = (
    Site(
        "spec.parentRefs.*", "name", GATEWAY, kinds=(GATEWAY,), parts=(("listener", "sectionName"),)
    ),
    Site(
        "spec.rules.*.backendRefs.*", "name", SERVICE, kinds=(SERVICE,), parts=(("port", "port"),)
    ),
)
_SCALER = (Site("spec.scaleTargetRef", "name", _SCALABLE[0], kinds=_SCALABLE),)
_CANARY = "spec.strategy.canary"

_OUTSIDE_PODS: dict[str, tuple[Site, ...]] = {
    "apps/StatefulSet": (Site("spec", "serviceName", SERVICE, LOOSELY),),
    SERVICE_ACCOUNT: (Site("imagePullSecrets.*", "name", SECRET, LOOSELY),),
    CLAIM: (
        Site("spec", "storageClassName", "storage.k8s.io/StorageClass"),
        Site("spec", "volumeName", "core/PersistentVolume"),
    ),
    "networking.k8s.io/Ingress": (
        Site("spec.defaultBackend.service", "name", SERVICE, parts=_INGRESS_PORT),
        Site("spec.rules.*.http.paths.*.backend.service", "name", SERVICE, parts=_INGRESS_PORT),
        Site("spec.tls.*", "secretName", SECRET),
        Site("spec", "ingressClassName", "networking.k8s.io/IngressClass", LOOSELY),
    ),
    f"{_RBAC}/RoleBinding": _BINDING,
    f"{_RBAC}/ClusterRoleBinding": _BINDING,
    "autoscaling/HorizontalPodAutoscaler": _SCALER,
    "keda.sh/ScaledObject": _SCALER,
    "autoscaling.k8s.io/VerticalPodAutoscaler": (
        Site("spec.targetRef", "name", "", kinds=(*_SCALABLE, "apps/DaemonSet")),
    ),
    **dict.fromkeys(ROUTES, _ROUTE),
    GATEWAY: (Site("spec.listeners.*.tls.certificateRefs.*", "name", SECRET, kinds=(SECRET,)),),
    VIRTUAL_SERVICE: tuple(
        Site(f"spec.{at}", "host", SERVICE, parts=_ISTIO_PORT, is_host=True)
        for at in ("http.*.mirror", *(f"{p}.*.route.*.destination" for p in ("http", "tls", "tcp")))
    ),
    DESTINATION_RULE: (Site("spec", "host", SERVICE, LOOSELY, is_host=True),),
    "route.openshift.io/Route": (Site("spec.to", "name", SERVICE, kinds=(SERVICE,)),),
    "cert-manager.io/Certificate": (Site("spec.issuerRef", "name", _ISSUERS[0], kinds=_ISSUERS),),
    "external-secrets.io/ExternalSecret": (
        Site("spec.secretStoreRef", "name", _STORES[0], kinds=_STORES),
    ),
    "kustomize.toolkit.fluxcd.io/Kustomization": (
        Site("spec.sourceRef", "name", "", LOOSELY, _SOURCES),
        Site("spec.postBuild.substituteFrom.*", "name", "", kinds=(CONFIG_MAP, SECRET)),
    ),
    "helm.toolkit.fluxcd.io/HelmRelease": (
        Site("spec.chart.spec.sourceRef", "name", "", kinds=_SOURCES),
        Site("spec.chartRef", "name", "", kinds=_SOURCES),
        Site(
            "spec.valuesFrom.*", "name", "", TO_WORK, (CONFIG_MAP, SECRET), (("key", "valuesKey"),)
        ),
    ),
    **dict.fromkeys(
        WEBHOOK_CONFIGURATIONS, (Site("webhooks.*.clientConfig.service", "name", SERVICE, LOOSELY),)
    ),
    "apiregistration.k8s.io/APIService": (Site("spec.service", "name", SERVICE, LOOSELY),),
    ROLLOUT: (
        *(Site(_CANARY, f"{role}Service", SERVICE, LOOSELY) for role in ("stable", "canary")),
        *(
            Site("spec.strategy.blueGreen", f"{r}Service", SERVICE, LOOSELY)
            for r in ("active", "preview")
        ),
        *(
            Site(f"{_CANARY}.{at}analysis.templates.*", "templateName", _TEMPLATES[0], LOOSELY)
            for at in ("", "steps.*.")
        ),
        Site(f"{_CANARY}.trafficRouting.istio.virtualService", "name", VIRTUAL_SERVICE, LOOSELY),
        Site(f"{_CANARY}.trafficRouting.istio.destinationRule", "name", DESTINATION_RULE, LOOSELY),
        Site("spec.workloadRef", "name", "", LOOSELY, _SCALABLE),
    ),
    "flagger.app/Canary": (
        Site("spec.targetRef", "name", "", LOOSELY, ("apps/Deployment", "apps/DaemonSet", SERVICE)),
    ),
}
REFERRING_KINDS = tuple(dict.fromkeys((*POD_TEMPLATES, *_OUTSIDE_PODS)))

# Kinds that people mistake for each other.
LOOKALIKES = (
    (CONFIG_MAP, SECRET),
    (*_SCALABLE, "apps/DaemonSet"),
    ROLES,
    _ISSUERS,
    _STORES,
    _SOURCES,
)


def sites_of(gk: str) -> list[Site]:
    """The sites of one kind, with `at` counted from the top of the object."""
    sites = list(_OUTSIDE_PODS.get(gk, ()))
    if gk in POD_TEMPLATES:
        pod = ".".join((*POD_TEMPLATES[gk], "spec"))
        sites += [site._replace(at=f"{pod}.{site.at}".rstrip(".")) for site in _IN_POD]
    if gk == CSV:  # OLM makes most of these accounts, and `olm/service-account` knows which.
        sites = [s._replace(need=LOOSELY) if s.target == SERVICE_ACCOUNT else s for s in sites]
    return sites
