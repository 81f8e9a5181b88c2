"""The Pod Security Standards, by level and version."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.findings import Edit, Fix
from kpreflight.kube.node import Node
from kpreflight.kube.pods import HOOKS, PROBES, containers, each
from kpreflight.rules.sysctls import is_safe_sysctl
from kpreflight.wording import quoted

_BASELINE_CAPABILITIES = frozenset(
    {
        *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
        *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
    }
)
_RESTRICTED_VOLUMES = frozenset(
    {
        *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
        *("persistentVolumeClaim", "projected", "secret"),
    }
)
# What is allowed, and from which version.
_SELINUX_TYPES = {"container_t": 0, "container_init_t": 0, "container_kvm_t": 0}
_SELINUX_TYPES |= {"container_engine_t": 31}
_PROFILES = ("RuntimeDefault", "Localhost")
_APPARMOR_ANNOTATION = "container.apparmor.security.beta.kubernetes.io/"
_SECCOMP_ANNOTATIONS = (
    "seccomp.security.alpha.kubernetes.io/pod",
    "container.seccomp.security.alpha.kubernetes.io/",
)


class Violation(NamedTuple):
    node: Node
    message: str  # Reads before "at the level ...".
    is_omission: bool = False  # Something that comes before the check could still add it.
    fix: Fix | None = None


def violations(template: Node, level: str, minor: int) -> Iterator[Violation]:
    pod = template["spec"]
    is_restricted = level == "restricted"
    # From 1.35, root in a user namespace is not root.
    is_isolated = minor >= 35 and pod["hostUsers"].value is False
    is_windows = minor >= 25 and pod.at("os", "name").text == "windows"
    is_hardened = is_restricted and not is_windows
    capabilities = {"NET_BIND_SERVICE"} if is_hardened and minor >= 22 else _BASELINE_CAPABILITIES

    yield from _host_access(pod, minor)
    yield from _volumes(pod, is_restricted)
    yield from _annotated_profiles(template, minor)
    for holder in (pod, *containers(pod)):
        context = holder["securityContext"]
        yield from _confinement(context, minor)
        for added in context.at("capabilities", "add"):
            if added.known and added.raw not in capabilities:
                yield Violation(added, f"the capability {quoted(added.raw)} must not be added")
        if is_restricted or not is_isolated:
            yield from _only(context["procMount"], "Default")
    if is_restricted and not is_isolated:
        yield from _non_root(pod, minor)
    if is_hardened:
        yield from _hardening(pod, minor)


def _only(node: Node, *allowed: object) -> Iterator[Violation]:
    """The field must be unset, or one of these."""
    if node.raw is not None and node.raw not in allowed:
        value = str(node.raw).lower() if isinstance(node.raw, int) else quoted(node.raw)
        name = f"{node.path[-2]}.type" if node.key == "type" else node.key
        yield Violation(node, f"`{name}` must not be {value}")


def _host_access(pod: Node, minor: int) -> Iterator[Violation]:
    for name in ("hostNetwork", "hostPID", "hostIPC"):
        yield from _only(pod[name], False)
    for sysctl in each(pod, ("securityContext", "sysctls", "*", "name")):
        if not is_safe_sysctl(sysctl.raw, minor):
            yield Violation(sysctl, f"the sysctl {quoted(sysctl.raw)} must not be set")
    for container in containers(pod):
        for port in each(container, ("ports", "*", "hostPort")):
            yield from _only(port, 0)
        for handler in (*PROBES, *HOOKS) if minor >= 34 else ():
            for action in ("httpGet", "tcpSocket"):
                yield from _only(container.at(*handler, action, "host"), "")


def _volumes(pod: Node, is_restricted: bool) -> Iterator[Violation]:
    for volume in pod["volumes"]:
        for kind in volume.raw.keys() - _RESTRICTED_VOLUMES - {"name"}:
            if is_restricted or kind == "hostPath":
                yield Violation(volume[kind], f"`{kind}` volumes must not be used")


def _annotated_profiles(template: Node, minor: int) -> Iterator[Violation]:
    names = [container["name"].raw for container in containers(template["spec"])]
    seccomp = [_SECCOMP_ANNOTATIONS[0], *(f"{_SECCOMP_ANNOTATIONS[1]}{name}" for name in names)]
    for key, profile in template.at("metadata", "annotations").items():
        if str(profile.raw).startswith("localhost/"):
            continue
        if key.startswith(_APPARMOR_ANNOTATION):
            yield from _only(profile, "", "runtime/default")
        elif minor < 19 and key in seccomp:
            yield from _only(profile, "runtime/default", "docker/default")


def _confinement(context: Node, minor: int) -> Iterator[Violation]:
    if context.raw is None:
        return
    yield from _only(context["privileged"], False)
    yield from _only(context.at("windowsOptions", "hostProcess"), False)
    yield from _only(context.at("appArmorProfile", "type"), *_PROFILES)
    if minor >= 19:
        yield from _only(context.at("seccompProfile", "type"), *_PROFILES)
    options = context["seLinuxOptions"]
    types = (name for name, since in _SELINUX_TYPES.items() if since <= minor)
    yield from _only(options["type"], "", *types)
    for name in ("user", "role"):
        if options[name].raw:
            yield Violation(options[name], f"`seLinuxOptions.{name}` must not be set")


def _non_root(pod: Node, minor: int) -> Iterator[Violation]:
    for holder in (pod, *containers(pod)):
        yield from _only(holder.at("securityContext", "runAsNonRoot"), True)
        user = holder.at("securityContext", "runAsUser")
        if minor >= 23 and user.raw == 0:
            yield Violation(user, "`runAsUser` must not be 0")
    yield from _on_pod_or_every_container(pod, ("runAsNonRoot",), True)


def _on_pod_or_every_container(
    pod: Node, field: tuple[str, ...], value: object
) -> Iterator[Violation]:
    shared = pod.at("securityContext", *field)
    lacking = [each for each in containers(pod) if not each.at("securityContext", *field)]
    if lacking and not shared:
        setting = f"`{'.'.join(field)}: {'true' if value is True else value}`"
        yield Violation(
            shared if pod["securityContext"] else lacking[0]["securityContext"],
            f"the pod, or each of its containers, must set {setting}",
            is_omission=True,
            fix=Fix.unsafe(f"set {setting} on the pod", Edit.set(shared, value)),
        )


def _hardening(pod: Node, minor: int) -> Iterator[Violation]:
    if minor >= 19:
        yield from _on_pod_or_every_container(pod, ("seccompProfile", "type"), "RuntimeDefault")
    for container in containers(pod):
        context, name = container["securityContext"], quoted(container["name"].raw)
        escalation = context["allowPrivilegeEscalation"]
        if minor >= 8 and escalation.raw is not False:
            setting = "`allowPrivilegeEscalation: false`"
            fix = Fix.unsafe(f"set {setting}", Edit.set(escalation, False))
            yield Violation(escalation, f"container {name} must set {setting}", not escalation, fix)
        dropped = context.at("capabilities", "drop")
        if minor >= 22 and dropped.known and "ALL" not in (dropped.raw or ()):
            yield _keeps_capabilities(dropped, name)


def _keeps_capabilities(dropped: Node, container: str) -> Violation:
    message = f"container {container} must drop the capability 'ALL'"
    for item in dropped:
        if item.raw.upper() == "ALL":
            fix = Fix.safe("write 'ALL'", Edit.set(item, "ALL"))
            return Violation(item, f"{message}, in upper case,", True, fix)
    return Violation(dropped, message, True, Fix.unsafe("drop 'ALL'", Edit.set(dropped, ["ALL"])))
