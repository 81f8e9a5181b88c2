"""The metadata of every object, built in or custom."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube import names
from kpreflight.kube.kinds import CLUSTER_SCOPED
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.resource import group_kind
from kpreflight.rules.api.constraints import (
    LABEL,
    NAME,
    TOO_LARGE,
    Constraint,
    code,
    each,
    first,
    mapping,
    refused,
    since,
    value,
    where,
)
from kpreflight.rules.api.formats import (
    DNS_LABEL,
    LABELS,
    NOT_NEGATIVE,
    PATH_SEGMENT,
    QUALIFIED,
    SERVICE_NAME,
    SUBDOMAIN,
    byte_count,
)
from kpreflight.rules.api.tables import conflict, declare, fields, missing, required
from kpreflight.rules.registry import EVERY_OBJECT
from kpreflight.schema.builtin import api_of
from kpreflight.wording import quoted

_ANNOTATION_BYTES = 256 * 1024
# Reviews are not stored, and the server makes up a name for a LimitRange.
_NAMELESS = ("AccessReview", "RulesReview", "SubjectReview", "TokenReview", "LimitRange")
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


def _shorter_than(limit: int, reason: str) -> Constraint:
    problem = f"must have at most {limit} characters, as {reason}"
    return value(lambda name: problem if len(name) > limit else None, NAME)


# Where a kind's name is not just a DNS subdomain.
_NAMES = {
    "core/Namespace": DNS_LABEL,
    "core/Service": SERVICE_NAME,
    "apps/StatefulSet": first(SUBDOMAIN, since(27, DNS_LABEL)),
    "batch/CronJob": first(SUBDOMAIN, _shorter_than(52, "the names of its Jobs add 11")),
    "batch/Job": first(
        SUBDOMAIN,
        where(
            lambda name: not name.resource.at("spec", "manualSelector").value,
            _shorter_than(63, "it becomes a label of its pods"),
        ),
    ),
    **dict.fromkeys(
        (
            *("rbac.authorization.k8s.io/Role", "rbac.authorization.k8s.io/RoleBinding"),
            *("rbac.authorization.k8s.io/ClusterRole", "policy/PodDisruptionBudget"),
            *("rbac.authorization.k8s.io/ClusterRoleBinding", "apiregistration.k8s.io/APIService"),
            *("certificates.k8s.io/CertificateSigningRequest", "networking.k8s.io/IPAddress"),
            *("certificates.k8s.io/ClusterTrustBundle", "core/Event"),
        ),
        PATH_SEGMENT,
    ),
}


def _is_built_in(node: Node) -> bool:
    resource = node.resource
    return (resource.api_version, resource.kind) in api_of(resource.settings.minor).kinds


def _name_format(gk: str) -> Constraint:
    if gk in _NAMES:
        return _NAMES[gk]
    # OpenShift serves its kinds from servers of its own, with looser names such as `ruby:2.7`.
    return PATH_SEGMENT if ".openshift.io/" in gk else SUBDOMAIN


def _is_namespaced(node: Node) -> bool:
    """The server ignores the namespace of other kinds. For custom ones, go by the name."""
    kind = node.resource.kind
    is_global = kind.startswith("Cluster") or kind.endswith("Class")
    return not is_global and node.resource.gk not in CLUSTER_SCOPED


def _keeps_generation(node: Node) -> bool:
    """Most other kinds are given a generation when they are created."""
    resource = node.resource
    return resource.gk.startswith(("core/", "rbac.", "storage.")) and resource.gk not in POD_HOLDERS


def _generate_name(prefix: Node) -> Iterator[Finding]:
    """The prefix must be like a name. If it is used, it is cut to 58 characters and gets 5 more."""
    text, name_format = prefix.raw, _name_format(prefix.resource.gk)
    samples = [] if prefix.parent.get("name") else [(name_format, text[:58] + "xxxxx")]
    is_masked = len(text) > 1 and text.endswith("-") and name_format is not PATH_SEGMENT
    syntax = SUBDOMAIN if prefix.resource.group == "batch" else name_format
    samples.append((syntax, text[:-2] + "a" if is_masked else text))
    for constraint, sample in samples:
        for finding in constraint.findings(Node(sample, prefix.path, prefix.resource)):
            finding.message = finding.message.replace(quoted(sample), quoted(text), 1)
            yield finding
            return


def _annotation_size(annotations: Node) -> Iterator[Finding]:
    size = byte_count(annotations.mapping) + byte_count(annotations.mapping.values())
    if size > _ANNOTATION_BYTES:
        message = f"annotations must have at most {_ANNOTATION_BYTES} bytes in all, not {size}"
        yield Finding(annotations, message, rule=TOO_LARGE, on_key=True)


def _is_small(annotations: dict[str, str]) -> bool:
    return sum(map(len, annotations.values())) + 320 * len(annotations) < _ANNOTATION_BYTES // 4


def _owners(owners: Node) -> Iterator[Finding]:
    controllers = [owner["controller"] for owner in owners if owner.get("controller")]
    for extra in controllers[1:]:
        if extra.parent.value != controllers[0].parent.value:
            yield conflict(extra, "must be true for only one owner", controllers[0])
    for owner in owners:
        api_version = owner.get("apiVersion", "v1")
        if api_version.count("/") > 1 or api_version.endswith("/"):
            yield refused(owner["apiVersion"], "must be a version, or a group and a version")
        elif (api_version, owner.get("kind")) == ("v1", "Event"):
            yield refused(owner["kind"], "cannot be an owner")


def _deletion_policies(finalizers: Node) -> Iterator[Finding]:
    if {"orphan", "foregroundDeletion"} <= set(finalizers.value):
        yield conflict(finalizers, "must not hold both 'orphan' and 'foregroundDeletion'")


def _prefixed(finalizer: str) -> str | None:
    is_valid = "/" in finalizer or finalizer in _STANDARD_FINALIZERS
    return None if is_valid else "needs a domain, as in 'example.com/name'"


def _checks_finalizer_domains(node: Node) -> bool:
    """For other kinds, the server only warns."""
    resource = node.resource
    is_lenient = resource.group.startswith(_ANY_FINALIZER) or resource.kind == "Event"
    return _is_built_in(node) and not is_lenient


_ANY_FINALIZER = ("admission", "apiextensions", "apiregistration", "coordination", "node", "policy")
FINALIZER = first(QUALIFIED, value(_prefixed, NAME))
ANNOTATIONS = first(
    mapping(value(lambda key: names.qualified_name(key.lower()), LABEL)),
    Constraint(_is_small, _annotation_size),
)
# What the server checks of the metadata in a template.
TEMPLATE_METADATA = fields(labels=LABELS, annotations=ANNOTATIONS)
_METADATA = fields(
    labels=LABELS,
    annotations=ANNOTATIONS,
    namespace=where(_is_namespaced, DNS_LABEL),
    generation=where(_keeps_generation, NOT_NEGATIVE),
    generateName=code(_generate_name),
    ownerReferences=first(each(required("apiVersion kind name uid")), code(_owners)),
    finalizers=first(
        each(QUALIFIED), where(_checks_finalizer_domains, each(FINALIZER)), code(_deletion_policies)
    ),
)


def _has_plain_metadata(data: dict[str, Any]) -> object:
    metadata = data.get("metadata")
    if type(metadata) is not dict or not (name := metadata.get("name")):
        return False
    name_format = _name_format(group_kind(data["apiVersion"], data["kind"]))
    return name_format.holds(name) and _METADATA.holds(metadata)


def object_metadata(root: Node) -> list[Finding]:
    metadata = root["metadata"]
    raw: dict[str, Any] = metadata.raw if type(metadata.raw) is dict else {}
    found = _METADATA.findings(metadata) if raw else []
    if raw.get("name"):
        found += _name_format(root.resource.gk).findings(metadata["name"])
    elif not metadata.get("generateName") and not root.resource.kind.endswith(_NAMELESS):
        found.append(missing(metadata["name"]))
    return found


declare(EVERY_OBJECT, object_metadata, unless=_has_plain_metadata)
