"""What is applied together."""

from __future__ import annotations

from typing import Literal

from kpreflight.kube.resource import Resource

UnitKind = Literal["plain", "kustomize", "helm", "olm", "state"]

# The cluster of plain folders that no deployer claims. They may refer to each other.
LOOSE = "loose files"


class Unit:
    """A Kustomize build, a Helm release, an OLM bundle or a folder of plain files."""

    def __init__(
        self,
        kind: UnitKind,
        root: str,
        *,
        cluster: str,
        namespace: str | None = None,
        deployer: Resource | None = None,
        complete: bool = True,
        chart: str | None = None,
    ) -> None:
        self.kind = kind
        self.root = root  # Its folder; for a remote source, the URL.
        self.cluster = cluster  # Units with the same key see each other's objects.
        self.namespace = namespace  # For objects that name none.
        # The Argo CD Application, Flux Kustomization or HelmRelease that applies it. The
        # sources of one Application are units with one deployer. A unit that could not be
        # rendered is still there, empty and incomplete. A root that manages itself holds its
        # own deployer.
        self.deployer = deployer
        self.complete = complete  # False when more objects are applied than are known.
        self.chart = chart  # A Helm chart's name, also when it is remote.
        self.generator: Resource | None = None  # The ApplicationSet behind `deployer`.
        self.missing_charts: tuple[str, ...] = ()  # Remote subcharts and `helmCharts` left out.
        self.resources: list[Resource] = []  # In file order, or as the renderer prints them.

    def __repr__(self) -> str:
        return f"{self.kind} unit {self.root}"

    def add(self, resources: list[Resource]) -> None:
        for resource in resources:
            resource.unit = self
        self.resources += resources
