"""The kubelet's check of `runAsNonRoot`, which comes after the image is pulled."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from kpreflight.findings import ERROR, WARNING, Edit, Finding, Fix, Label, NotChecked, Outcome
from kpreflight.images.reference import reference_or_none
from kpreflight.images.uses import ImageUse, image_uses, is_for_windows
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD, POD_HOLDERS, containers, pod_of
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule, prepare, rule
from kpreflight.wording import quoted

_WINDOWS_ROOT = "ContainerAdministrator"
_LARGEST_UID = 2**31 - 1
_USUAL_UIDS = {"nobody": 65534, "nonroot": 65532, "node": 1000}
_REFUSED = "the kubelet will not start it"

prepare("nonroot", POD_HOLDERS, image_uses)


def _effective(container: Node, *field: str) -> Node:
    """Each field is inherited by itself."""
    own = container.at("securityContext", *field)
    return own or pod_of(container).at("securityContext", *field)


def _demand(container: Node) -> list[Label]:
    return [Label(_effective(container, "runAsNonRoot"), "non-root is demanded here")]


def _names_no_root(pod: dict[str, Any]) -> bool:
    for holder in (pod, *pod.get("initContainers", ()), *pod.get("containers", ())):
        context = holder.get("securityContext", {})
        if context.get("runAsUser") == 0 or "windowsOptions" in context:
            return False
    return "ephemeralContainers" not in pod


@rule("nonroot/root-user", ERROR, POD, unless=_names_no_root)
def root_user(pod: Node) -> Iterator[Finding]:
    field = ("windowsOptions", "runAsUserName") if is_for_windows(pod.raw) else ("runAsUser",)
    for container in containers(pod):
        user = _effective(container, *field)
        if user.raw in (0, _WINDOWS_ROOT) and _effective(container, "runAsNonRoot").value:
            exemption = Edit.set(container.at("securityContext", "runAsNonRoot"), False)
            yield Finding(
                user,
                f"container {quoted(container['name'].raw)} runs as user {quoted(user.raw)} "
                f"under `runAsNonRoot`: {_REFUSED}",
                related=_demand(container),
                help="use another user, or set `runAsNonRoot: false` on this container",
                fix=Fix.unsafe("let this container run as root", exemption),
            )


@cross_rule("nonroot/root-image", ERROR, POD_HOLDERS, also=("nonroot/unverifiable-user",))
def image_user(resource: Resource, scope: Scope) -> Iterator[Outcome]:
    if scope.settings.openshift or resource.kind == "DeploymentConfig":
        return  # Admission gives the pod a UID.
    for use in image_uses(resource):
        if not use.must_be_non_root:
            continue
        facts = scope.world.images.get(use.text)
        if facts and (facts.missing or facts.non_program):
            continue  # The `image` family names the cause.
        if scope.derived(_is_for_openshift):
            advice = "configure `openshift = true`"
            yield NotChecked("whose UID OpenShift probably assigns", use.text, "image", advice)
        elif facts is None or facts.user is None:
            yield _without_facts(resource, use)
        elif not facts.is_windows_only:
            yield from _judged(use.holder(resource), facts.user, f"according to {facts.source}")


def _is_for_openshift(scope: Scope) -> bool:
    """The unit cannot be applied elsewhere, or its Namespace has a range of UIDs."""
    ranges = ("metadata", "annotations", "openshift.io/sa.scc.uid-range")
    has_range = any(namespace.at(*ranges) for namespace in scope.of_kind("core/Namespace"))
    return has_range or "route.openshift.io/Route" in scope.by_kind


@cross_rule("nonroot/root-image", ERROR, POD_HOLDERS)
def windows_image_user(resource: Resource, scope: Scope) -> Iterator[Finding]:
    for use in image_uses(resource) if scope.world.images else ():
        facts = scope.world.images.get(use.text)
        if facts and facts.is_windows_only and facts.user == _WINDOWS_ROOT:
            container = use.holder(resource)
            is_overridden = _effective(container, "windowsOptions", "runAsUserName")
            if _effective(container, "runAsNonRoot").value and not is_overridden:
                yield Finding(
                    container["image"],
                    f"{quoted(use.text)} runs as {_WINDOWS_ROOT} under `runAsNonRoot`: {_REFUSED}",
                    related=_demand(container),
                    help="set `windowsOptions.runAsUserName: ContainerUser`",
                )


def _without_facts(resource: Resource, use: ImageUse) -> Outcome:
    from kpreflight.images.official import RUN_AS_ROOT, official_name

    reference = reference_or_none(use.text)
    if reference and official_name(reference) in RUN_AS_ROOT and "rootless" not in use.text:
        finding = _root_image(use.holder(resource), "as this official image does")
        finding.severity = WARNING
        return finding
    advice = "run `kpreflight lock`, or set `runAsUser`"
    return NotChecked("whose user decides `runAsNonRoot` and is unknown", use.text, "image", advice)


def _root_image(container: Node, evidence: str) -> Finding:
    return Finding(
        container["image"],
        f"{quoted(container['image'].raw)} runs as root, {evidence}, and the container has "
        f"`runAsNonRoot` but no `runAsUser`: {_REFUSED}",
        related=_demand(container),
        help="set `runAsUser`, or give the image a numeric USER; "
        "on OpenShift, which assigns a UID, configure `openshift = true` instead",
    )


def _judged(container: Node, image_user: str, evidence: str) -> Iterator[Finding]:
    """The kubelet never reads /etc/passwd, so only a number proves anything."""
    user = image_user.partition(":")[0]
    digits = user[1:] if user.startswith(("+", "-")) else user
    uid = int(user) if digits.isascii() and digits.isdigit() and len(digits) < 20 else None
    if uid == 0 or user in ("", "root"):
        yield _root_image(container, evidence)
    elif uid is None or not 0 < uid <= _LARGEST_UID:
        fix = None
        if usual := _USUAL_UIDS.get(user):
            edit = Edit.set(container.at("securityContext", "runAsUser"), usual)
            fix = Fix.unsafe(f"set `runAsUser: {usual}`, the usual UID of {quoted(user)}", edit)
        yield Finding(
            container["image"],
            f"{quoted(container['image'].raw)} runs as user {quoted(user)}, {evidence}, and "
            f"`runAsNonRoot` accepts only a valid numeric UID: {_REFUSED}",
            related=_demand(container),
            help="set `runAsUser` to that user's UID, or write the UID in the image's USER",
            fix=fix,
            rule="nonroot/unverifiable-user",
        )
