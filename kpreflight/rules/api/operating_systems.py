"""Fields that only pods of one operating system may have."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import containers, pod_of
from kpreflight.rules.api.constraints import CONFLICT, code, enum, first, since
from kpreflight.rules.api.tables import conflict, constrain, fields, forbidden, required
from kpreflight.rules.registry import rule

_LINUX_POD = fields(
    forbidden("hostPID hostIPC", zero_ok=True),
    forbidden("shareProcessNamespace"),
    since(33, forbidden("hostUsers")),
    since(34, forbidden("resources")),
)
_LINUX_CONTEXT = fields(
    forbidden(
        "appArmorProfile seLinuxOptions seccompProfile fsGroup fsGroupChangePolicy sysctls"
        " runAsUser runAsGroup supplementalGroups capabilities readOnlyRootFilesystem privileged"
        " allowPrivilegeEscalation"
    ),
    since(33, forbidden("procMount supplementalGroupsPolicy seLinuxChangePolicy")),
)
_WINDOWS_CONTEXT = forbidden("windowsOptions")


def _foreign_fields(name: Node) -> Iterator[Finding]:
    pod, is_windows = name.up(2), name.raw == "windows"
    found = _LINUX_POD.findings(pod) if is_windows else []
    for holder in (pod, *containers(pod)):
        if context := holder["securityContext"]:
            found += (_LINUX_CONTEXT if is_windows else _WINDOWS_CONTEXT).findings(context)
    for finding in found:
        finding.message += f" when `os.name` is '{name.raw}'"
        finding.related = [Label(name, "set here")]
        yield finding


constrain("core.PodOS", required("name"), name=first(enum("linux windows"), code(_foreign_fields)))


@rule(CONFLICT, ERROR, "core.WindowsSecurityContextOptions")
def host_process(options: Node) -> Iterator[Finding]:
    """Either all containers of a pod are host processes, on the host's network, or none is."""
    own = options["hostProcess"]
    if not own:
        return
    holder = options.up(2)
    pod = pod_of(holder) if isinstance(holder.key, int) else holder
    path = ("securityContext", "windowsOptions", "hostProcess")
    shared = pod.at(*path)
    settings = [each.at(*path) or shared for each in containers(pod)]
    if shared and own.value != shared.value:
        yield conflict(own, "must be the same as the pod's", shared)
    elif own.value and not shared and not all(setting.value for setting in settings):
        yield conflict(own, "must be true for all of the pod's containers, or for none")
    elif own.value and not pod.get("hostNetwork"):
        yield conflict(own, "needs `hostNetwork: true` on the pod")
