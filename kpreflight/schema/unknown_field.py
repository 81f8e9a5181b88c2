"""Finds what an unknown field was meant to be."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.source.paths import FieldPath, spell
from kpreflight.wording import closest

# A mapping's fields, each with the fields that it has in turn. Empty for a list.
Layout = Mapping[str, Collection[str]]
_MOST_LEVELS_UP = 3


def unknown_field(
    node: Node, owner: str, layouts: Sequence[Layout]
) -> tuple[Finding, FieldPath | None]:
    """The finding, and the path that the author probably meant, which rules must not miss.

    `layouts` has one entry for each ancestor of `node`, its parent last.
    """
    name = str(node.key)
    advice, fix, meant = _guess(node, name, layouts)
    message = f"{owner} has no field `{name}`"
    finding = Finding(
        node,
        message,
        help=advice,
        fix=fix,
        on_key=True,
        rule="schema/unknown-field",
        severity=ERROR,
    )
    return finding, meant.path if meant is not None and meant.raw is None else None


def _guess(
    node: Node, name: str, layouts: Sequence[Layout]
) -> tuple[str | None, Fix | None, Node | None]:
    """The help, the fix and the field that was meant."""
    parent, here = node.parent, layouts[-1]
    if spelling := closest(name, here, cutoff=0.9):
        return _respelt(node, spelling)
    # The mappings above the parent. A list between two is a step of the path, but no level.
    above = [(up, layout) for up, layout in enumerate(reversed(layouts), 1) if layout][1:]
    for levels, (up, layout) in enumerate(above[:_MOST_LEVELS_UP], 1):
        if name in layout:
            home = node.up(up)
            distance = "one level" if levels == 1 else f"{levels} levels"
            place = f"in `{spell(home.path)}`" if home.path else "at the top"
            return _moved(node, home, f"this belongs {distance} up, {place}")
    homes = [field for field, fields in here.items() if name in fields and field != "status"]
    if homes:
        advice = "this belongs one level down, in " + " or ".join(f"`{h}`" for h in homes[:3])
        return _moved(node, parent[homes[0]], advice) if len(homes) == 1 else (advice, None, None)
    if spelling := closest(name, here):
        return _respelt(node, spelling)
    return None, None, None


def _respelt(node: Node, spelling: str) -> tuple[str, Fix | None, Node]:
    meant = node.parent[spelling]
    # Only the case differs, so nothing else can have been meant.
    make = Fix.safe if spelling.lower() == str(node.key).lower() else Fix.unsafe
    fix = None if meant else make(f"rename to `{spelling}`", Edit.rename(node, spelling))
    return f"did you mean `{spelling}`?", fix, meant


def _moved(node: Node, home: Node, advice: str) -> tuple[str, Fix | None, Node]:
    meant = home[str(node.key)]
    title = f"move it into `{spell(home.path)}`" if home.path else "move it to the top"
    return advice, Fix.unsafe(title, Edit.move(node, home)) if home and not meant else None, meant
