"""From a deployer to what it deploys."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import NotChecked
from kpreflight.kube.resource import Resource
from kpreflight.source.paths import dig
from kpreflight.units.deployers import argo
from kpreflight.units.deployers.application_sets import applications
from kpreflight.units.deployers.checkouts import Checkouts
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.deployers.flux import Find
from kpreflight.units.deployers.flux_kustomization import FluxKustomization
from kpreflight.units.deployers.flux_release import FluxRelease
from kpreflight.units.layout import APPLICATION, APPLICATION_SET, HELM_RELEASE
from kpreflight.units.sources import Opaque
from kpreflight.units.workspace import Workspace


def expand(
    workspace: Workspace, checkouts: Checkouts, deployer: Resource, find: Find
) -> Iterator[Deployment]:
    if deployer.gk == APPLICATION:
        yield from argo.deployments(workspace, checkouts, deployer)
    elif deployer.gk == APPLICATION_SET:
        for app in applications(workspace, checkouts, deployer):
            for each in argo.deployments(workspace, checkouts, app):
                source = each.source
                # Only Go could render the patch, and it may change any source.
                if dig(deployer.data, "spec", "templatePatch") and source.kind == "helm":
                    note = NotChecked("with a `templatePatch`", repr(deployer), "ApplicationSet")
                    source = Opaque(source.root, note, chart=source.chart)
                yield each._replace(source=source, generator=deployer)
    else:
        reader = FluxRelease if deployer.gk == HELM_RELEASE else FluxKustomization
        yield reader(workspace, checkouts, find, deployer).deployment()
