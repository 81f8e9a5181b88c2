"""Variables in the values that containers import from a ConfigMap."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import WARNING, Field, Finding, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.reference_sites import CONFIG_MAP
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource, summary
from kpreflight.kube.world import Scope, may_share_namespace
from kpreflight.rules.registry import cross_rule, prepare


@summary
def _mentions(config_map: Resource) -> tuple[tuple[str, str], ...]:
    """Each key whose value is one word with a `$(NAME)` in it, and that name."""
    return tuple(
        (key, match[1])
        for key, value in (config_map.root["data"].raw or {}).items()
        if "$(" in value and (match := re.fullmatch(r"[^\s$]*\$\(([A-Z]\w+)\)\S*", value))
    )


prepare("args", CONFIG_MAP, _mentions)


def _importers(scope: Scope) -> dict[str, list[Node]]:
    """By the name of a ConfigMap, the entries of `env` and `envFrom` that refer to it."""
    found: dict[str, list[Node]] = {}
    for workload in scope.of_kind(*POD_HOLDERS):
        for reference in references(workload):
            if reference.gk == CONFIG_MAP and "volumes" not in reference.path:
                found.setdefault(reference.name, []).append(workload.at(*reference.path[:-1]))
    return found


@cross_rule("args/variable-not-expanded", WARNING, CONFIG_MAP)
def imported_values(config_map: Resource, scope: Scope) -> Iterator[Finding]:
    for key, name in _mentions(config_map):
        for source in scope.derived(_importers).get(config_map.name, ()):
            is_whole = source.key == "configMapRef"
            defined = [entry.get("name") for entry in source.up(3 if is_whole else 4)["env"]]
            is_read = key not in defined if is_whole else source.get("key") == key
            is_meant = name in defined or (is_whole and name in config_map.root["data"])
            is_near = may_share_namespace(source.resource.namespace, config_map.namespace)
            if is_read and is_meant and is_near:
                yield Finding(
                    Field(config_map, ("data", key)),
                    f"nothing expands variables in a ConfigMap, so $({name}) stays as written",
                    related=[Label(source["name"], "imported here")],
                    help=f"move {key} to the container's `env`, below {name}",
                )
                break
