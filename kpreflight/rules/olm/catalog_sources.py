"""The objects that serve a catalog."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Finding, Fix, Label
from kpreflight.kube.duration import parse_duration
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.links import certainty
from kpreflight.rules.olm import CATALOG_SOURCE, CLUSTER_CATALOG
from kpreflight.rules.olm.fields import is_lacking
from kpreflight.rules.registry import cross_rule, rule
from kpreflight.wording import listed, quoted

# For each source type, the fields of which it needs one.
_SOURCES = {"grpc": ("image", "address"), "configmap": ("configMap",), "internal": ("configMap",)}
_ENFORCE = ("metadata", "labels", "pod-security.kubernetes.io/enforce")


@rule("olm/invalid-catalog-source", ERROR, CATALOG_SOURCE)
def source(catalog: Node) -> Iterator[Finding]:
    spec = catalog["spec"]
    kind, mode = spec["sourceType"], spec.at("grpcPodConfig", "securityContextConfig")
    needed = _SOURCES.get(kind.text or "")
    if needed is None:
        if kind.text or is_lacking(kind):
            yield Finding(kind, f"`sourceType` must be {listed(map(quoted, _SOURCES), 'or')}")
    elif all(is_lacking(spec[field]) for field in needed):
        fields = listed((f"`{field}`" for field in needed), "or")
        yield Finding(kind, f"a {kind.text} catalog needs {fields}")
    if mode.text not in (None, "legacy", "restricted"):
        yield Finding(mode, "`securityContextConfig` must be 'legacy' or 'restricted'")


@rule("olm/catalog-polling", WARNING, CATALOG_SOURCE)
def polling(catalog: Node) -> Iterator[Finding]:
    interval = catalog.at("spec", "updateStrategy", "registryPoll", "interval")
    if interval and "@" in (catalog.at("spec", "image").text or ""):
        yield _polls_a_digest(interval, catalog.at("spec", "image"))
    elif interval.text and parse_duration(interval.text) is None:
        message = f"{quoted(interval.text)} is no duration, so OLM polls every 15 minutes"
        yield Finding(interval, message, help="write it with m or h, such as 45m or 24h")


@rule("olm/catalog-polling", ERROR, CLUSTER_CATALOG)
def cluster_catalog_polling(catalog: Node) -> Iterator[Finding]:
    image = catalog.at("spec", "source", "image")
    if "pollIntervalMinutes" in image and "@" in (image["ref"].text or ""):
        yield _polls_a_digest(image["pollIntervalMinutes"], image["ref"])


def _polls_a_digest(interval: Node, image: Node) -> Finding:
    return Finding(
        interval,
        "the image is pinned by digest, so polling can never find an update",
        related=[Label(image, "pinned here")],
        help="remove the polling, or follow a tag",
    )


@cross_rule("olm/catalog-security", ERROR, CATALOG_SOURCE)
def pod_is_admitted(catalog: Resource, scope: Scope) -> Iterator[Finding]:
    mode = catalog.at("spec", "grpcPodConfig", "securityContextConfig")
    if mode.text != "legacy" or catalog.namespace is None:
        return
    spaces = scope.find("core/Namespace", catalog.namespace)
    if spaces and all(space.at(*_ENFORCE).text == "restricted" for space in spaces):
        yield Finding(
            mode,
            f"namespace {quoted(catalog.namespace)} enforces the restricted standard,"
            " so it refuses a legacy catalog's pod",
            related=[Label(spaces[0].at(*_ENFORCE), "enforced here")],
            fix=Fix.unsafe("use 'restricted'", Edit.set(mode, "restricted")),
            severity=certainty(catalog, spaces[0]),
        )
