"""The Services that a pod has to reach before it completes or starts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.pods import pod_templates
from kpreflight.kube.resource import Resource
from kpreflight.order.kinds import JOB, POD
from kpreflight.source.paths import FieldPath

_HOST = r"([a-z0-9-]+)(?:\.([a-z0-9-]+)\.svc[a-z.]*)?(?![\w.-])"
_DATABASE = r"(?i)DB|DATABASE|PG|POSTGRES|SQL|MONGO|MARIA"
_WAITING = (
    r"\b(?:nc(?: -\w+(?: \d+)?)+ |(?:pg_isready|psql|mysql|mysqladmin)\b[^;\n]{0,200}?"
    r" (?:-h ?|--host[= ])|(?:curl|wget)\b[^;\n]{0,200}?https?://)"
)


class Host(NamedTuple):
    path: FieldPath
    name: str
    namespace: str | None


def awaited_hosts(workload: Resource) -> Iterator[Host]:
    """Only what runs to completion counts: a server may start without its peers."""
    is_task = workload.gk in (JOB, POD)
    for template in pod_templates(workload):
        pod = template["spec"]
        if not pod.known:
            continue
        for container in (*pod["initContainers"], *(pod["containers"] if is_task else ())):
            if container.get("restartPolicy") != "Always":
                for node, found in _mentions(container, is_task):
                    if found:
                        yield Host(node.path, found[1], found[2] or workload.namespace)


def _mentions(container: Node, is_task: bool) -> Iterator[tuple[Node, re.Match[str] | None]]:
    line = " ".join(word.text or "" for key in ("command", "args") for word in container[key])
    yield container["args"] or container["command"], re.search(_WAITING + _HOST, line)
    # Tasks often share the application's environment, and use only the database in it.
    for variable in container["env"] if is_task else ():
        name, value = variable["name"].text or "", variable["value"]
        if re.search(_DATABASE, name):
            before = "^" if name.upper().endswith(("HOST", "HOSTNAME")) else "://(?:[^/@]*@)?"
            yield value, re.search(before + _HOST, value.text or "")
