"""Installs the real programs that tests use, from conda-forge, once for each machine."""

import asyncio
import hashlib
import os
from functools import cache
from pathlib import Path

import rattler
from filelock import FileLock
from platformdirs import user_cache_dir

PACKAGES = {
    "apiserver": ("kubernetes-server 1.34.*", "kubernetes-client 1.34.*", "etcd"),
    "helm": ("kubernetes-helm 4.*",),
    "helm3": ("kubernetes-helm 3.*",),
    "kustomize": ("kustomize 5.*",),
    "crane": ("crane",),
    "nvim": ("nvim",),
    "actionlint": ("actionlint",),
}
# Read before any test points the cache at a folder of its own.
HOME = Path(user_cache_dir("kpreflight-tests"))


@cache
def bin_folder(name):
    """The folder that holds the programs of one entry of PACKAGES."""
    specs = PACKAGES[name]
    prefix = HOME / f"{name}-{hashlib.sha256(repr(specs).encode()).hexdigest()[:8]}"
    HOME.mkdir(parents=True, exist_ok=True)
    with FileLock(HOME / "lock"):
        if not (prefix / "installed").exists():
            asyncio.run(_install(specs, prefix))
            (prefix / "installed").touch()
    return prefix / "bin"


def path_with(*names):
    return os.pathsep.join([*(str(bin_folder(name)) for name in names), os.environ["PATH"]])


async def _install(specs, prefix):
    gateway = rattler.Gateway(cache_dir=HOME / "repodata")
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway, virtual_packages=virtual)
    await rattler.install(records, prefix, cache_dir=HOME / "packages", show_progress=False)
