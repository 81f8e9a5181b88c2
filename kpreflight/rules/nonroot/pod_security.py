"""Pod Security Admission, for namespaces whose labels are known."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD_HOLDERS, decoded_templates
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope, World
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.wording import closest, listed, quoted

_NAMESPACE = "core/Namespace"
_PREFIX = "pod-security.kubernetes.io/"
_ENFORCE = f"{_PREFIX}enforce"
_MODES = (_ENFORCE, f"{_PREFIX}audit", f"{_PREFIX}warn")
_LEVELS = ("privileged", "baseline", "restricted")
_VERSION = r"latest|v1\.(0|[1-9][0-9]{0,8})"
_DESTINATION = ("spec", "destination", "namespace")
_MANAGED_LABELS = ("spec", "syncPolicy", "managedNamespaceMetadata", "labels")
_MUTATORS = (
    "mutations.gatekeeper.sh/Assign",
    "admissionregistration.k8s.io/MutatingAdmissionPolicy",
)
_KYVERNO = ("kyverno.io/ClusterPolicy", "kyverno.io/Policy")


class Policy(NamedTuple):
    level: str
    minor: int
    label: Field


@rule("nonroot/pod-security-label", ERROR, _NAMESPACE)
def pod_security_label(namespace: Node) -> Iterator[Finding]:
    refused = "the API server refuses the Namespace"
    for key, label in namespace.at("metadata", "labels").items():
        if key.removesuffix("-version") not in _MODES or not label.known:
            continue
        if key.endswith("-version"):
            if not re.fullmatch(_VERSION, label.raw):
                message = f"{quoted(label.raw)} is not a Pod Security version: {refused}"
                yield Finding(label, message, help="write 'latest', or a version such as 'v1.34'")
        elif label.raw not in _LEVELS:
            guess = closest(label.raw, _LEVELS)
            fix = Fix.unsafe(f"use {quoted(guess)}", Edit.set(label, guess)) if guess else None
            message = f"{quoted(label.raw)} is not a Pod Security level: {refused}"
            yield Finding(label, message, help=f"use {listed(map(quoted, _LEVELS), 'or')}", fix=fix)


@cross_rule("nonroot/pod-security", ERROR, POD_HOLDERS)
def pod_security(resource: Resource, scope: Scope) -> Iterator[Finding]:
    if not (resource.unit.deployer or scope.world.derived(_has_enforcing_namespace)):
        return
    policy = _policy_for(resource.namespace, scope)
    if policy is None or resource.kind == "PodTemplate":
        return
    from kpreflight.rules.nonroot._standards import violations

    effect = "the pod is refused" if resource.kind == "Pod" else "it will get no pods"
    for template in decoded_templates(resource):
        for fault in violations(template, policy.level, policy.minor):
            if fault.is_omission and scope.settings.openshift:
                continue  # Its admission fills in what a pod leaves unset.
            may_be_filled_in = fault.is_omission and scope.cluster.derived(_mutates_pods)
            yield Finding(
                fault.node,
                f"{fault.message} at the Pod Security level {quoted(policy.level)} of namespace "
                f"{quoted(resource.namespace)}: {effect}",
                related=[Label(policy.label, "enforced here")],
                help="change the pod, or run it in a namespace with a lower level",
                fix=fault.fix,
                severity=WARNING if may_be_filled_in else ERROR,
            )


def _has_enforcing_namespace(world: World) -> bool:
    return any(_policy(each.at("metadata", "labels")) for each in world.with_state(_NAMESPACE))


def _policy_for(namespace: str | None, scope: Scope) -> Policy | None:
    """The most lenient of the candidates, as a finding has to hold for them all."""
    if namespace is None:
        return None
    labels = [each.at("metadata", "labels") for each in scope.find(_NAMESPACE, namespace)]
    application = scope.unit.deployer
    if not labels and application and application.at(*_DESTINATION).raw == namespace:
        labels = [application.at(*_MANAGED_LABELS)]
    policies = [policy for policy in map(_policy, labels) if policy]
    if len(policies) < len(labels) or len({policy.minor for policy in policies}) != 1:
        return None
    return min(policies, key=lambda policy: _LEVELS.index(policy.level))


def _policy(labels: Node) -> Policy | None:
    level, version = labels[_ENFORCE], labels[f"{_ENFORCE}-version"]
    if level.raw not in _LEVELS[1:] or not version.known:
        return None
    match = re.fullmatch(_VERSION, version.text or "latest")
    newest = labels.resource.settings.minor
    minor = min(int(match[1]), newest) if match and match[1] else newest
    return match and Policy(level.raw, minor, Field(level.resource, level.path))


def _mutates_pods(cluster: Index) -> bool:
    """Whether a policy engine may add what a pod leaves out."""
    rules = (policy.at("spec", "rules").raw for policy in cluster.of_kind(*_KYVERNO))
    return bool(cluster.of_kind(*_MUTATORS)) or any(
        isinstance(each, dict) and "securityContext" in str(each.get("mutate"))
        for entries in rules
        if isinstance(entries, list)
        for each in entries
    )
