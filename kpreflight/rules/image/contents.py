"""What the registry says about an image: whether it exists, and what it holds."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix
from kpreflight.images.reference import parse_reference, reference_or_none
from kpreflight.images.uses import IMAGE_USERS, ImageUse, image_uses
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV, POD_HOLDERS, pod_of
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import listed, quoted

if TYPE_CHECKING:
    from kpreflight.images.facts import ImageFacts


@cross_rule("image/not-found", ERROR, IMAGE_USERS)
def not_found(resource: Resource, scope: Scope) -> Iterator[Finding]:
    for use in image_uses(resource) if scope.world.images else ():
        facts = scope.world.images.get(use.text)
        if facts and facts.missing and use.pull_policy != "Never":
            yield _missing(Field(resource, use.path), use.text, facts)


def _missing(where: Field, text: str, facts: ImageFacts) -> Finding:
    reference = parse_reference(text)
    if facts.missing == "repository":
        message = f"there is no repository {quoted(reference.name)}, according to {facts.source}"
        advice = "check the name; if the repository is private, log in, as some registries hide it"
        return Finding(where, message, help=advice, severity=WARNING)
    kind = "digest" if reference.digest else "tag"
    message = f"{quoted(reference.name)} has no {kind} {quoted(reference.target)}"
    advice, fix = "push the image, or name one that exists", None
    if facts.similar_tags:
        advice = f"the nearest tags that exist: {listed(map(quoted, facts.similar_tags))}"
        nearest = facts.similar_tags[0]
        if reference.tag and nearest.removeprefix("v") == reference.tag.removeprefix("v"):
            mended = text.removesuffix(reference.tag) + nearest
            fix = Fix.unsafe(f"use the tag {quoted(nearest)}", Edit("set", where.path, mended))
    return Finding(where, f"{message}, according to {facts.source}", help=advice, fix=fix)


@cross_rule("image/not-runnable", ERROR, IMAGE_USERS)
def not_runnable(resource: Resource, scope: Scope) -> Iterator[Finding]:
    is_olm = resource.gk == CSV or resource.gk not in POD_HOLDERS
    for use in image_uses(resource) if is_olm or scope.world.images else ():
        facts = scope.world.images.get(use.text)
        if facts and facts.non_program and _is_run(resource, use, facts):
            verdict, severity = f"is {facts.non_program}, according to {facts.source}", ERROR
        elif facts and facts.is_catalog and resource.gk == CSV and use.role == "container":
            verdict, severity = f"is an OLM catalog, according to {facts.source}", WARNING
        elif facts and use.role == "catalog" and _is_another_program(facts):
            verdict, severity = f"has no catalog's label, according to {facts.source}", WARNING
        elif not facts and is_olm and use.role != "volume" and _is_named_like_a_bundle(use.text):
            verdict, severity = "is named like an OLM bundle", WARNING
        else:
            continue
        is_catalog = use.role == "catalog"
        lack = "serves no catalog" if is_catalog else "holds no program to run"
        advice = "name the image of the program itself; setting `runAsUser` only changes the error"
        yield Finding(
            Field(resource, use.path),
            f"{quoted(use.text)} {verdict}: it {lack}",
            help="name the catalog (index) image that lists it" if is_catalog else advice,
            severity=severity,
        )


def _is_another_program(facts: ImageFacts) -> bool:
    """Catalogs from before the labels run `registry-server` or `opm`, or a script that does."""
    argv = " ".join((*(facts.entrypoint or ()), *(facts.command or ())))
    return bool(argv) and not facts.is_catalog and not re.search(r"opm|regist|catalog|sh\b", argv)


def _is_named_like_a_bundle(text: str) -> bool:
    reference = reference_or_none(text)
    if reference is None or reference.repository.endswith(("ca-bundle", "trust-bundle")):
        return False
    return reference.repository.endswith(("-bundle", "/bundle"))


def _is_run(resource: Resource, use: ImageUse, facts: ImageFacts) -> bool:
    """A bundle that was built on a full base image may be given a command, too."""
    if use.role != "container":
        return use.role == "catalog"
    has_own_program = facts.entrypoint or facts.command
    return bool(facts.artifact) or not (has_own_program or _runs_from_volume(use.holder(resource)))


def _runs_from_volume(container: Node) -> bool:
    """As OLM's own job does, to unpack a bundle."""
    program = container.at("command", 0).text or ""
    folders = (str(mount.get("mountPath")).rstrip("/") for mount in container["volumeMounts"])
    return any(program.startswith(f"{folder}/") for folder in folders)


@cross_rule("image/no-platform", ERROR, POD_HOLDERS)
def no_platform(resource: Resource, scope: Scope) -> Iterator[Finding]:
    for use in image_uses(resource) if scope.world.images else ():
        facts = scope.world.images.get(use.text)
        if facts and facts.platforms and use.role == "container" and not facts.non_program:
            from kpreflight.rules.image._platforms import platform_faults

            container = use.holder(resource)
            yield from platform_faults(container["image"], pod_of(container), facts, scope.world)
