"""The file names that give a folder its meaning."""

from __future__ import annotations

import os

from kpreflight.source.files import Files

KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
CHART = "Chart.yaml"

APPLICATION = "argoproj.io/Application"
APPLICATION_SET = "argoproj.io/ApplicationSet"
FLUX_KUSTOMIZATION = "kustomize.toolkit.fluxcd.io/Kustomization"
HELM_RELEASE = "helm.toolkit.fluxcd.io/HelmRelease"
DEPLOYERS = frozenset({APPLICATION, APPLICATION_SET, FLUX_KUSTOMIZATION, HELM_RELEASE})


def is_kubernetes_group(group: str) -> bool:
    is_old = group in ("", "apps", "autoscaling", "batch", "extensions", "policy")
    return is_old or (group.endswith(".k8s.io") and not group.endswith(".sigs.k8s.io"))


def kustomization_in(folder: str, files: Files) -> str | None:
    return next(filter(files.is_file, (os.path.join(folder, n) for n in KUSTOMIZATIONS)), None)


def is_chart(folder: str, files: Files) -> bool:
    return files.is_file(os.path.join(folder, CHART))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def joined(folder: str, *relative: str) -> str:
    return os.path.normpath(os.path.join(folder, *relative))
