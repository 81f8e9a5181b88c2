"""Claims, persistent volumes, storage classes and CSI drivers."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import (
    CONFLICT,
    DUPLICATE,
    NAME,
    Constraint,
    at_most,
    between,
    code,
    each,
    enum,
    first,
    mapping,
    refused,
    repeats,
    since,
    strict,
    unique,
    value,
)
from kpreflight.rules.api.formats import (
    DNS_LABEL,
    LABEL_KEY,
    NO_BACKSTEPS,
    NOT_EMPTY,
    POSITIVE_QUANTITY,
    SUBDOMAIN,
)
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    fields,
    given,
    missing,
    one_of,
    required,
    when,
)
from kpreflight.rules.api.volumes import CSI_DRIVER, SHARED_SOURCES


def _once_pod(modes: Node) -> Iterator[Finding]:
    if "ReadWriteOncePod" in modes.value and len(set(modes.value)) > 1:
        yield conflict(modes, "must not have other modes beside 'ReadWriteOncePod'")


def _data_sources(claim: Node) -> Iterator[Finding]:
    source, reference = claim["dataSource"], claim["dataSourceRef"]
    if reference.get("namespace"):  # Dropped, unless a feature gate is on.
        return
    if reference or _is_kept(source):
        yield from _DATA_SOURCE.findings(source) + _DATA_SOURCE.findings(reference)
    keys = ("apiGroup", "kind", "name")
    if source and reference and any(source.get(key) != reference.get(key) for key in keys):
        yield conflict(source, "must be the same as `dataSourceRef`", reference)


def _is_kept(source: Node) -> bool:
    """A claim silently loses a `dataSource` of another kind."""
    kinds = (("", "PersistentVolumeClaim"), ("snapshot.storage.k8s.io", "VolumeSnapshot"))
    is_claim = source.resource.kind == "PersistentVolumeClaim"
    return not is_claim or (source.get("apiGroup", ""), source.get("kind")) in kinds


def _core_source(source: Node) -> Iterator[Finding]:
    if not source.get("apiGroup") and source.get("kind") != "PersistentVolumeClaim":
        yield missing(source["apiGroup"], "is required unless `kind` is 'PersistentVolumeClaim'")


def _recycled_root(volume: Node) -> Iterator[Finding]:
    path = volume.at("hostPath", "path")
    if (path.value or "").startswith("/") and not path.value.strip("/."):
        yield refused(path, "must not be the root", CONFLICT)


def _topologies(terms: Node) -> Iterator[Finding]:
    def identity(term: Node) -> frozenset[object]:
        wanted = term["matchLabelExpressions"]
        return frozenset((each.get("key"), frozenset(each.get("values", ()))) for each in wanted)

    seen: set[object] = {frozenset()}
    for term in terms:
        if identity(term) in seen:
            yield Finding(term, "this topology is empty or listed twice", rule=DUPLICATE)
        seen.add(identity(term))


def _audiences(requests: Node) -> Iterator[Finding]:
    places = ((request.get("audience", ""), request["audience"]) for request in requests)
    return repeats(places, "in `tokenRequests`")


_ACCESS_MODES = first(
    each(enum("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod")),
    Constraint(lambda raw: len(raw) < 2, _once_pod),
)
_VOLUME_MODE = strict(enum("Filesystem Block"))
_STORAGE = fields(required("storage"), storage=POSITIVE_QUANTITY)
_DATA_SOURCE = first(required("name kind"), code(_core_source), fields(apiGroup=SUBDOMAIN))
_SECRET = fields(required("name namespace"), name=SUBDOMAIN, namespace=DNS_LABEL)
_PARAMETERS = first(mapping(NOT_EMPTY), at_most(512))
_PROVISIONER = value(lambda name: names.qualified_name(name.lower()), NAME)

constrain("core.PersistentVolumeClaim core.PersistentVolume", required("spec"))
constrain(
    "core.PersistentVolumeClaimSpec",
    required("accessModes resources"),
    Constraint(lambda raw: "dataSource" not in raw and "dataSourceRef" not in raw, _data_sources),
    accessModes=_ACCESS_MODES,
    resources=fields(required("requests"), requests=_STORAGE),
    storageClassName=SUBDOMAIN,
    volumeAttributesClassName=SUBDOMAIN,
    volumeMode=_VOLUME_MODE,
)
constrain(
    "core.PersistentVolumeSpec",
    required("accessModes capacity"),
    one_of(f"local {SHARED_SOURCES}"),
    given("local", required("nodeAffinity")),
    since(34, given("volumeAttributesClassName", required("csi"))),
    when("persistentVolumeReclaimPolicy", "Recycle", code(_recycled_root)),
    accessModes=_ACCESS_MODES,
    capacity=first(mapping(enum("storage")), _STORAGE),
    persistentVolumeReclaimPolicy=enum("Retain Delete Recycle"),
    storageClassName=SUBDOMAIN,
    volumeAttributesClassName=strict(SUBDOMAIN),
    volumeMode=_VOLUME_MODE,
    nodeAffinity=required("required"),
)
constrain("core.LocalVolumeSource", required("path"), path=NO_BACKSTEPS)
constrain(
    "core.CSIPersistentVolumeSource",
    required("driver volumeHandle"),
    driver=CSI_DRIVER,
    controllerPublishSecretRef=_SECRET,
    controllerExpandSecretRef=_SECRET,
    nodePublishSecretRef=_SECRET,
    nodeExpandSecretRef=since(27, _SECRET),
)
constrain(
    "storage.StorageClass",
    required("provisioner"),
    provisioner=_PROVISIONER,
    parameters=_PARAMETERS,
    reclaimPolicy=enum("Delete Retain"),
    volumeBindingMode=strict(enum("Immediate WaitForFirstConsumer")),
    allowedTopologies=code(_topologies),
)
constrain("core.TopologySelectorTerm", matchLabelExpressions=unique("key"))
constrain(
    "core.TopologySelectorLabelRequirement", required("key values"), key=LABEL_KEY, values=unique()
)
constrain(
    "storage.VolumeAttributesClass",
    required("driverName parameters"),
    driverName=_PROVISIONER,
    parameters=first(NOT_EMPTY, _PARAMETERS),
)
constrain(
    "storage.CSIDriverSpec",
    fsGroupPolicy=strict(enum("ReadWriteOnceWithFSType File None")),
    volumeLifecycleModes=each(enum("Persistent Ephemeral")),
    tokenRequests=code(_audiences),
    nodeAllocatableUpdatePeriodSeconds=between(10),
)
constrain("storage.TokenRequest", expirationSeconds=between(600, 2**32))
