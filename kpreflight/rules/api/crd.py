"""The API server's validation of a CustomResourceDefinition, apart from its schemas."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix, Label
from kpreflight.kube import names
from kpreflight.kube.kinds import CRD
from kpreflight.kube.node import Node
from kpreflight.kube.world import defined_kind
from kpreflight.rules.registry import prepare, rule
from kpreflight.wording import listed, quoted

RULE = "api/crd"
_COLUMN_TYPES = ("integer", "number", "string", "boolean", "date")
_COLUMN_FORMATS = ("int32", "int64", "float", "double", "byte", "date", "date-time", "password")
_SCALE_ROOTS = {
    "specReplicasPath": (".spec.",),
    "statusReplicasPath": (".status.",),
    "labelSelectorPath": (".spec.", ".status."),
}
_PROTECTED_GROUPS = (".k8s.io", ".kubernetes.io")
_APPROVAL = "api-approved.kubernetes.io"
_REVIEW_VERSIONS = ("v1", "v1beta1")
_LONGEST_WARNING = 256

prepare("schema", CRD, defined_kind)


def _required(holder: Node, *keys: str) -> Iterator[Finding]:
    for key in keys:
        if holder[key].known and not holder[key].raw:
            yield Finding(holder[key], f"`{key}` is required")


def _formed(node: Node, format: names.Format) -> Iterator[Finding]:
    if node.known and node.text is not None and (problem := format(node.text)):
        yield Finding(node, f"{quoted(node.text)} {problem}")


def _one_of(node: Node, choices: tuple[str, ...]) -> Iterator[Finding]:
    if node.raw and node.raw not in choices:
        allowed = listed(map(quoted, choices), "or", most=8)
        yield Finding(node, f"`{node.key}` must be {allowed}, not {quoted(node.raw)}")


def _kind_name(text: str) -> str | None:
    return names.dns_1035_label(text.lower())


def _group(text: str) -> str | None:
    return names.dns_subdomain(text) or (None if "." in text else "must be a domain with a dot")


@rule(RULE, ERROR, CRD)
def crd_names(crd: Node) -> Iterator[Finding]:
    spec = crd["spec"]
    own = spec["names"]
    yield from _required(spec, "group", "scope")
    yield from _required(own, "plural", "kind")
    yield from _one_of(spec["scope"], ("Namespaced", "Cluster"))
    formats = {"plural": names.dns_1035_label, "singular": names.dns_1035_label}
    for node, format in [
        (spec["group"], _group),
        *((own[key], formats.get(key, _kind_name)) for key in (*formats, "kind", "listKind")),
    ]:
        yield from _formed(node, format) if node.raw else ()
    for item in (*own["shortNames"], *own["categories"]):
        yield from _formed(item, names.dns_1035_label)
    kind, list_kind = own.get("kind", ""), own["listKind"]
    if kind and list_kind.text == kind:
        yield Finding(list_kind, "`listKind` must differ from `kind`")
    elif not list_kind.text and not _kind_name(kind) and _kind_name(f"{kind}List"):
        yield Finding(own["kind"], "`kind` must leave room for 'List' in 63 characters")
    name, plural, group = crd.at("metadata", "name"), own.get("plural"), spec.get("group")
    if plural and group and name.text != (meant := f"{plural}.{group}"):
        message = f"a CRD's name must be its plural and its group, {quoted(meant)}"
        yield Finding(name, message, fix=Fix.unsafe(f"name it {meant}", Edit.set(name, meant)))


@rule(RULE, ERROR, CRD)
def crd_approval(crd: Node) -> Iterator[Finding]:
    group = crd["spec"]["group"]
    if not f".{group.text}".endswith(_PROTECTED_GROUPS):
        return
    annotation = crd.at("metadata", "annotations", _APPROVAL)
    text = annotation.text or ""
    scheme, _, rest = text.partition("://")
    if not (text.startswith("unapproved") or (scheme and " " not in scheme and rest.strip("/"))):
        message = f"a CRD in the group {quoted(group.text)} needs the annotation `{_APPROVAL}`"
        advice = "use a group of your own, or set it to a URL or to text that starts 'unapproved'"
        yield Finding(annotation if annotation else group, message, help=advice)


@rule(RULE, ERROR, CRD)
def crd_versions(crd: Node) -> Iterator[Finding]:
    spec = crd["spec"]
    if spec.get("preserveUnknownFields"):
        advice = "set `x-kubernetes-preserve-unknown-fields` in the schema instead"
        message = "`preserveUnknownFields` must not be true"
        yield Finding(spec["preserveUnknownFields"], message, help=advice)
    versions = list(spec["versions"])
    seen: dict[str | None, Node] = {}
    for version in versions:
        name = version["name"]
        yield from _formed(name, names.dns_1035_label) if name else _required(version, "name")
        if (first := seen.setdefault(name.text, name)) is not name:
            message = f"version {quoted(name.text)} is listed twice"
            yield Finding(name, message, related=[Label(first, "first here")])
        yield from _version(version)
    stored = [version["storage"] for version in versions if version.get("storage")]
    if len(stored) != 1:
        message = f"exactly one version must have `storage: true`, not {len(stored)}"
        yield Finding(stored[1] if stored else spec["versions"], message, on_key=not stored)


def _version(version: Node) -> Iterator[Finding]:
    if not version.at("schema", "openAPIV3Schema"):
        message = "a version must have `schema.openAPIV3Schema`"
        yield Finding(version.at("schema", "openAPIV3Schema"), message)
    warning = version["deprecationWarning"]
    if warning and not version.get("deprecated"):
        yield Finding(warning, "`deprecationWarning` needs `deprecated: true`")
    elif (text := warning.text) is not None and not (
        0 < len(text.encode(errors="replace")) <= _LONGEST_WARNING and text.isprintable()
    ):
        yield Finding(warning, f"a warning must be one line of 1 to {_LONGEST_WARNING} bytes")
    for column in version["additionalPrinterColumns"]:
        yield from _required(column, "name", "type", "jsonPath")
        yield from _one_of(column["type"], _COLUMN_TYPES)
        yield from _one_of(column["format"], _COLUMN_FORMATS)
        yield from _below(column["jsonPath"], (".",))
    if scale := version.at("subresources", "scale"):
        yield from _required(scale, "specReplicasPath", "statusReplicasPath")
        for key, roots in _SCALE_ROOTS.items():
            yield from _below(scale[key], roots)


def _below(path: Node, roots: tuple[str, ...]) -> Iterator[Finding]:
    if path.raw and not path.raw.startswith(roots):
        yield Finding(path, f"`{path.key}` must start with {listed(map(quoted, roots), 'or')}")


@rule(RULE, ERROR, "apiextensions.CustomResourceConversion")
def crd_conversion(conversion: Node) -> Iterator[Finding]:
    yield from _required(conversion, "strategy")
    yield from _one_of(conversion["strategy"], ("None", "Webhook"))
    webhook = conversion["webhook"]
    versions = webhook["conversionReviewVersions"]
    if conversion.get("strategy") != "Webhook":
        if "clientConfig" in webhook or len(versions):
            yield Finding(webhook, "`webhook` needs `strategy: Webhook`", on_key=True)
        return
    if "clientConfig" not in webhook:
        yield Finding(webhook["clientConfig"], "`webhook.clientConfig` is required")
    listed_versions = versions.value or []
    if not any(version in _REVIEW_VERSIONS for version in listed_versions):
        yield Finding(versions, "`conversionReviewVersions` must include 'v1' or 'v1beta1'")
    for index, version in enumerate(versions):
        yield from _formed(version, names.dns_1035_label)
        if version.raw in listed_versions[:index]:
            yield Finding(version, f"version {quoted(version.raw)} is listed twice")
