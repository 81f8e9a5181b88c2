"""A pod's volumes, of the kinds that are in common use."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    NAME,
    at_most,
    between,
    code,
    enum,
    first,
    refused,
    repeats,
    since,
    value,
    where,
)
from kpreflight.rules.api.formats import (
    ABSOLUTE_PATH,
    DNS_LABEL,
    FILE_MODE,
    FILE_PATH,
    NO_BACKSTEPS,
    PULL_POLICY,
    QUANTITY,
    SUBDOMAIN,
)
from kpreflight.rules.api.metadata import TEMPLATE_METADATA
from kpreflight.rules.api.tables import constrain, exclusive, fields, forbidden, given, required

# Sources that pods and PersistentVolumes both have.
SHARED_SOURCES = (
    "csi hostPath nfs awsElasticBlockStore azureDisk azureFile cephfs cinder fc flexVolume flocker"
    " gcePersistentDisk glusterfs iscsi photonPersistentDisk portworxVolume quobyte rbd scaleIO"
    " storageos vsphereVolume"
)
_POD_SOURCES = "configMap secret emptyDir persistentVolumeClaim projected downwardAPI ephemeral"


def _projected_paths(sources: Node) -> Iterator[Finding]:
    paths = []
    for source in sources:
        for kind in ("secret", "configMap", "downwardAPI"):
            paths += [item["path"] for item in source[kind]["items"]]
    return repeats(((path.raw, path) for path in paths if path.raw), "in the projected volume")


def _ephemeral_claims(ephemeral: Node) -> Iterator[Finding]:
    """The claim is named after the Pod and the volume."""
    resource, volume = ephemeral.resource, ephemeral.parent
    claim = f"{resource.name}-{volume.get('name')}"
    if resource.kind != "Pod":
        return
    if len(claim) > 253:
        yield refused(volume["name"], "is too long for a claim's name, after the Pod's", NAME)
    for other in volume.parent:
        if (name := other.at("persistentVolumeClaim", "claimName")).value == claim:
            yield refused(name, "must not be the claim of an ephemeral volume", CONFLICT)


CSI_DRIVER = first(value(lambda name: names.dns_subdomain(name.lower()), NAME), at_most(63))
_NOT_IN_TEMPLATES = (
    "name generateName namespace selfLink uid resourceVersion generation creationTimestamp"
    " deletionTimestamp deletionGracePeriodSeconds ownerReferences finalizers managedFields"
)
CLAIM_METADATA = first(TEMPLATE_METADATA, forbidden(_NOT_IN_TEMPLATES, zero_ok=True))

constrain(
    "core.Volume",
    required("name"),
    exclusive(f"{_POD_SOURCES} gitRepo {SHARED_SOURCES}"),
    since(35, given("image", forbidden(f"{_POD_SOURCES} gitRepo {SHARED_SOURCES}"))),
    name=DNS_LABEL,
    ephemeral=code(_ephemeral_claims),
)
constrain("core.EmptyDirVolumeSource", sizeLimit=QUANTITY)
constrain(
    "core.HostPathVolumeSource",
    required("path"),
    path=NO_BACKSTEPS,
    type=enum("DirectoryOrCreate Directory FileOrCreate File Socket CharDevice BlockDevice"),
)
constrain("core.ConfigMapVolumeSource", required("name"), defaultMode=FILE_MODE)
constrain("core.SecretVolumeSource", required("secretName"), defaultMode=FILE_MODE)
constrain("core.DownwardAPIVolumeSource", defaultMode=FILE_MODE)
constrain("core.KeyToPath", required("key path"), path=FILE_PATH, mode=FILE_MODE)
constrain("core.PersistentVolumeClaimVolumeSource", required("claimName"))
constrain("core.NFSVolumeSource", required("server path"), path=ABSOLUTE_PATH)
constrain("core.ProjectedVolumeSource", defaultMode=FILE_MODE, sources=code(_projected_paths))
constrain("core.VolumeProjection", exclusive("secret configMap downwardAPI serviceAccountToken"))
constrain("core.SecretProjection core.ConfigMapProjection", required("name"))
constrain(
    "core.ServiceAccountTokenProjection",
    required("path"),
    path=since(30, FILE_PATH),
    expirationSeconds=between(600, 2**32),
)
constrain(
    "core.CSIVolumeSource",
    required("driver"),
    driver=CSI_DRIVER,
    nodePublishSecretRef=fields(required("name"), name=SUBDOMAIN),
)
constrain(
    "core.ImageVolumeSource",
    where(lambda source: source.resource.kind == "Pod", required("reference")),
    pullPolicy=PULL_POLICY,
)
constrain("core.EphemeralVolumeSource", required("volumeClaimTemplate"))
constrain(
    "core.PersistentVolumeClaimTemplate",
    required("spec"),
    metadata=CLAIM_METADATA,
)
