"""Findings about references that are not plain releases."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, INFO, WARNING, Edit, Field, Finding, Fix, NotChecked, Outcome
from kpreflight.images.official import COMMON, TOOLBOXES, official_name
from kpreflight.images.reference import (
    InvalidReferenceError,
    Reference,
    parse_reference,
    reference_or_none,
)
from kpreflight.images.uses import ImageUse
from kpreflight.kube.resource import Resource
from kpreflight.rules.deployers import is_applied_as_written
from kpreflight.wording import quoted

_CHANNELS = frozenset(
    {
        *("latest", "stable", "lts", "current", "edge", "next", "nightly", "canary", "unstable"),
        *("alpha", "beta", "rc", "preview", "snapshot", "experimental", "rolling", "mainline"),
        *("main", "master", "trunk", "head", "dev", "devel", "develop", "development"),
        *("test", "testing", "qa", "uat", "stage", "staging", "prod", "production", "release"),
    }
)
# None of these is a cache that keeps the images of another below that one's name.
_PUBLIC = ("docker.io", "ghcr.io", "quay.io", "gcr.io", "registry.k8s.io", "public.ecr.aws")
_IMAGE_UPDATER = ("metadata", "annotations", "argocd-image-updater.argoproj.io/image-list")
# What a pipeline fills in: envsubst, Azure Pipelines, a template engine, token replacers, ko.
_VARIABLE = r"\$\{[^}]*\}+|\$\([^)]*\)|\$\w+|\{\{.*?\}\}|#\{.*?\}#?|__[A-Z]\w*?__|^ko://"
_BLANK = r"<[^<>]*>|%!\w\(.*?\)|\{\w+\}|%\w+%|(?<![^/])[A-Z][A-Z_-]+(?=$|[:/])"
_STAND_IN_TAG = (
    r"(?i)(?:(?:your|my|image|app|build|git|commit|release)[-_]?)*(?:tag|version|sha)(?:[-_]?here)?"
    r"|(?:to[-_]?be[-_]?)?(?:replace|change|override|set|fix)d?[-_]?(?:me|this|it|by.*|in[-_].*)"
    r"|to[-_]?be[-_]?(?:replaced|set)|replaced?|placeholder|todo|tbd|x{3,}|v?x\.[xy]\.[xz]"
    r"|null|nil|none|undefined|unset"
)
_STAND_IN_OWNER = (
    r"(?<![^/])your[-_]?(?:docker[-_]?(?:hub)?[-_]?)?(?:registry|repo|org|user|project)[\w.-]*(?=/)"
)


def faults(resource: Resource, use: ImageUse) -> Iterator[Outcome]:
    try:
        reference = parse_reference(use.text)
    except InvalidReferenceError as error:
        yield from _unparsable(resource, use, str(error))
        return
    where = Field(resource, use.path)
    yield from _registry_faults(where, use.text, reference)
    if reference.digest or use.pull_policy == "Never":
        return
    stand_in = re.fullmatch(_STAND_IN_TAG, reference.target) or re.search(_STAND_IN_OWNER, use.text)
    if re.fullmatch(_VARIABLE, reference.target):
        yield from _unparsable(resource, use, "")
    elif stand_in:
        message = f"{quoted(stand_in[0])} looks like a placeholder that nothing replaced"
        advice = "name an image that was pushed"
        yield Finding(where, message, help=advice, rule="image/placeholder", severity=WARNING)
    elif _is_moving(reference.target) and not (use.is_followed or _is_updated(resource, reference)):
        yield from _moving(resource, use, reference)


def _registry_faults(where: Field, text: str, reference: Reference) -> Iterator[Finding]:
    if re.fullmatch(r"(?!127\.)[\d.]+|(?!::1$).*:.*", reference.host):
        yield Finding(
            where,
            f"the registry {quoted(reference.registry)} is a bare IP address, "
            "so only nodes that were set up to trust it can pull the image",
            help="use a host name that the registry's certificate covers",
            rule="image/ip-registry",
            severity=WARNING,
        )
    inner, slash, _ = reference.repository.partition("/")
    is_public = reference.registry in _PUBLIC and inner in _PUBLIC
    if slash and "." in inner and (is_public or inner == reference.registry):
        mended = text.partition("/")[2]
        yield Finding(
            where,
            f"{quoted(text)} names a second registry, {quoted(inner)}, inside its repository",
            help="a chart that has a `registry` value wants `repository` without the host",
            fix=Fix.unsafe("remove the first registry", Edit("set", where.path, mended)),
            rule="image/doubled-registry",
            severity=WARNING,
        )


def _unparsable(resource: Resource, use: ImageUse, reason: str) -> Iterator[Outcome]:
    where, text = Field(resource, use.path), use.text
    # A password may be written before the host, as in a URL.
    image = quoted(re.sub(r"(?<![^/@])[^/@]*@(?=[^/]+/)", "***@", text))
    if re.search(_VARIABLE, text) and not is_applied_as_written(resource):
        advice = "check the pipeline's output as well"
        yield NotChecked("with a variable that a pipeline may fill in", text, "image", advice)
    elif blank := re.search(f"{_VARIABLE}|{_BLANK}", text):
        yield Finding(
            where,
            f"image {image} still holds the placeholder {quoted(blank[0])}, so it cannot be pulled",
            help="write the real image, or set it with Kustomize's `images` or a Helm value",
            rule="image/placeholder",
            # `sed` may yet replace it in a file that no deployer is known to apply.
            severity=ERROR if is_applied_as_written(resource) else WARNING,
        )
    elif text == text.strip() or resource.kind != "Pod":  # The API server refuses that Pod.
        advice, fix = _remedy(use)
        message = f"image {image} is not a valid reference: {reason}"
        yield Finding(where, message, help=advice, fix=fix)


def _remedy(use: ImageUse) -> tuple[str, Fix | None]:
    text = use.text
    if re.search(r":\d(\.\d+)?e\+\d+$", text):
        return "a number was printed with an exponent: put the tag in quotes where it is set", None
    if re.search(r"^[/:]|[:@]$|//(?<!://)", text):
        return "a template may have left a value empty; set it", None
    name, colon, tag = text.rpartition(":") if ":" in text.rpartition("/")[2] else (text, "", "")
    for title, mended, make in (
        ("remove the whitespace", "".join(text.split()), Fix.safe),
        ("remove the quotes", text.strip("\"'"), Fix.safe),
        ("remove the URL scheme", text.partition("://")[2], Fix.safe),
        ("put '@' before the digest", text.replace(":sha256:", "@sha256:"), Fix.safe),
        ("write the repository in lower case", name.lower() + colon + tag, Fix.unsafe),
        ("write '_' for '+', as Helm does", text.replace("+", "_"), Fix.unsafe),
    ):
        if reference_or_none(mended):
            return title, make(title, Edit("set", use.path, mended))
    return "write it as registry/repository:tag", None


def _is_moving(tag: str) -> bool:
    """A channel or a branch, with no build number or commit beside it."""
    words = re.split(r"[-_.]", tag.lower())
    if words[-1] in ("latest", "snapshot"):
        return True
    is_build = any(re.fullmatch(r"v?\d+|g?[0-9a-f]{6,}", word) for word in words)
    return not is_build and words[0] in _CHANNELS


def _is_updated(resource: Resource, reference: Reference) -> bool:
    """Whether Argo CD Image Updater replaces the tag."""
    deployer = resource.unit.deployer
    watched = str(deployer.at(*_IMAGE_UPDATER).raw) if deployer else ""
    return reference.repository.removeprefix("library/") in watched


def _moving(resource: Resource, use: ImageUse, reference: Reference) -> Iterator[Outcome]:
    where, official = Field(resource, use.path), official_name(reference)
    is_local = not (resource.unit.deployer and reference.tag) or use.text == "controller:latest"
    if "/" not in use.text and official not in COMMON and is_local:
        yield from _local_name(resource, use)
        return
    tag = f"the tag {quoted(reference.tag)}" if reference.tag else "no tag means 'latest', which"
    policy = use.pull_policy or ("Always" if reference.target == "latest" else "IfNotPresent")
    rule, advice = "image/moving-tag", "name a release, or add a digest"
    if use.role == "catalog":
        effect = "the catalog offers other operator versions whenever it happens to be pulled again"
        advice += "; to follow the tag on purpose, turn on polling"
    elif policy == "Always":
        effect = "any restart may run another build, and a rollback restores nothing"
    else:
        rule = "image/stale-tag"
        effect = "with the pull policy IfNotPresent each node keeps the build that it pulled first"
    is_harmless = official in TOOLBOXES or resource.kind == "Pod"
    severity = INFO if is_harmless else WARNING
    yield Finding(where, f"{tag} moves: {effect}", help=advice, rule=rule, severity=severity)


def _local_name(resource: Resource, use: ImageUse) -> Iterator[Outcome]:
    """A name such as `frontend`, which Skaffold, Tilt or `kustomize edit` replaces."""
    if use.text == "controller:latest" and is_applied_as_written(resource):
        yield Finding(
            Field(resource, use.path),
            "'controller:latest' is the placeholder of Kubebuilder's scaffold; it cannot be pulled",
            help="set the real image with Kustomize's `images`",
            rule="image/placeholder",
            severity=WARNING,
        )
    else:
        yield NotChecked("with a bare name that a build tool may replace", use.text, "image")
