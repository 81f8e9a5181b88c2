"""Probes and hooks that name a port."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.rules.registry import rule
from kpreflight.wording import closest, listed, quoted

_EFFECTS = {
    "readinessProbe": (ERROR, "the pod never becomes ready"),
    "startupProbe": (ERROR, "the container never counts as started"),
    "livenessProbe": (WARNING, "the probe never runs"),
    "postStart": (ERROR, "the hook fails and the container is killed"),
    "preStop": (WARNING, "the hook never runs"),
}


@rule("ref/probe-port", ERROR, ("core.HTTPGetAction", "core.TCPSocketAction"))
def probe_port_is_declared(action: Node) -> Iterator[Finding]:
    name = action.get("port")
    if type(name) is not str or name.isdigit() or not name:
        return
    user = str(action.path[-2])
    container = action.up(2 if user.endswith("Probe") else 3)
    declared = [port["name"] for port in container.get("ports", ()) if "name" in port]
    if name in declared:
        return
    severity, effect = _EFFECTS[user]
    meant = declared[0] if len(declared) == 1 else closest(name, declared)
    advice = f"it declares {listed(map(quoted, declared))}" if declared else "use the port's number"
    yield Finding(
        action["port"],
        f"the container has no port named {quoted(name)}, so {effect}",
        help=advice,
        fix=Fix.unsafe(f"use '{meant}'", Edit.set(action["port"], meant)) if meant else None,
        severity=severity,
    )
