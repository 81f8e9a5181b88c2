"""Whether an installed operator can reach this version."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator

from kpreflight.findings import WARNING, Field, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import CSV
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope
from kpreflight.rules.olm._csv import csv_rule
from kpreflight.rules.olm._versions import Release, invalid_range, release_in, release_of
from kpreflight.rules.registry import cross_rule
from kpreflight.wording import quoted


@csv_rule("olm/upgrade-path")
def own_edges(csv: Node) -> Iterator[Finding]:
    spec, name = csv["spec"], csv.at("metadata", "name")
    yield from invalid_range(csv.at("metadata", "annotations", "olm.skipRange"))
    version = release_of(spec["version"].text)
    for older in filter(None, (spec["replaces"], *spec["skips"])):
        if older.text == name.text:
            yield Finding(older, "a version cannot replace or skip itself")
        elif version and older.key == "replaces" and (release_in(older.text) or ()) > version:
            message = f"this replaces a later version, {quoted(older.text)}, so it is a downgrade"
            yield Finding(older, message, severity=WARNING)
    if version and release_in(name.text) not in (None, version):
        yield Finding(
            spec["version"],
            f"`version` is {quoted(spec['version'].text)}, but the name says otherwise",
            related=[Label(name, "the name")],
            help="OLM upgrades by name, and compares skip ranges with `version`",
            severity=WARNING,
        )


class _Shelf:
    """The bundles in the folders of one folder."""

    def __init__(self, csvs: list[Resource]) -> None:
        self.first_named = {csv.name: csv for csv in reversed(csvs)}
        self.by_release: dict[Release, list[str]] = defaultdict(list)
        for name in self.first_named:
            self.by_release[release_in(name) or ()].append(name)
        releases = [release for release in self.by_release if release]
        self.oldest = min(releases) if len(releases) > 1 else None


def _shelves(world: Index) -> dict[str, _Shelf]:
    folders = defaultdict(list)
    for csv in world.of_kind(CSV):
        if csv.unit.kind == "olm" and release_of(os.path.basename(csv.unit.root).removeprefix("v")):
            folders[os.path.dirname(csv.unit.root)].append(csv)
    return {folder: _Shelf(csvs) for folder, csvs in folders.items()}


@cross_rule("olm/upgrade-path", WARNING, CSV)
def neighbours(csv: Resource, scope: Scope) -> Iterator[Finding]:
    shelf = scope.world.derived(_shelves).get(os.path.dirname(scope.unit.root))
    if shelf is None or csv.name not in shelf.first_named:
        return
    first, replaces = shelf.first_named[csv.name], csv.at("spec", "replaces")
    if first.unit is not csv.unit:
        yield Finding(
            Field(csv, ("metadata", "name")),
            f"another bundle is also named {quoted(csv.name)}, and a catalog takes only one",
            related=[Label(Field(first, ("metadata", "name")), "the other")],
        )
    release = release_in(replaces.text)
    if replaces.text in shelf.first_named or release is None:
        return
    # Old versions get pruned, so only a gap among the others, or a misspelling, is evidence.
    alike = shelf.by_release.get(release)
    if alike or (shelf.oldest and shelf.oldest < release):
        yield Finding(
            replaces,
            f"no other bundle is named {quoted(replaces.text)}, so nothing upgrades to it",
            help=f"did you mean '{alike[0]}'?" if alike else "name the version before this one",
        )
