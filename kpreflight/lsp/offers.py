"""The names, keys and ports that exist around a file, in the objects of an analysis."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from kpreflight.engine.concluding import Analysis
from kpreflight.findings import Field
from kpreflight.kube.pods import POD_HOLDERS, pod_templates
from kpreflight.kube.producers import Products
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import Scope, may_share_namespace
from kpreflight.lsp.links import NAME, container_ports, containers_of, parts_of
from kpreflight.source.texts import Texts
from kpreflight.source.walk import ancestors


class Wanted(NamedTuple):
    """The names of a kind, or with `part` the keys or ports of the one that is called `name`."""

    gk: str
    namespace: str | None
    part: str = ""
    name: str = ""


class Offer(NamedTuple):
    value: str | int
    detail: str


class Surroundings:
    def __init__(self, analysis: Analysis, file: str) -> None:
        self._world, self._texts = analysis.world, Texts(analysis.files)
        self._scopes = [self._world.scope(unit) for unit in self._units_of(file)]

    def offers(self, wanted: Wanted) -> list[Offer]:
        found = (offer for scope in self._scopes for offer in self._offers(wanted, scope))
        return list(dict.fromkeys(found))

    def pod_ports(self, selector: dict[str, object], namespace: str | None) -> list[Offer]:
        """Those of the pods that a Service, as it is now typed, selects."""
        return [
            Offer(port.value, repr(workload))
            for scope in self._scopes
            for gk in POD_HOLDERS
            for workload in self._visible(gk, namespace, scope)
            for template in pod_templates(workload)
            if selector.items() <= (template.at("metadata", "labels").raw or {}).items()
            for container in containers_of(template)
            for port in container_ports(container)
        ]

    def _units_of(self, file: str) -> list[Unit]:
        folder = os.path.dirname(file)
        by_root: dict[str, list[Unit]] = {}
        for unit in self._world.units:
            if unit.kind != "plain" or unit.root == folder:
                by_root.setdefault(unit.root, []).append(unit)
        own = next((by_root[up] for up in ancestors(folder) if up in by_root), None)
        return own or [unit for unit in self._world.units if self._draws_on(unit, folder)]

    def _draws_on(self, unit: Unit, folder: str) -> bool:
        """An overlay does on its bases, and an Application on its subfolders."""
        return any(os.path.dirname(self._file_of(each)) == folder for each in unit.resources)

    def _file_of(self, resource: Resource) -> str:
        stream = resource.stream
        if stream.text is None:
            return stream.path
        return stream.locate(self._texts, Field(resource, ("kind",))).excerpt.path

    def _offers(self, wanted: Wanted, scope: Scope) -> Iterator[Offer]:
        kind = wanted.gk.partition("/")[2]
        for target in self._visible(wanted.gk, wanted.namespace, scope):
            name = self._written_name(target)
            if not wanted.part:
                yield Offer(name, kind)
            elif wanted.name in (name, target.name):
                parts = parts_of(target, wanted.part, scope)
                yield from (Offer(part.value, f"{wanted.part} of {kind}/{name}") for part in parts)
        yield from self._made_by_controllers(wanted, scope)

    def _made_by_controllers(self, wanted: Wanted, scope: Scope) -> Iterator[Offer]:
        kind = wanted.gk.partition("/")[2]
        made, _ = scope.derived(Products).of_kind(wanted.gk)
        for product in (product for products in made.values() for product in products):
            if not may_share_namespace(product.namespace, wanted.namespace):
                continue
            if not wanted.part:
                yield Offer(product.name, f"{kind} made by {product.producer!r}")
            elif (wanted.part, wanted.name) == ("key", product.name):
                yield from (
                    Offer(key, repr(product.producer)) for key in sorted(product.keys or ())
                )

    def _visible(self, gk: str, namespace: str | None, scope: Scope) -> Iterator[Resource]:
        """The unit's own objects, and those beyond it that are surely in the same namespace."""
        own = scope.of_kind(gk)
        if scope.unit.kind in ("kustomize", "helm"):  # The renderer may replace namespaces.
            yield from own
        else:
            yield from (each for each in own if may_share_namespace(each.namespace, namespace))
        namespace = namespace or scope.unit.namespace
        is_global = self._world.is_namespaced(gk) is False
        for index in filter(None, (scope.cluster, self._world.state)):
            for each in index.of_kind(gk):
                is_near = is_global or (namespace is not None and each.namespace == namespace)
                if is_near and each.unit is not scope.unit:
                    yield each

    def _written_name(self, target: Resource) -> str:
        """A reference is written with the name before any prefix or hash that Kustomize adds."""
        if target.unit.kind != "kustomize" or target.unit not in (s.unit for s in self._scopes):
            return target.name
        file, start, end = target.stream.locate(self._texts, Field(target, NAME)).excerpt
        written = self._texts[file].content[start:end].strip("\"'")
        return written if written and written in target.name else target.name
