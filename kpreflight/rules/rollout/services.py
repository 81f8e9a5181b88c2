"""A Rollout against its Services and the workload that it takes over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.kube.pods import ROLLOUT
from kpreflight.kube.resource import Resource
from kpreflight.kube.selectors import matches
from kpreflight.kube.world import Index, Scope
from kpreflight.rules.links import Link, certainty
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.rollout._targets import pod_labels, services_of, workload_of
from kpreflight.rules.scaling import autoscalers_of
from kpreflight.wording import quoted

_HASH_LABEL = "rollouts-pod-template-hash"


@cross_rule("rollout/service-selector", ERROR, ROLLOUT)
def service_selector(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    labels = pod_labels(rollout, scope)
    for named in services_of(rollout.root):
        service = named.target(scope)
        if service is None or labels is None:
            continue
        for key, wanted in service.at("spec", "selector").items():
            if key != _HASH_LABEL and wanted.known and labels.mapping.get(key) != wanted.text:
                yield Finding(
                    named.node,
                    f"Service {quoted(service.name)} selects {quoted(f'{key}: {wanted.text}')},"
                    " which the pod template lacks, so the Rollout is invalid",
                    related=[Label(wanted, "selected here"), Label(labels, "the pods' labels")],
                    help="select only the template's labels; the controller narrows the selector",
                    severity=certainty(rollout, service),
                )


def _service_users(unit: Index) -> dict[tuple[str, str | None], list[Link]]:
    users = defaultdict(list)
    for rollout in unit.of_kind(ROLLOUT):
        for named in services_of(rollout.root):
            users[named.name, named.namespace].append(named)
    return users


@cross_rule("rollout/shared-service", ERROR, ROLLOUT)
def shared_service(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for named in services_of(rollout.root):
        first = scope.derived(_service_users)[named.name, named.namespace][0].node
        other = first.resource
        # Plain files side by side may be alternatives, and are if each has the Service.
        is_apart = scope.cluster.is_loose and other.stream is not rollout.stream
        is_alternative = is_apart and len(scope.named(named.gk, named.name)) > 1
        if other.name != rollout.name and not is_alternative:
            yield Finding(
                named.node,
                f"Service {quoted(named.name)} already belongs to Rollout {quoted(other.name)}",
                related=[Label(first, "named here first")],
                help="give each Rollout Services of its own",
                severity=WARNING if is_apart else ERROR,
            )


@cross_rule("rollout/invalid-spec", ERROR, ROLLOUT)
def selector_fits_the_workload(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    selector = rollout.at("spec", "selector")
    labels = pod_labels(rollout, scope) if workload_of(rollout.root) else None
    if labels is not None and not matches(selector.mapping, labels.mapping):
        yield Finding(
            selector,
            f"`selector` must match the pod labels of {labels.resource}",
            related=[Label(labels, "the pods' labels")],
            on_key=True,
            severity=certainty(rollout, labels.resource),
        )


@cross_rule("rollout/workload-still-runs", WARNING, ROLLOUT)
def workload_still_runs(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for named in workload_of(rollout.root):
        workload = named.target(scope)
        if workload is None or workload.kind != "Deployment":
            continue
        for autoscaler in autoscalers_of(workload, scope):
            yield Finding(
                autoscaler.at("spec", "scaleTargetRef", "kind"),
                f"this scales {workload}, which only lends its template to {rollout}",
                related=[Label(named.node, "taken over here")],
                help="scale the Rollout instead",
            )
        replicas = workload.at("spec", "replicas")
        if named.node.parent["scaleDown"].text is None and replicas.integer != 0:
            yield Finding(
                named.node,
                f"{workload} keeps its own pods, which get each release at once and share traffic",
                related=[Label(Field(workload, replicas.path), "not 0")],
                help="set its `replicas` to 0, or set `workloadRef.scaleDown`",
            )
