"""One object defined twice in what is applied together."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from kpreflight.findings import INFO, WARNING, Field, Finding, Label
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Cluster
from kpreflight.rules.registry import EVERY_OBJECT, cluster_rule

_NAME = ("metadata", "name")
_KIND_AND_NAME = attrgetter("gk", "name")
_SAMPLE_FOLDERS = (
    r"(?i)(^|[/\\_.-])(examples?|samples?|demos?|tests?|testdata|fixtures?|e2e|docs?)\b"
)


@cluster_rule("ref/duplicate", WARNING, EVERY_OBJECT)
def objects_are_defined_once(cluster: Cluster) -> Iterator[Finding]:
    for unit in cluster.units:
        if len(set(map(_KIND_AND_NAME, unit.resources))) == len(unit.resources):
            continue
        repeated = _repeated(unit.resources)
        is_stray = unit.kind == "plain" and unit.deployer is None
        for same in repeated:
            for earlier, later in pairwise(same):
                if earlier.data == later.data or _is_hook(earlier) or _is_hook(later):
                    continue
                is_choice = is_stray and _are_alternatives(earlier, later, repeated)
                is_only_pair = len(repeated) == 1 and len(same) == 2
                if not is_choice or is_only_pair:
                    yield Finding(
                        Field(later, _NAME),
                        f"{later!r} is defined twice; this one replaces the other",
                        related=[Label(Field(earlier, _NAME), "first defined here")],
                        help="rename or remove one of them",
                        severity=INFO if is_choice else WARNING,
                    )


def _repeated(resources: list[Resource]) -> list[list[Resource]]:
    """The definitions of each object that has several."""
    copies: dict[tuple[str, str, str | None], list[Resource]] = {}
    for each in resources:
        if each.name and not each.is_companion:
            copies.setdefault((each.gk, each.name, each.namespace), []).append(each)
    return [same for same in copies.values() if len(same) > 1]


def _is_hook(resource: Resource) -> bool:
    annotations = resource.at("metadata", "annotations").raw or ()
    return "helm.sh/hook" in annotations or "argocd.argoproj.io/hook" in annotations


def _are_alternatives(one: Resource, other: Resource, repeated: list[list[Resource]]) -> bool:
    """Loose files of which people apply one or the other, such as `web-v1` and `web-v2`."""
    if one.stream is other.stream:
        return False
    if len(repeated) > 1 or len(repeated[0]) > 2:
        return True
    folder = one.unit.root.removeprefix(one.settings.root)
    words = [set(re.split(r"[-_.]", os.path.basename(r.stream.path))[:-1]) for r in (one, other)]
    shared = words[0] & words[1]
    return bool(re.search(_SAMPLE_FOLDERS, folder)) or 2 * len(shared) >= max(map(len, words))
