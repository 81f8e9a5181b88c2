"""The webhooks and API services that a ClusterServiceVersion defines."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import each
from kpreflight.rules.olm._csv import csv_rule, deployments, owned_crds, supported_modes
from kpreflight.rules.repeats import repeated
from kpreflight.wording import closest, listed, quoted

_TYPES = ("ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", "ConversionWebhook")
_REQUIRED = ("admissionReviewVersions", "generateName", "sideEffects")
_ADMISSION = ("*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
_DEFAULT_PORT = 443
_PORTS = ("spec", "template", "spec", "containers", "*", "ports", "*")


def _webhooks(csv: Node) -> Node:
    return csv.at("spec", "webhookdefinitions")


@csv_rule("olm/invalid-webhook")
def servers(csv: Node) -> Iterator[Finding]:
    by_name = {str(deployment["name"].text): deployment for deployment in deployments(csv)}
    for served in (*_webhooks(csv), *csv.at("spec", "apiservicedefinitions", "owned")):
        name = served["deploymentName"]
        if name.text in by_name:
            yield from _default_port(served, by_name[name.text])
            continue
        meant = next(iter(by_name)) if len(by_name) == 1 else closest(name.text or "", by_name)
        yield Finding(
            name,
            f"the install strategy has no deployment {quoted(name.text or '')}",
            help=f"it has {listed(map(quoted, by_name)) or 'none'}",
            fix=Fix.unsafe(f"use '{meant}'", Edit.set(name, meant)) if meant else None,
        )


def _default_port(webhook: Node, deployment: Node) -> Iterator[Finding]:
    """Ports need not be declared, so only one that says it serves webhooks is evidence."""
    if webhook.parent.key != "webhookdefinitions" or "targetPort" in webhook:
        return
    used, ports = webhook["containerPort"].integer or _DEFAULT_PORT, each(deployment, _PORTS)
    serving = [port["containerPort"] for port in ports if "webhook" in (port["name"].text or "")]
    if serving and all(port["containerPort"].integer != used for port in ports):
        yield Finding(
            webhook["containerPort"],
            f"calls go to port {used} of the pod, which serves webhooks on {serving[0].integer}",
            related=[Label(serving[0], "declared here")],
            help="set `targetPort`",
            severity=WARNING,
        )


@csv_rule("olm/invalid-webhook")
def definitions(csv: Node) -> Iterator[Finding]:
    for kind_name in _TYPES:
        alike = (webhook for webhook in _webhooks(csv) if webhook["type"].text == kind_name)
        yield from repeated((webhook["generateName"] for webhook in alike), "webhook")
    for webhook in _webhooks(csv):
        kind = webhook["type"]
        if kind.text not in _TYPES:
            yield Finding(kind, f"`type` must be {listed(_TYPES, 'or')}")
        if lacking := [f"`{field}`" for field in _REQUIRED if field not in webhook]:
            yield Finding(webhook, f"a webhook definition needs {listed(lacking)}")
        for group in each(webhook, ("rules", "*", "apiGroups", "*")):
            is_admission = any(resource.text in _ADMISSION for resource in group.up(2)["resources"])
            if group.text in ("*", "operators.coreos.com") or (
                group.text == "admissionregistration.k8s.io" and is_admission
            ):
                yield Finding(group, f"OLM refuses a webhook that intercepts {quoted(group.text)}")


@csv_rule("olm/invalid-webhook")
def conversions(csv: Node) -> Iterator[Finding]:
    converted = each(_webhooks(csv), ("*", "conversionCRDs", "*"))
    if converted and supported_modes(csv) - {"AllNamespaces"}:
        yield Finding(
            converted[0].parent,
            "an operator with a conversion webhook must support AllNamespaces and no other mode",
            related=[Label(csv.at("spec", "installModes"), "install modes")],
            on_key=True,
        )
    owned = {crd["name"].text for crd in owned_crds(csv)}
    for name in converted:
        if name.text and name.text not in owned:
            message = f"{quoted(name.text)} is not an owned CRD, so OLM will not convert it"
            yield Finding(name, message, severity=WARNING)
