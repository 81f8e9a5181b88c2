"""A ClusterServiceVersion by itself."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding, Label
from kpreflight.images.reference import InvalidReferenceError, parse_reference, reference_or_none
from kpreflight.kube.names import dns_subdomain, label_value
from kpreflight.kube.node import Node
from kpreflight.kube.pods import containers, pod_templates
from kpreflight.rules.olm._csv import csv_rule, deployments, supported_modes
from kpreflight.rules.olm._versions import invalid_version, release_of
from kpreflight.rules.olm.fields import is_lacking
from kpreflight.rules.repeats import repeated
from kpreflight.wording import listed, quoted

# OLM also reads `1.2` and `v1.2.0` in `spec.version`.
_TOLERATED_VERSION = r"v?[0-9]+(\.[0-9]+)?|v[0-9]+\.[0-9]+\.[0-9]+.*"
_MODES = ("OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces")


@csv_rule("olm/invalid-csv")
def identity(csv: Node) -> Iterator[Finding]:
    spec = csv["spec"]
    for name in (csv.at("metadata", "name"), spec["replaces"]):
        # The name becomes the value of the `olm.owner` label.
        text = name.text if name.known else None
        if text and (problem := dns_subdomain(text) or label_value(text)):
            yield Finding(name, f"{quoted(text)} {problem}")
    if is_lacking(spec["displayName"]):
        yield Finding(spec["displayName"], "a ClusterServiceVersion needs a `displayName`")
    if not re.fullmatch(_TOLERATED_VERSION, spec["version"].text or ""):
        yield from invalid_version(spec["version"])


@csv_rule("olm/invalid-csv")
def kubernetes_version(csv: Node) -> Iterator[Finding]:
    least, minor = csv.at("spec", "minKubeVersion"), csv.resource.settings.minor
    release = release_of((least.text or "").removeprefix("v"))
    if release is None:
        yield from invalid_version(least)
    elif release[:2] > (1, minor):
        message = f"the operator needs Kubernetes {least.text}, so on 1.{minor} it stays Pending"
        yield Finding(least, message)


@csv_rule("olm/invalid-csv")
def install_strategy(csv: Node) -> Iterator[Finding]:
    strategy = csv.at("spec", "install", "strategy")
    if strategy.text != "deployment" and (strategy.text or is_lacking(strategy)):
        yield Finding(strategy, "`install.strategy` must be 'deployment'")
    names = [deployment["name"] for deployment in deployments(csv)]
    yield from (Finding(name, "a deployment needs a `name`") for name in filter(is_lacking, names))
    yield from repeated(names, "deployment")


@csv_rule("olm/install-modes")
def install_modes(csv: Node) -> Iterator[Finding]:
    modes = csv.at("spec", "installModes")
    if is_lacking(modes):
        yield Finding(modes, "with no `installModes`, the operator fits no OperatorGroup")
    elif len(modes) and not supported_modes(csv):
        message = "no install mode is supported, so the operator fits no OperatorGroup"
        yield Finding(modes, message, on_key=True)
    kinds = [mode["type"] for mode in modes]
    for kind in kinds:
        if kind.text and kind.text not in _MODES:
            yield Finding(kind, f"`type` must be {listed(_MODES, 'or')}", severity=WARNING)
    yield from repeated(kinds, "install mode")


@csv_rule("olm/related-images")
def related_images(csv: Node) -> Iterator[Finding]:
    related, listed_images = csv.at("spec", "relatedImages"), set()
    for image in (entry["image"] for entry in related):
        try:
            listed_images.add(str(parse_reference(image.text or "")))
        except InvalidReferenceError as error:
            problem = f"{quoted(image.text)} is invalid: {error}" if image.text else "is empty"
            yield Finding(image, f"related image {problem}")
    if not listed_images:
        return
    for template in pod_templates(csv.resource):
        for variable in (each for found in containers(template["spec"]) for each in found["env"]):
            is_operand = (variable["name"].text or "").startswith("RELATED_IMAGE_")
            operand = reference_or_none(variable["value"].text) if is_operand else None
            if operand and str(operand) not in listed_images:
                yield Finding(
                    variable["value"],
                    f"the image in {variable['name'].text} is not in `relatedImages`,"
                    " so a mirror will lack it",
                    related=[Label(related, "mirrored images")],
                    severity=WARNING,
                )
