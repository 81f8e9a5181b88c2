"""What keeps a workload serving, and keeps it from starving its neighbours."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import WARNING, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD, POD_HOLDERS, pod_templates
from kpreflight.rules.registry import rule
from kpreflight.wording import listed, quoted


def _lacking(pod: Node, section: str, names: tuple[str, ...]) -> Iterator[tuple[Node, list[str]]]:
    """A limit also stands for a request, and the pod's own resources for its containers'."""
    for container in (*pod["initContainers"], *pod["containers"]):
        holders = [
            each.at("resources", s) for each in (container, pod) for s in (section, "limits")
        ]
        if absent := [name for name in names if not any(name in each for each in holders)]:
            yield container["name"], absent


@rule("hardening/missing-requests", WARNING, POD)
def missing_requests(pod: Node) -> Iterator[Finding]:
    for name, absent in _lacking(pod, "requests", ("cpu", "memory")):
        message = f"container {quoted(name.raw or '')} requests no {listed(absent, 'or')}"
        yield Finding(
            name, message, help="set `resources.requests`, so that it gets room on a node"
        )


@rule("hardening/missing-limits", WARNING, POD)
def missing_limits(pod: Node) -> Iterator[Finding]:
    for name, _ in _lacking(pod, "limits", ("memory",)):
        message = f"container {quoted(name.raw or '')} can use all of its node's memory"
        yield Finding(name, message, help="set `resources.limits.memory`")


def _without_probe(pod: Node, probe: str) -> list[Node]:
    """Pods that run to completion need none."""
    is_service = pod.get("restartPolicy", "Always") == "Always"
    return [each for each in pod["containers"] if is_service and probe not in each]


@rule("hardening/missing-readiness-probe", WARNING, POD)
def missing_readiness_probe(pod: Node) -> Iterator[Finding]:
    for container in _without_probe(pod, "readinessProbe"):
        if "ports" in container:
            name = container["name"]
            message = f"container {quoted(name.raw or '')} gets traffic as soon as it has started"
            yield Finding(name, message, help="add a `readinessProbe`")


@rule("hardening/missing-liveness-probe", WARNING, POD)
def missing_liveness_probe(pod: Node) -> Iterator[Finding]:
    for container in _without_probe(pod, "livenessProbe"):
        name = container["name"]
        message = f"nothing restarts container {quoted(name.raw or '')} if it hangs"
        yield Finding(name, message, help="add a `livenessProbe`")


@rule("hardening/no-spread", WARNING, POD_HOLDERS)
def no_spread(workload: Node) -> Iterator[Finding]:
    for template in pod_templates(workload.resource):
        pod, replicas = template["spec"], template.parent["replicas"]
        is_spread = len(pod["topologySpreadConstraints"]) or "podAntiAffinity" in pod["affinity"]
        if (replicas.integer or 0) > 1 and not is_spread:
            yield Finding(
                replicas,
                f"all {replicas.integer} replicas may land on one node",
                help="add `topologySpreadConstraints` or a `podAntiAffinity`",
            )
