"""Security contexts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from kpreflight.findings import Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import pod_of
from kpreflight.rules.api.constraints import (
    CONFLICT,
    NAME,
    Constraint,
    at_most,
    between,
    code,
    each,
    enum,
    first,
    refused,
    since,
    strict,
    unique,
    value,
    where,
)
from kpreflight.rules.api.formats import NOT_EMPTY, RELATIVE_PATH, SUBDOMAIN, TRIMMED
from kpreflight.rules.api.tables import conflict, constrain, required, variants

_NAMESPACED_SYSCTLS = {
    "hostNetwork": r"net\..*",
    "hostIPC": r"kernel\.(sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)|fs\.mqueue\..*",
}


def _escalation(context: Node) -> Iterator[Finding]:
    denied = context["allowPrivilegeEscalation"]
    if context.get("privileged"):
        yield conflict(denied, "must not be false in a privileged container", context["privileged"])
    if "CAP_SYS_ADMIN" in context["capabilities"].get("add", ()):
        yield conflict(denied, "must not be false with CAP_SYS_ADMIN", context["capabilities"])


def _cannot_escalate(raw: dict[str, Any]) -> bool:
    adds = "add" in raw.get("capabilities", ())
    return raw.get("allowPrivilegeEscalation", True) or not (adds or raw.get("privileged"))


def _unmasked(mount: Node) -> Iterator[Finding]:
    if mount.raw == "Unmasked" and pod_of(mount.up(2)).get("hostUsers", True):
        yield refused(mount, "needs `hostUsers: false` on the pod", CONFLICT)


def _sysctl(name: str) -> str | None:
    word = r"[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
    is_valid = len(name) <= 253 and re.fullmatch(rf"({word}[./])*{word}", name)
    return None if is_valid else "must be lower-case words joined by '.' or '/'"


def _host_sysctl(name: Node) -> Iterator[Finding]:
    pod = name.up(4)
    for field, pattern in _NAMESPACED_SYSCTLS.items():
        if pod.get(field) and re.fullmatch(pattern, name.raw.replace("/", ".")):
            yield refused(name, f"must not be set in a pod with `{field}`", CONFLICT)


def _windows_user(name: str) -> str | None:
    domain, _, user = name.rpartition("\\")
    if "\\" in domain or len(domain) > 255 or not user.strip(". ") or len(user) > 104:
        return "must be 'user' or 'domain\\user'"
    if re.search(r'["/:;|=,+*?<>@\[\]]', user) or re.search(r"[\0-\x1f\x7f]", name):
        return "has a character that a Windows user name cannot have"
    return None


_ID = between(0, 2**31 - 1)
_PROFILE_TYPE = enum("RuntimeDefault Localhost Unconfined")

constrain(
    "core.SecurityContext",
    Constraint(_cannot_escalate, _escalation),
    runAsUser=_ID,
    runAsGroup=_ID,
    procMount=strict(first(enum("Default Unmasked"), code(_unmasked))),
)
constrain(
    "core.PodSecurityContext",
    runAsUser=_ID,
    runAsGroup=_ID,
    fsGroup=_ID,
    supplementalGroups=each(_ID),
    sysctls=unique("name"),
    fsGroupChangePolicy=strict(enum("OnRootMismatch Always")),
    supplementalGroupsPolicy=strict(enum("Merge Strict")),
    seLinuxChangePolicy=strict(enum("Recursive MountOption")),
)
constrain(
    "core.Sysctl", required("name"), name=first(value(_sysctl, NAME), since(29, code(_host_sysctl)))
)
constrain(
    "core.SeccompProfile",
    required("type"),
    where(
        lambda profile: profile.get("localhostProfile") != "",
        variants("type", Localhost="localhostProfile"),
    ),
    type=_PROFILE_TYPE,
    localhostProfile=RELATIVE_PATH,
)
constrain(
    "core.AppArmorProfile",
    required("type"),
    variants("type", Localhost="localhostProfile"),
    type=_PROFILE_TYPE,
    localhostProfile=first(TRIMMED, at_most(4095)),
)
constrain(
    "core.WindowsSecurityContextOptions",
    gmsaCredentialSpecName=strict(SUBDOMAIN),
    gmsaCredentialSpec=strict(first(NOT_EMPTY, at_most(64 * 1024))),
    runAsUserName=strict(value(_windows_user)),
)
