"""The requests and limits of a whole pod."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Finding, Label
from kpreflight.kube.node import Node
from kpreflight.rules.api.constraints import code, first, mapping, refused, value
from kpreflight.rules.api.resources import RESOURCE, milli
from kpreflight.rules.api.tables import fields


def _pod_resource(name: str) -> str | None:
    is_valid = name in ("cpu", "memory") or name.startswith("hugepages-")
    return None if is_valid else "must be cpu, memory or hugepages-SIZE for a whole pod"


def _covers_containers(resources: Node) -> Iterator[Finding]:
    pod = resources.parent
    for name, limit in resources["limits"].items():
        for container in pod["containers"]:
            own = container.at("resources", "limits", name)
            if own and milli(own) > milli(limit):
                related = [Label(limit, "the pod's limit")]
                yield refused(own, "must not exceed the pod's limit", RESOURCE, related=related)
    is_pod = pod.resource.kind == "Pod"
    # A Pod without a request of its own gets the total of its containers.
    ceilings = dict(resources["limits"].items()) if is_pod else {}
    ceilings.update(resources["requests"].items())
    for name, ceiling in ceilings.items():
        if _total_request(pod, name, is_pod) > milli(ceiling) >= 0:
            yield refused(ceiling, "must cover the requests of all containers", RESOURCE)


def _total_request(pod: Node, name: str, is_defaulted: bool) -> int:
    def request(container: Node) -> int:
        own = container.at("resources", "requests", name)
        return milli(own if own or not is_defaulted else container.at("resources", "limits", name))

    sidecars = peak = 0
    for container in pod["initContainers"]:
        peak = max(peak, sidecars + request(container))
        if container.get("restartPolicy") == "Always":
            sidecars += request(container)
    return max(peak, sidecars + sum(map(request, pod["containers"])))


_AMOUNTS = mapping(value(_pod_resource, RESOURCE))
POD_RESOURCES = first(fields(requests=_AMOUNTS, limits=_AMOUNTS), code(_covers_containers))
