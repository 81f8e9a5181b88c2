"""A custom resource's reference to an object that its controller reads."""

from __future__ import annotations

from typing import NamedTuple

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label, Severity
from kpreflight.kube.absence import Absence
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import LOOSE
from kpreflight.kube.world import Scope
from kpreflight.wording import quoted


class Link(NamedTuple):
    node: Node
    gk: str
    name: str
    namespace: str | None

    def target(self, scope: Scope) -> Resource | None:
        """None when it is not in sight, or when it may be any of several that differ."""
        found = scope.find(self.gk, self.name, self.namespace)
        found = [each for each in found if each.stream is self.node.resource.stream] or found
        specs = [each.data.get("spec") for each in found]
        return found[0] if found and all(spec == specs[0] for spec in specs) else None

    def missing(self, absence: Absence, effect: str) -> Finding:
        place = f" in namespace {quoted(self.namespace)}" if self.namespace else ""
        meant, name = absence.meant, absence.name
        can_mend = name and self.node.text == self.name
        return Finding(
            self.node,
            f"no {self.gk.partition('/')[2]} {quoted(self.name)} is defined{place}{absence.clue}",
            related=[Label(Field(meant, absence.path), "closest match")] if meant else (),
            help=f"{effect}; if it is created elsewhere, list it under `external`"
            " in the configuration",
            fix=Fix.unsafe(f"use '{name}'", Edit.set(self.node, name)) if can_mend else None,
            severity=ERROR if absence.is_certain else WARNING,
        )


def link(node: Node, gk: str, namespace: Node | None = None) -> list[Link]:
    """The link, if the field holds a name. The namespace is the referrer's unless one is set."""
    if not node.known or not node.text or (namespace is not None and not namespace.known):
        return []
    given = namespace.text if namespace is not None else None
    return [Link(node, gk, node.text, given or node.resource.namespace)]


def certainty(one: Resource, other: Resource) -> Severity:
    """How grave a conflict is. Another loose folder may hold another version of an object."""
    is_apart = one.unit is not other.unit and one.unit.cluster == other.unit.cluster == LOOSE
    return WARNING if is_apart else ERROR
