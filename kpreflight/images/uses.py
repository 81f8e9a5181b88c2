"""Where an object names images, in a form small enough to cross from a worker."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.pods import CONTAINER_LISTS, POD_HOLDERS, decoded_templates
from kpreflight.kube.resource import Resource, summary
from kpreflight.source.paths import FieldPath

# For each kind of catalog: its image, and the field that makes it follow a tag on purpose.
_CATALOGS = {
    "operators.coreos.com/CatalogSource": (
        ("spec", "image"),
        ("spec", "updateStrategy", "registryPoll"),
    ),
    "olm.operatorframework.io/ClusterCatalog": (
        ("spec", "source", "image", "ref"),
        ("spec", "source", "image", "pollIntervalMinutes"),
    ),
}
IMAGE_USERS = (*POD_HOLDERS, *_CATALOGS)
_INJECTED = "auto"  # Istio's webhook replaces it.
_KEEL = "keel.sh/policy"


class ImageUse(NamedTuple):
    text: str
    path: FieldPath
    role: Literal["container", "volume", "catalog"]
    pull_policy: str | None = None  # As written.
    is_followed: bool = False  # A controller watches the tag, so it is meant to move.
    must_be_non_root: bool = False  # The kubelet will judge the image's own user.

    def holder(self, resource: Resource) -> Node:
        """The container, or the like, that names the image. This unpacks the object."""
        return resource.at(*self.path[:-1])


@summary
def image_uses(resource: Resource) -> list[ImageUse]:
    """Leaves out images that are unknown, blank, or replaced in the cluster."""
    if resource.gk in _CATALOGS:
        image, polling = (resource.at(*path) for path in _CATALOGS[resource.gk])
        uses = [ImageUse(image.raw, image.path, "catalog", is_followed=bool(polling))]
    else:
        uses = [] if _has_triggers(resource) else list(_in_pods(resource))
    return [
        use
        for use in uses
        if type(use.text) is str
        and use.text.strip() not in ("", _INJECTED)
        and not (resource.unknown and resource.is_unknown(use.path))
    ]


def _in_pods(resource: Resource) -> Iterator[ImageUse]:
    metadata = _mapping(resource.data, "metadata")
    is_followed = _KEEL in _mapping(metadata, "annotations") or _KEEL in _mapping(
        metadata, "labels"
    )
    for template in decoded_templates(resource):
        pod, path = _mapping(template.raw, "spec"), (*template.path, "spec")
        inherited = pod.get("securityContext", {})
        for name in CONTAINER_LISTS:
            for index, container in enumerate(pod.get(name, ())):
                context = inherited | container.get("securityContext", {})
                yield ImageUse(
                    container.get("image"),
                    (*path, name, index, "image"),
                    "container",
                    container.get("imagePullPolicy"),
                    is_followed,
                    context.get("runAsNonRoot", False)
                    and "runAsUser" not in context
                    and not (resource.unknown and _hides_user(resource, path, name, index))
                    and not is_for_windows(pod),
                )
        for index, volume in enumerate(pod.get("volumes", ())):
            if image := volume.get("image"):
                where = (*path, "volumes", index, "image", "reference")
                yield ImageUse(image.get("reference"), where, "volume", image.get("pullPolicy"))


def is_for_windows(pod: dict[str, Any]) -> bool:
    systems = pod.get("os", {}).get("name"), pod.get("nodeSelector", {}).get("kubernetes.io/os")
    return "windows" in systems


def _hides_user(resource: Resource, pod: FieldPath, *container: str | int) -> bool:
    return any(
        resource.is_unknown((*pod, *holder, "securityContext", name))
        for holder in ((), container)
        for name in ("runAsUser", "runAsNonRoot")
    )


def _has_triggers(resource: Resource) -> bool:
    """Whether OpenShift fills in the images from an image stream."""
    if resource.kind == "DeploymentConfig":
        triggers = resource.at("spec", "triggers").raw
        return type(triggers) is list and any(_mapping(t, "imageChangeParams") for t in triggers)
    annotations = _mapping(resource.data.get("metadata"), "annotations")
    return "image.openshift.io/triggers" in annotations


def _mapping(holder: object, key: str) -> dict[str, Any]:
    value = holder.get(key) if type(holder) is dict else None
    return value if type(value) is dict else {}
