"""Gathers a file-based catalog's entries into packages. Many catalogs may lie side by side."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import NamedTuple

from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Index, Scope
from kpreflight.rules.olm import BUNDLE, CHANNEL, PACKAGE
from kpreflight.source.walk import ancestors


class Package(NamedTuple):
    definition: Resource
    members: dict[str, list[Resource]]  # Its channels and its bundles, by kind.


def packages_named(name: str, scope: Scope) -> list[Package]:
    packages = scope.world.derived(_packages)
    return [packages[definition] for definition in scope.world.named(PACKAGE, name)]


def package_of(definition: Resource, scope: Scope) -> Package:
    return scope.world.derived(_packages)[definition]


def _packages(world: Index) -> dict[Resource, Package]:
    """An entry belongs to the package in its own file, else in the nearest folder above it."""
    packages = {each: Package(each, {CHANNEL: [], BUNDLE: []}) for each in world.of_kind(PACKAGE)}
    by_place = defaultdict(list)
    for definition, package in packages.items():
        for place in (definition.stream.path, os.path.dirname(definition.stream.path)):
            by_place[definition.name, place].append(package)
    for member in world.of_kind(CHANNEL, BUNDLE):
        name = str(member.data.get("package"))
        owners = (by_place.get((name, place)) for place in ancestors(member.stream.path))
        for package in next(filter(None, owners), ()):
            package.members[member.gk].append(member)
    return packages
