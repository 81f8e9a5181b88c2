"""From each field that names something to where that is defined."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.findings import Field
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CONTAINER_LISTS, HOOKS, PROBES, each, pod_templates
from kpreflight.kube.reference_sites import DESTINATION_RULE, SERVICE
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.kube.services import pods_behind
from kpreflight.kube.world import Scope

NAME = ("metadata", "name")
MAPS_OF_KEYS = ("data", "stringData", "binaryData")
SERVICE_TARGET_PORT = ("spec", "ports", "*", "targetPort")
_PORT_USERS = [(*at, how, "port") for at in PROBES + HOOKS for how in ("httpGet", "tcpSocket")]
_VOLUME_USERS = (("volumeMounts", "*", "name"), ("volumeDevices", "*", "name"))
_PART_FIELDS = {
    "port": (("spec", "ports", "*", "name"), ("spec", "ports", "*", "port")),
    "listener": (("spec", "listeners", "*", "name"),),
    "subset": (("spec", "subsets", "*", "name"),),
}


class Link(NamedTuple):
    source: Field
    targets: list[Field]


class Part(NamedTuple):
    """A name or a number that others may refer to. Never a Secret's value."""

    value: str | int
    field: Field


def _parts(nodes: list[Node]) -> list[Part]:
    return [Part(n.raw, Field(n.resource, n.path)) for n in nodes if type(n.raw) in (str, int)]


def parts_of(target: Resource, what: str, scope: Scope) -> list[Part]:
    """The keys, ports, listeners or subsets of an object."""
    if what == "key":
        maps = (target.root[name] for name in MAPS_OF_KEYS)
        known = (holder for holder in maps if type(holder.raw) is dict)
        return [
            Part(key, Field(target, (*holder.path, key))) for holder in known for key in holder.raw
        ]
    holders = [target] if what != "subset" else _destination_rules(target, scope)
    return _parts([n for h in holders for at in _PART_FIELDS[what] for n in each(h.root, at)])


def _destination_rules(service: Resource, scope: Scope) -> list[Resource]:
    return [
        rule
        for rule in scope.cluster.of_kind(DESTINATION_RULE)
        for to in references(rule)
        if to.name == service.name
        and service in scope.find(to.gk, to.name, to.namespace_from(rule))
    ]


def container_ports(container: Node) -> list[Part]:
    names, numbers = (each(container, ("ports", "*", key)) for key in ("name", "containerPort"))
    return _parts(names + numbers)


def containers_of(template: Node) -> list[Node]:
    return [c for name in CONTAINER_LISTS for c in each(template, ("spec", name, "*"))]


def choices_in_pods(resource: Resource) -> Iterator[tuple[Node, list[Part]]]:
    """Each field that names a volume or a port of its own pod, and those that it may name."""
    for template in pod_templates(resource):
        volumes = _parts(each(template, ("spec", "volumes", "*", "name")))
        for container in containers_of(template):
            ports = container_ports(container)
            yield from ((node, volumes) for at in _VOLUME_USERS for node in each(container, at))
            yield from ((node, ports) for at in _PORT_USERS for node in each(container, at))


def ports_behind(service: Resource, scope: Scope) -> list[Part]:
    return [
        port
        for workload, pods in pods_behind(service, scope) or ()
        for container in containers_of(workload.at(*pods.path))
        for port in container_ports(container)
    ]


def links_from(resource: Resource, scope: Scope) -> Iterator[Link]:
    for reference in references(resource):
        targets = scope.find(reference.gk, reference.name, reference.namespace_from(resource))
        yield Link(Field(resource, reference.path), [Field(target, NAME) for target in targets])
        for what, _, path in reference.parts:
            parts = [part for target in targets for part in parts_of(target, what, scope)]
            yield _link(resource.at(*path), parts)
    for node, parts in choices_in_pods(resource):
        yield _link(node, parts)
    if resource.gk == SERVICE:
        workloads = [Field(workload, NAME) for workload, _ in pods_behind(resource, scope) or ()]
        for key in resource.at("spec", "selector").raw or ():
            yield Link(Field(resource, ("spec", "selector", key)), workloads)
        for node in each(resource.root, SERVICE_TARGET_PORT):
            yield _link(node, ports_behind(resource, scope))


def _link(source: Node, parts: list[Part]) -> Link:
    targets = [part.field for part in parts if part.value == source.raw]
    return Link(Field(source.resource, source.path), targets)
