"""Tells manifests from other YAML, and finds the objects in a document."""

from __future__ import annotations

import re
from typing import Any

from kpreflight.kube.resource import COMPANION_GROUP, Resource
from kpreflight.source.documents import Document
from kpreflight.source.paths import FieldPath
from kpreflight.source.problems import Problem
from kpreflight.units.layout import is_kubernetes_group

# Files of these groups have an `apiVersion` and a `kind`, and never go to an API server.
TOOL_GROUPS = frozenset(
    {
        *("skaffold", "kubeadm.k8s.io", "audit.k8s.io", "apiserver.k8s.io", "kind.x-k8s.io"),
        *("k3d.io", "eksctl.io", "backstage.io", "scaffolder.backstage.io", "kpt.dev"),
        *("kops.k8s.io", "ctlptl.dev", "config.kubernetes.io", "cli.kyverno.io", "kuttl.dev"),
        *("chainsaw.kyverno.io", "scorecard.operatorframework.io", "serverless"),
        *("clusterctl.cluster.x-k8s.io", "k0sctl.k0sproject.io", "test.gatekeeper.sh"),
        *("install.istio.io", "tanka.dev", "krew.googlecontainertools.github.com", "score.dev"),
        *("kapp.k14s.io", "kbld.k14s.io", "vendir.k14s.io", "imgpkg.carvel.dev", "zarf.dev"),
        *("deploy.cloud.google.com", "run.googleapis.com", "meta.pkg.crossplane.io"),
        *("kubeone.k8c.io", "kubekey.kubesphere.io"),
    }
)
_TOOL_KINDS = frozenset({"Config", "Kustomization", "Component", "Policy"})
_API_VERSION = r"([a-z0-9.-]+/)?v\d+((alpha|beta)\d+)?"
_TOP_LEVEL = r"""(?m)^(?:\ufeff|[ \t]{0,4}|(?:--- +)?\{.*)["']?%s["']?[ \t]*:"""


def may_hold_objects(text: str) -> bool:
    """Spares parsing lock files and the like. The last two words mark OLM's companion files."""
    return "kind" in text or any(
        word in text for word in ("apiVersion", "olm.", "operatorframework")
    )


def looks_like_manifest(text: str) -> bool:
    """For a text that cannot be parsed."""
    keys = ("apiVersion", "kind", "metadata")
    return sum(bool(re.search(_TOP_LEVEL % key, text)) for key in keys) >= 2


def has_identity(value: Any) -> bool:
    if type(value) is not dict:
        return False
    api_version, kind = value.get("apiVersion"), value.get("kind")
    return type(api_version) is str and type(kind) is str and bool(api_version and kind)


def is_for_a_tool(value: dict[str, Any]) -> bool:
    group, _, version = value["apiVersion"].rpartition("/")
    if group == COMPANION_GROUP:
        return False
    if group in TOOL_GROUPS or group.endswith(".config.k8s.io"):
        return True
    metadata = value.get("metadata")
    if type(metadata) is dict:
        annotations = metadata.get("annotations")
        local = type(annotations) is dict and annotations.get("config.kubernetes.io/local-config")
        return version == "builtin" or local in ("true", True)
    if not group and version.lower() != "v1" and "spec" not in value:
        return True
    # No object lacks metadata, so in a group that we do not know this is some tool's settings.
    lacks_body = "items" not in value and "spec" not in value and "name" not in value
    has_settings = len(value) > 2 or value["kind"].endswith(("Config", "Configuration"))
    is_settings = lacks_body and has_settings and not is_kubernetes_group(group)
    return metadata is None and (value["kind"] in _TOOL_KINDS or is_settings)


def has_lost_identity(value: Any) -> bool:
    """Whether a value without a usable `apiVersion` and `kind` is a manifest all the same."""
    if type(value) is list:
        return bool(value) and all(has_identity(item) and has_lost_identity(item) for item in value)
    if type(value) is not dict:
        return False
    fields = {key.lower(): item for key, item in value.items()}
    metadata, api_version, kind = map(fields.get, ("metadata", "apiversion", "kind"))
    if type(metadata) is not dict or not metadata.keys() & {"name", "generateName"}:
        return False
    if type(api_version) is str and re.fullmatch(_API_VERSION, api_version):
        return True
    return type(kind) is str and bool(re.fullmatch(r"[A-Z][A-Za-z0-9]+", kind))


def objects_in(
    document: Document, value: dict[str, Any], prefix: FieldPath
) -> tuple[list[Resource], list[Problem]]:
    """The object, or the items of a list: kubectl unpacks any kind that has `items`."""
    items = value.get("items")
    if type(items) is not list:
        is_empty_list = value["kind"] == "List" and items is None
        return [] if is_empty_list else [Resource(value, prefix)], []
    resources, problems = [], []
    item_kind = value["kind"].removesuffix("List")
    for index, item in enumerate(items):
        if type(item) is dict and not item.get("kind") and not item.get("apiVersion") and item_kind:
            item.update(apiVersion=value["apiVersion"], kind=item_kind)
        if has_identity(item):
            resources.append(Resource(item, (*prefix, "items", index)))
        else:
            problems.append(missing_identity(document, item, (*prefix, "items", index)))
    return resources, problems


def missing_identity(document: Document, value: Any, path: FieldPath = ()) -> Problem:
    rule = "schema/missing-kind"
    if type(value) is not dict:
        what = "a list" if type(value) is list else "a single value"
        start, end = document.marked(path)
        advice = "give each object a document of its own, or put them under `items` of a List"
        message = f"kubectl expects an object here, not {what}"
        return Problem(rule, start, end, message, advice if type(value) is list else None)
    lacking = [
        key for key in ("apiVersion", "kind") if not (value.get(key) and type(value[key]) is str)
    ]
    typed = next((key for key in value if key.lower() == lacking[0].lower()), None)
    start, end = document.marked((*path, typed) if typed else path, on_key=True)
    message = "the object has no " + " and no ".join(f"`{key}`" for key in lacking)
    misspelt = typed not in (None, lacking[0])
    advice = (
        f"did you mean `{lacking[0]}`?" if misspelt else "add it, or remove a stray `---` above"
    )
    return Problem(rule, start, end, message, advice)
