"""A Flagger Canary against the objects that it reads and those that it generates."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.reference_sites import SERVICE, VIRTUAL_SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_of
from kpreflight.kube.world import Scope, may_share_namespace
from kpreflight.rules.links import certainty, link
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.rollout import FLAGGER_CANARY
from kpreflight.rules.rollout._targets import (
    INGRESS,
    flagger_autoscaler_of,
    flagger_workload_of,
    metric_template_of,
)
from kpreflight.rules.rollout.routers import lacks_backend
from kpreflight.rules.scaling import autoscalers_of
from kpreflight.wording import listed, quoted

_SELECTOR_LABELS = ("app", "name", "app.kubernetes.io/name")


def _apex(spec: Node) -> str | None:
    return spec.at("service", "name").text or spec.at("targetRef", "name").text


@cross_rule("rollout/flagger-target", ERROR, FLAGGER_CANARY)
def target_can_be_steered(canary: Resource, scope: Scope) -> Iterator[Finding]:
    spec = canary.root["spec"]
    for named in flagger_workload_of(spec):
        if workload := named.target(scope):
            for finding in _workload_faults(spec, workload, scope):
                finding.related = finding.related or [Label(named.node, "steered from here")]
                finding.severity = finding.severity or certainty(canary, workload)
                yield finding


def _workload_faults(spec: Node, workload: Resource, scope: Scope) -> Iterator[Finding]:
    selector = workload.at("spec", "selector", "matchLabels")
    if not any(label in selector for label in _SELECTOR_LABELS):
        yield Finding(
            selector,
            f"Flagger needs one of the labels {listed(map(quoted, _SELECTOR_LABELS), 'or')}"
            f" in the selector of {workload}",
            help="add one, unless the controller runs with other `-selector-labels`",
            on_key=True,
            severity=WARNING,
        )
    if (update := workload.at("spec", "updateStrategy", "type")).text == "OnDelete":
        yield Finding(update, "Flagger steers only a DaemonSet that has a rolling update")
    port = spec.at("service", "targetPort")
    for pods in pods_of(workload):
        if port.text and pods.ports is not None and port.text not in dict(pods.ports):
            message = f"{workload} has no port named {quoted(port.text)}"
            yield Finding(port, message, related=[Label(Field(workload, pods.path), "its pods")])
    if "autoscalerRef" not in spec:
        for autoscaler in autoscalers_of(workload, scope):
            yield Finding(
                autoscaler.at("spec", "scaleTargetRef", "name"),
                f"this scales only the canary: {spec.resource} lacks an `autoscalerRef` to copy it"
                " for the primary, which serves the traffic",
                severity=WARNING,
            )
    for named in flagger_autoscaler_of(spec):
        if found := named.target(scope):
            scaled = found.at("spec", "scaleTargetRef", "name")
            if scaled.text != workload.name:
                message = f"this must scale {workload}; Flagger makes a copy for the primary"
                yield Finding(scaled, message, severity=WARNING)


@cross_rule("rollout/ingress-backend", ERROR, FLAGGER_CANARY)
def ingress_leads_to_the_apex(canary: Resource, scope: Scope) -> Iterator[Finding]:
    spec = canary.root["spec"]
    if spec["provider"].text in (None, "nginx", "skipper"):
        for named in link(spec.at("ingressRef", "name"), INGRESS):
            yield from lacks_backend(named, _apex(spec), scope)


@cross_rule("rollout/flagger-metric", ERROR, FLAGGER_CANARY)
def template_variables(canary: Resource, scope: Scope) -> Iterator[Finding]:
    for metric in canary.at("spec", "analysis", "metrics"):
        for named in metric_template_of(metric):
            if (template := named.target(scope)) is None:
                continue
            query = template.at("spec", "query")
            used = set(re.findall(r"\{\{-?\s*variables\.(\w+)", query.text or ""))
            for name in sorted(used - metric["templateVariables"].mapping.keys()):
                yield Finding(
                    named.node,
                    f"{template} needs the variable {quoted(name)}, which is not passed",
                    related=[Label(query, "used here")],
                    help="add it to `templateVariables`",
                    severity=certainty(canary, template),
                )


@cross_rule("rollout/flagger-overwrites", WARNING, FLAGGER_CANARY)
def overwritten_objects(canary: Resource, scope: Scope) -> Iterator[Finding]:
    spec = canary.root["spec"]
    apex = _apex(spec)
    for named in flagger_workload_of(spec):
        generated = [(named.gk, f"{named.name}-primary")]
        generated += [(SERVICE, f"{apex}-{role}") for role in ("primary", "canary")]
        # Flagger adopts these on purpose. They are a fault only if something keeps reapplying them.
        if scope.unit.deployer is not None:
            generated.append((SERVICE, str(apex)))
            generated += [(VIRTUAL_SERVICE, str(apex))] if spec["provider"].text == "istio" else []
        for gk, name in generated:
            for rival in scope.named(gk, name):
                is_dumped = rival.at("metadata", "ownerReferences").raw is not None
                if may_share_namespace(rival.namespace, canary.namespace) and not is_dumped:
                    yield Finding(
                        rival.at("metadata", "name"),
                        f"Flagger generates {rival}, so each apply of this one undoes its changes",
                        related=[Label(named.node, "generated for this")],
                        help="remove it from the manifests",
                    )
