"""How containers use the pod's volumes."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import CONFLICT, code, enum, first, minor_of, refused, strict
from kpreflight.rules.api.formats import NO_BACKSTEPS, RELATIVE_PATH
from kpreflight.rules.api.tables import conflict, constrain, exclusive, required
from kpreflight.rules.registry import rule
from kpreflight.wording import closest, listed, quoted

_FROM_OLM = ("webhook-cert", "apiservice-cert")  # It adds these volumes to an operator's pod.


def _claim_templates(pod: Node) -> list[Node]:
    """A StatefulSet adds a volume for each of its claim templates."""
    if pod.resource.kind != "StatefulSet":
        return []
    return [claim.at("metadata", "name") for claim in pod.up(2)["volumeClaimTemplates"]]


@rule("api/mount-without-volume", ERROR, ("core.VolumeMount", "core.VolumeDevice"))
def mount_without_volume(mount: Node) -> Iterator[Finding]:
    name, pod = mount.raw.get("name"), mount.up(4)
    if not name or name in [volume.get("name") for volume in pod.raw.get("volumes", ())]:
        return
    declared = [volume["name"] for volume in pod["volumes"]] + _claim_templates(pod)
    known = [each.value for each in declared if each.value]
    if name in known or (pod.resource.kind == "ClusterServiceVersion" and name in _FROM_OLM):
        return
    meant = closest(name, known)
    advice = f"the pod has {listed(map(quoted, known))}" if known else "add it to `volumes`"
    yield Finding(
        mount["name"],
        f"the pod has no volume named {quoted(name)}",
        help=f"did you mean {quoted(meant)}?" if meant else advice,
        fix=Fix.unsafe(f"use {quoted(meant)}", Edit.set(mount["name"], meant)) if meant else None,
    )


def _bidirectional(mode: Node) -> Iterator[Finding]:
    if mode.raw == "Bidirectional" and not mode.up(3).at("securityContext", "privileged").value:
        yield refused(mode, "is only for privileged containers", CONFLICT)


def _recursive(mode: Node) -> Iterator[Finding]:
    mount = mode.parent
    if mode.raw != "Disabled" and not mount.get("readOnly"):
        yield refused(mode, "needs `readOnly: true`", CONFLICT)
    elif mode.raw != "Disabled" and mount.get("mountPropagation", "None") != "None":
        yield conflict(mode, "must not be set with `mountPropagation`", mount["mountPropagation"])


def _device(device: Node) -> Iterator[Finding]:
    name, pod = device["name"], device.up(4)
    for mount in device.up(2)["volumeMounts"]:
        for own, other in ((name, mount["name"]), (device["devicePath"], mount["mountPath"])):
            if own and own.value == other.value:
                yield conflict(own, "must not be in `volumeMounts` too", other)
    is_template = name.value in [each.value for each in _claim_templates(pod)]
    for volume in pod["volumes"]:
        is_claim = is_template or "persistentVolumeClaim" in volume or "ephemeral" in volume
        if volume.get("name") == name.value and not is_claim:
            yield refused(name, "must be a `persistentVolumeClaim` or `ephemeral` volume", CONFLICT)
    if minor_of(pod) >= 34 and pod.get("hostUsers") is False:
        yield conflict(device, "must not be set when `hostUsers` is false", pod["hostUsers"])


constrain(
    "core.VolumeMount",
    required("name mountPath"),
    exclusive("subPath subPathExpr"),
    subPath=RELATIVE_PATH,
    subPathExpr=RELATIVE_PATH,
    mountPropagation=strict(
        first(enum("None HostToContainer Bidirectional"), code(_bidirectional))
    ),
    recursiveReadOnly=strict(first(enum("Disabled IfPossible Enabled"), code(_recursive))),
)
constrain("core.VolumeDevice", required("name devicePath"), code(_device), devicePath=NO_BACKSTEPS)
