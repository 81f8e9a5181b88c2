"""The references that an object makes to others."""

from functools import cache
from typing import Any, NamedTuple

from kpreflight.kube.kinds import CLUSTER_SCOPED
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CONTAINER_LISTS, each
from kpreflight.kube.reference_sites import CLAIM, LOOSELY, TO_START, Site, sites_of
from kpreflight.kube.resource import Resource, summary
from kpreflight.source.paths import FieldPath, dig


class Reference(NamedTuple):
    gk: str
    name: str
    written_namespace: str | None
    path: FieldPath  # To the name.
    need: str  # `TO_START`, `TO_WORK` or `LOOSELY`, which includes `optional: true`.
    # What it wants of the target: ("key" | "port" | "subset" | "listener", value, path).
    parts: tuple[tuple[str, str | int, FieldPath], ...]

    def namespace_from(self, referrer: Resource) -> str | None:
        """Where the target is sought; None for anywhere."""
        if self.gk in CLUSTER_SCOPED or "/Cluster" in self.gk:
            return None
        return self.written_namespace or referrer.namespace


class _Branch:
    """The sites of one kind as a tree, so that one walk finds them all."""

    def __init__(self) -> None:
        self.children: dict[str, _Branch] = {}
        self.keys = self.children.keys()
        self.sites: list[Site] = []


@cache
def _tree(gk: str) -> _Branch:
    root = _Branch()
    for site in sites_of(gk):
        branch = root
        for step in site.at.split("."):
            branch = branch.children.setdefault(step, _Branch())
        branch.sites.append(site)
    return root


@summary
def references(resource: Resource) -> tuple[Reference, ...]:
    """Those whose target is known: a name that a variable sets is left out."""
    found: list[Reference] = []
    _walk(resource, _tree(resource.gk), resource.data, (), found)
    return tuple(found)


def _walk(
    resource: Resource,
    branch: _Branch,
    value: dict[str, Any],
    path: FieldPath,
    found: list[Reference],
) -> None:
    for site in branch.sites:
        if site.name in value and (reference := _reference(resource, site, value, path)):
            found.append(reference)
    for step, child in branch.children.items():
        if step not in value:
            continue
        item = value[step]
        if type(item) is dict:
            _walk(resource, child, item, (*path, step), found)
        elif type(item) is list and (items := child.children.get("*")):
            for index, element in enumerate(item):
                if type(element) is dict and (items.sites or not items.keys.isdisjoint(element)):
                    _walk(resource, items, element, (*path, step, index), found)


def target_kind(site: Site, holder: dict[str, Any]) -> str | None:
    """The kind that the mapping at a site refers to, if it is one that the table knows."""
    if not site.kinds:
        return site.target
    kind, group = holder.get("kind"), holder.get("group")
    gk = next((gk for gk in site.kinds if gk.endswith(f"/{kind}")), "") if kind else site.target
    return gk if gk and (not group or gk.startswith(f"{group}/")) else None


def _reference(
    resource: Resource, site: Site, holder: dict[str, Any], path: FieldPath
) -> Reference | None:
    name, namespace, gk = holder[site.name], holder.get("namespace"), target_kind(site, holder)
    if not (gk and name and type(name) is str):
        return None
    if resource.unknown and any(resource.is_unknown((*path, k)) for k in (site.name, "namespace")):
        return None
    if site.is_host and "." in name:
        if not name.endswith(".svc.cluster.local") or name.count(".") != 4 or "*" in name:
            return None
        name, namespace = name.split(".")[:2]
    parts = _parts(resource, site, holder, path) if site.parts else ()
    is_spare = site.need == TO_START and gk != CLAIM and _is_unmounted(resource, path)
    need = LOOSELY if holder.get("optional") or is_spare else site.need
    namespace = namespace if namespace and type(namespace) is str else None
    return Reference(gk, name, namespace, (*path, site.name), need, parts)


def _parts(
    resource: Resource, site: Site, holder: dict[str, Any], path: FieldPath
) -> tuple[tuple[str, str | int, FieldPath], ...]:
    found: list[tuple[str, str | int, FieldPath]] = []
    for what, at in site.parts:
        if at.partition(".")[0] in holder:
            for node in each(Node(holder, path, resource), tuple(at.split("."))):
                if type(node.raw) in (str, int) and not resource.is_unknown(node.path):
                    found.append((what, node.raw, node.path))
    return tuple(found)


def _is_unmounted(resource: Resource, path: FieldPath) -> bool:
    """The kubelet leaves alone a volume that no container mounts."""
    if "volumes" not in path:
        return False
    at = path.index("volumes")
    pod = dig(resource.data, *path[:at])
    return pod["volumes"][path[at + 1]].get("name") not in [
        mount.get("name")
        for key in CONTAINER_LISTS
        for container in pod.get(key, ())
        for mount in container.get("volumeMounts", ())
    ]
