"""What stands between a container and its node."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CONTAINER, POD, containers, pod_of
from kpreflight.rules.registry import rule
from kpreflight.rules.sysctls import is_safe_sysctl
from kpreflight.wording import quoted

_HOST_NAMESPACES = {"hostNetwork": "network", "hostPID": "processes", "hostIPC": "shared memory"}


def _name(container: Node) -> str:
    return quoted(container.get("name", ""))


def _is_confinable(container: Node) -> bool:
    """Windows has none of these controls, and `privileged` overrides them all."""
    is_windows = pod_of(container).at("os", "name").text == "windows"
    return not is_windows and not container["securityContext"].get("privileged")


def _unless_set(container: Node, field: str, wanted: bool, risk: str) -> Iterator[Finding]:
    node, setting = container.at("securityContext", field), f"`{field}: {str(wanted).lower()}`"
    if node.value is not wanted:
        yield Finding(
            node or container["name"],
            f"container {_name(container)} {risk}",
            help=f"set {setting} in its `securityContext`",
            fix=Fix.unsafe(f"set {setting}", Edit.set(node, wanted)),
        )


@rule("hardening/privileged", WARNING, CONTAINER)
def privileged(container: Node) -> Iterator[Finding]:
    context = container["securityContext"]
    for switch in (context["privileged"], context.at("windowsOptions", "hostProcess")):
        if switch.value:
            message = f"container {_name(container)} has full control of its node"
            yield Finding(switch, message, help="grant only the capabilities that it needs")


@rule("hardening/host-namespace", WARNING, POD)
def host_namespace(pod: Node) -> Iterator[Finding]:
    for field, what in _HOST_NAMESPACES.items():
        if pod[field].known and pod.get(field):
            yield Finding(pod[field], f"the pod shares its node's {what}", on_key=True)


@rule("hardening/host-path", WARNING, POD)
def host_path(pod: Node) -> Iterator[Finding]:
    for volume in pod["volumes"]:
        if "hostPath" in volume:
            path = volume.at("hostPath", "path")
            advice = "use an emptyDir, a projected volume or a claim"
            yield Finding(path, f"the pod mounts {quoted(path.raw)} of its node", help=advice)


@rule("hardening/capabilities", WARNING, CONTAINER)
def capabilities(container: Node) -> Iterator[Finding]:
    if not _is_confinable(container):
        return
    name, granted = _name(container), container.at("securityContext", "capabilities")
    for added in granted["add"]:
        if (added.text or "").upper() != "NET_BIND_SERVICE":
            yield Finding(added, f"container {name} gains the capability {quoted(added.text)}")
    dropped = granted["drop"]
    if "ALL" not in (each.upper() for each in dropped.value or ()):
        yield Finding(
            dropped or container["name"],
            f"container {name} keeps the runtime's default capabilities",
            help="set `capabilities.drop: [ALL]`, and add back what it needs",
            fix=Fix.unsafe("drop all capabilities", Edit.set(dropped, ["ALL"])),
        )


@rule("hardening/privilege-escalation", WARNING, CONTAINER)
def privilege_escalation(container: Node) -> Iterator[Finding]:
    if _is_confinable(container):
        risk = "can gain privileges through setuid programs"
        yield from _unless_set(container, "allowPrivilegeEscalation", False, risk)


@rule("hardening/writable-root", WARNING, CONTAINER)
def writable_root(container: Node) -> Iterator[Finding]:
    if _is_confinable(container):
        risk = "can change its own programs"
        yield from _unless_set(container, "readOnlyRootFilesystem", True, risk)


@rule("hardening/root-allowed", WARNING, CONTAINER)
def root_allowed(container: Node) -> Iterator[Finding]:
    own, pod = container["securityContext"], pod_of(container)
    user, guard = (own[f] or pod.at("securityContext", f) for f in ("runAsUser", "runAsNonRoot"))
    # In a user namespace, root is nobody on the node.
    if guard.value or user.integer or pod.get("hostUsers") is False:
        return
    if user:
        yield Finding(user, f"container {_name(container)} runs as root")
    else:
        yield from _unless_set(container, "runAsNonRoot", True, "may run as root")


@rule("hardening/unconfined", WARNING, POD)
def unconfined(pod: Node) -> Iterator[Finding]:
    for context in (holder["securityContext"] for holder in (pod, *containers(pod))):
        for profile in (context["seccompProfile"], context["appArmorProfile"]):
            if profile["type"].raw == "Unconfined":
                message = f"`{profile.key}` is switched off"
                yield Finding(profile["type"], message, help="use 'RuntimeDefault'")
        if context["procMount"].raw == "Unmasked" and pod.get("hostUsers") is not False:
            yield Finding(context["procMount"], "the node's /proc is not masked")
    for sysctl in pod.at("securityContext", "sysctls"):
        name = sysctl["name"]
        if not is_safe_sysctl(str(name.raw).replace("/", "."), pod.resource.settings.minor):
            yield Finding(name, f"sysctl {quoted(name.raw or '')} can affect the node's other pods")
