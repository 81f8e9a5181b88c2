"""The volume sources of particular vendors and protocols."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.node import Node
from kpreflight.rules.api import LOAD_FOR
from kpreflight.rules.api.constraints import (
    at_most,
    between,
    code,
    enum,
    mapping,
    minor_of,
    refused,
    strict,
    value,
    where,
)
from kpreflight.rules.api.formats import DNS_LABEL, NOT_EMPTY, RELATIVE_PATH
from kpreflight.rules.api.tables import constrain, fields, given, one_of, required, when
from kpreflight.rules.registry import rule


def _iscsi_name(name: str) -> str | None:
    forms = (
        r"iqn.*\.\d{4}-\d{2}\.[A-Za-z0-9.-]+:[^,;*&$|\s]+|eui.[A-Za-z0-9]{16}|naa.[A-Za-z0-9]{32}"
    )
    return None if re.fullmatch(forms, name) else "must be an iqn, eui or naa name"


def _flex_option(key: str) -> str | None:
    domain = "." + key.partition("/")[0].lower()
    return "is in a reserved domain" if domain.endswith((".kubernetes.io", ".k8s.io")) else None


def _registries(text: str) -> str | None:
    is_valid = all(re.fullmatch(r"(\[[^\]]*\]|[^:]*):[^:]*", each) for each in text.split(","))
    return None if is_valid else "must be host:port pairs, separated by commas"


def _azure_uri(disk: Node) -> Iterator[Finding]:
    start = "/subscriptions/" if disk.get("kind") == "Managed" else "https://"
    if not disk.get("diskURI", start).startswith(start):
        yield refused(disk["diskURI"], f"must start with '{start}' for this `kind` of disk")


_BYTE = between(0, 255)
_ISCSI_NAME = strict(value(_iscsi_name))
_SECRET = required("name namespace")

constrain("core.AWSElasticBlockStoreVolumeSource", required("volumeID"), partition=_BYTE)
constrain("core.GCEPersistentDiskVolumeSource", required("pdName"), partition=_BYTE)
constrain(
    "core.AzureDiskVolumeSource",
    required("diskName diskURI"),
    code(_azure_uri),
    cachingMode=strict(enum("None ReadOnly ReadWrite")),
    kind=strict(enum("Shared Dedicated Managed")),
)
constrain("core.AzureFileVolumeSource", required("secretName shareName"))
constrain(
    "core.AzureFilePersistentVolumeSource",
    required("secretName shareName"),
    secretNamespace=strict(NOT_EMPTY),
)
constrain("core.CephFSVolumeSource core.CephFSPersistentVolumeSource", required("monitors"))
constrain("core.CinderVolumeSource", required("volumeID"), secretRef=required("name"))
constrain("core.CinderPersistentVolumeSource", required("volumeID"), secretRef=_SECRET)
constrain(
    "core.FCVolumeSource",
    one_of("targetWWNs wwids"),
    given("targetWWNs", fields(required("lun"), lun=_BYTE)),
)
constrain(
    "core.FlexVolumeSource core.FlexPersistentVolumeSource",
    required("driver"),
    options=mapping(value(_flex_option)),
)
constrain(
    "core.FlockerVolumeSource",
    one_of("datasetName datasetUUID"),
    datasetName=value(lambda name: "must not contain '/'" if "/" in name else None),
)
constrain("core.GitRepoVolumeSource", required("repository"), directory=RELATIVE_PATH)
constrain("core.GlusterfsVolumeSource", required("endpoints path"))
constrain(
    "core.GlusterfsPersistentVolumeSource",
    required("endpoints path"),
    endpointsNamespace=strict(DNS_LABEL),
)
constrain(
    "core.ISCSIVolumeSource core.ISCSIPersistentVolumeSource",
    required("targetPortal iqn"),
    when("chapAuthDiscovery", True, required("secretRef")),
    when("chapAuthSession", True, required("secretRef")),
    iqn=value(_iscsi_name),
    initiatorName=_ISCSI_NAME,
    lun=_BYTE,
    secretRef=where(lambda ref: ref.resource.kind == "PersistentVolume", required("name")),
)
constrain("core.PhotonPersistentDiskVolumeSource", required("pdID"))
constrain("core.PortworxVolumeSource", required("volumeID"))
constrain(
    "core.QuobyteVolumeSource",
    required("registry volume"),
    registry=value(_registries),
    tenant=at_most(64),
)
constrain("core.RBDVolumeSource core.RBDPersistentVolumeSource", required("monitors image"))
constrain(
    "core.ScaleIOVolumeSource core.ScaleIOPersistentVolumeSource",
    required("gateway system volumeName"),
)
constrain(
    "core.StorageOSVolumeSource",
    required("volumeName"),
    volumeName=DNS_LABEL,
    volumeNamespace=DNS_LABEL,
    secretRef=required("name"),
)
constrain(
    "core.StorageOSPersistentVolumeSource",
    required("volumeName"),
    volumeName=DNS_LABEL,
    volumeNamespace=DNS_LABEL,
    secretRef=_SECRET,
)
constrain("core.VsphereVirtualDiskVolumeSource", required("volumePath"))

# The version from which no node can mount these, although the server still stores them.
_REMOVED = {
    **dict.fromkeys(("flocker", "photonPersistentDisk", "quobyte", "scaleIO", "storageos"), 25),
    "glusterfs": 26,
    "cephfs": 31,
    "rbd": 31,
    "gitRepo": 33,
}


@rule("api/removed-volume-plugin", WARNING, LOAD_FOR["volume_plugins"])
def removed_volume_plugin(source: Node) -> Iterator[Finding]:
    name, minor = str(source.key), minor_of(source)
    if name in _REMOVED and minor >= _REMOVED[name]:
        advice = "clone in an init container" if name == "gitRepo" else "use a CSI driver"
        message = f"nodes of Kubernetes 1.{minor} cannot mount `{name}` volumes"
        yield Finding(source, message, help=advice, on_key=True)
