"""CustomResourceDefinitions, apart from their schemas."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.kube import names
from kpreflight.kube.kinds import CRD
from kpreflight.kube.node import Node
from kpreflight.kube.world import defined_kind
from kpreflight.rules.api.constraints import (
    CONFLICT,
    NAME,
    REQUIRED,
    Constraint,
    code,
    each,
    enum,
    first,
    strict,
    unique,
    value,
)
from kpreflight.rules.api.formats import DNS_1035_LABEL, KIND, REVIEW_VERSIONS, kind_name
from kpreflight.rules.api.tables import (
    conflict,
    constrain,
    fields,
    forbidden,
    missing,
    required,
    when,
)
from kpreflight.rules.registry import prepare
from kpreflight.wording import listed, quoted

_PROTECTED_GROUPS = (".k8s.io", ".kubernetes.io")
_APPROVAL = "api-approved.kubernetes.io"
_LONGEST_WARNING = 256

prepare("schema", CRD, defined_kind)


def _own_name(crd: Node) -> Iterator[Finding]:
    name, spec = crd.at("metadata", "name"), crd["spec"]
    plural, group = spec["names"].get("plural"), spec.get("group")
    if plural and group and name.text != (meant := f"{plural}.{group}"):
        message = f"a CRD's name must be its plural and its group, {quoted(meant)}"
        fix = Fix.unsafe(f"name it {quoted(meant)}", Edit.set(name, meant))
        yield Finding(name, message, fix=fix, rule=NAME)


def _approval(crd: Node) -> Iterator[Finding]:
    group = crd["spec"]["group"]
    if not f".{group.text}".endswith(_PROTECTED_GROUPS):
        return
    annotation = crd.at("metadata", "annotations", _APPROVAL)
    text = annotation.text or ""
    scheme, _, rest = text.partition("://")
    if not (text.startswith("unapproved") or (scheme and " " not in scheme and rest.strip("/"))):
        message = f"a CRD in the group {quoted(group.text)} needs the annotation `{_APPROVAL}`"
        advice = "use a group of your own, or set it to a URL or to text that starts 'unapproved'"
        yield Finding(annotation if annotation else group, message, help=advice, rule=REQUIRED)


def _group(text: str) -> str | None:
    return names.dns_subdomain(text) or (None if "." in text else "must be a domain with a dot")


def _list_kind(own: Node) -> Iterator[Finding]:
    kind, list_kind = own.get("kind", ""), own["listKind"]
    if kind and list_kind.text == kind:
        yield conflict(list_kind, "must differ from `kind`", own["kind"])
    elif not list_kind.text and not kind_name(kind) and kind_name(f"{kind}List"):
        yield Finding(own["kind"], "`kind` must leave room for 'List' in 63 characters", rule=NAME)


def _one_storage_version(versions: Node) -> Iterator[Finding]:
    stored = [version["storage"] for version in versions if version.get("storage")]
    if versions.raw and len(stored) != 1:
        message = f"exactly one version must have `storage: true`, not {len(stored)}"
        yield Finding(stored[1] if stored else versions, message, on_key=True, rule=CONFLICT)


def _has_schema(version: Node) -> Iterator[Finding]:
    if not (schema := version.at("schema", "openAPIV3Schema")):
        yield missing(schema)


def _warning(text: str) -> str | None:
    fits = 0 < len(text.encode(errors="replace")) <= _LONGEST_WARNING and text.isprintable()
    return None if fits else f"must be one line of 1 to {_LONGEST_WARNING} bytes"


def _needs_deprecation(version: Node) -> Iterator[Finding]:
    if "deprecationWarning" in version and not version.get("deprecated"):
        yield conflict(version["deprecationWarning"], "needs `deprecated: true`")


def _below(*roots: str) -> Constraint:
    problem = f"must start with {listed(map(quoted, roots), 'or')}"
    return value(lambda path: None if path.startswith(roots) else problem)


def _inside_webhook(conversion: Node) -> Iterator[Finding]:
    webhook, keys = conversion["webhook"], "clientConfig conversionReviewVersions"
    if not webhook:
        return
    if conversion.get("strategy") == "Webhook":
        yield from (missing(webhook[key]) for key in keys.split() if webhook.get(key, []) == [])
    else:
        yield from forbidden(keys).findings(webhook)


constrain(
    "apiextensions.CustomResourceDefinition", required("spec"), code(_own_name), code(_approval)
)
constrain(
    "apiextensions.CustomResourceDefinitionSpec",
    required("group names scope versions"),
    forbidden("preserveUnknownFields", zero_ok=True),
    group=value(_group, NAME),
    scope=enum("Namespaced Cluster"),
    versions=first(unique("name"), code(_one_storage_version)),
)
constrain(
    "apiextensions.CustomResourceDefinitionNames",
    required("plural kind"),
    code(_list_kind),
    plural=DNS_1035_LABEL,
    singular=DNS_1035_LABEL,
    kind=KIND,
    listKind=KIND,
    shortNames=each(DNS_1035_LABEL),
    categories=each(DNS_1035_LABEL),
)
constrain(
    "apiextensions.CustomResourceDefinitionVersion",
    required("name"),
    code(_has_schema),
    code(_needs_deprecation),
    name=DNS_1035_LABEL,
    deprecationWarning=strict(value(_warning)),
)
constrain(
    "apiextensions.CustomResourceColumnDefinition",
    required("name type jsonPath"),
    type=enum("integer number string boolean date"),
    format=enum("int32 int64 float double byte date date-time password"),
    jsonPath=_below("."),
)
constrain(
    "apiextensions.CustomResourceSubresourceScale",
    required("specReplicasPath statusReplicasPath"),
    specReplicasPath=_below(".spec."),
    statusReplicasPath=_below(".status."),
    labelSelectorPath=_below(".spec.", ".status."),
)
constrain(
    "apiextensions.CustomResourceConversion",
    required("strategy"),
    when("strategy", "Webhook", required("webhook")),
    code(_inside_webhook),
    strategy=enum("None Webhook"),
    webhook=fields(conversionReviewVersions=REVIEW_VERSIONS),
)
