"""Compares the platforms of an image with those of the nodes that a pod may land on."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, INFO, WARNING, Finding, Label
from kpreflight.images.facts import ImageFacts
from kpreflight.kube.node import Node
from kpreflight.kube.pods import each
from kpreflight.kube.selectors import has_labels, matches
from kpreflight.kube.world import World
from kpreflight.wording import listed, quoted

_OS, _ARCH = "kubernetes.io/os", "kubernetes.io/arch"
_REQUIRED = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
_ARCHITECTURES = ("amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64", "386", "loong64")
_EVERY_PLATFORM = [*(f"linux/{name}" for name in _ARCHITECTURES), "windows/amd64", "windows/arm64"]
# A node also runs these.
_OLDER = {"amd64": "386", "arm64": "arm"}


def platform_faults(image: Node, pod: Node, facts: ImageFacts, world: World) -> Iterator[Finding]:
    built = {"/".join(platform.split("/")[:2]) for platform in facts.platforms}
    if any("wasm" in platform or "unknown" in platform for platform in built):
        return
    terms = each(pod, (*_REQUIRED, "nodeSelectorTerms", "*"))
    candidates = _candidates(pod, terms, world)
    unserved = [platform for platform in candidates if not _runs_on(platform, built)]
    has_nodes = bool(world.derived(_node_labels))
    is_chosen = has_nodes or len({platform.split("/")[1] for platform in candidates}) <= 3
    if unserved and unserved == candidates:
        severity, nodes = ERROR, f"the pod can only land on {_names(unserved)}"
    elif is_chosen and (some := [p for p in unserved if has_nodes or p.startswith("linux/")]):
        severity, nodes = WARNING, f"the pod may land on {_names(some)}"
    elif "linux/amd64" in unserved:
        # A cluster may be all ARM, but every cluster has Linux nodes.
        is_exposed = facts.is_windows_only and not (
            pod["nodeSelector"] or terms or pod["runtimeClassName"]
        )
        severity, nodes = WARNING if is_exposed else INFO, "nothing keeps the pod off linux/amd64"
    else:
        return
    choices = (pod.at("nodeSelector", _ARCH), pod.at("nodeSelector", _OS), pod.at(*_REQUIRED))
    yield Finding(
        image,
        f"{quoted(image.text)} is built for {listed(sorted(built))}, but {nodes} nodes",
        related=[Label(node, "nodes are chosen here") for node in choices if node][:1],
        help=f"build it for that platform, or select other nodes by `{_ARCH}` or `{_OS}`",
        severity=severity,
    )


def _names(platforms: list[str]) -> str:
    return listed([p for p in platforms if p.startswith("linux/")] or platforms, "or", most=3)


def _runs_on(platform: str, built: set[str]) -> bool:
    system, _, architecture = platform.partition("/")
    return platform in built or f"{system}/{_OLDER.get(architecture)}" in built


def _node_labels(world: World) -> list[dict[str, str]]:
    nodes = world.state.of_kind("core/Node") if world.state else ()
    labels = (node.at("metadata", "labels").mapping for node in nodes)
    return [each for each in labels if _OS in each and _ARCH in each]


def _candidates(pod: Node, terms: list[Node], world: World) -> list[str]:
    """The platforms of the known nodes that the pod accepts; without any, all that it accepts."""
    selector = pod["nodeSelector"].mapping
    expressions = [term.get("matchExpressions", []) for term in terms]
    nodes = world.derived(_node_labels)
    if not nodes:
        keys = (_OS, _ARCH, f"beta.{_OS}", f"beta.{_ARCH}")
        nodes = [dict(zip(keys, name.split("/") * 2, strict=True)) for name in _EVERY_PLATFORM]
        selector = {key: value for key, value in selector.items() if key in keys}
        expressions = [[e for e in term if e.get("key") in keys] for term in expressions]
    platforms = (
        f"{labels[_OS]}/{labels[_ARCH]}"
        for labels in nodes
        if has_labels(labels, selector)
        and pod.at("os", "name").text in (None, labels[_OS])
        and any(matches({"matchExpressions": term}, labels) for term in expressions or [[]])
    )
    return list(dict.fromkeys(platforms))
