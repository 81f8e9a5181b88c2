"""The rule `input/unused-suppression`. It runs after all others, on what they found."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from kpreflight.engine.locating import locate
from kpreflight.engine.suppression import ANNOTATION, annotated_names
from kpreflight.engine.suppression_comments import comments_in
from kpreflight.errors import UsageError
from kpreflight.findings import WARNING, Field, Finding
from kpreflight.kube.world import World
from kpreflight.rules.pages import require_known, rule_ids
from kpreflight.rules.selection import UNUSED_SUPPRESSION, Selection, names_of
from kpreflight.source.paths import FieldPath
from kpreflight.source.texts import Excerpt, Texts
from kpreflight.wording import quoted


def unused_suppressions(
    used: Iterable[tuple[Excerpt | Field, str]], world: World, texts: Texts, files: Iterable[str]
) -> Iterator[Finding]:
    # By place, so that an annotation in a base is in use if any one overlay needs it.
    in_use = {(locate(where, texts).excerpt, name) for where, name in used}
    selection = Selection(world.settings)
    had_a_chance = _fully_run(selection)
    for where, names in _suppressions(world, texts, files):
        if not names:
            yield _finding(where, "this suppression names no rule", "write `ignore[family/rule]`")
        for name in names:
            try:
                require_known(name)
            except UsageError as error:
                yield _finding(where, str(error), None)
                continue
            has_run = name in had_a_chance or (name.startswith("custom/") and name in selection)
            if has_run and (locate(where, texts).excerpt, name) not in in_use:
                yield _finding(where, f"nothing here breaks {quoted(name)}", "remove it")


def _fully_run(selection: Selection) -> set[str]:
    """The rules that ran, and the families and groups of which all that run by default did."""
    ran = {name for id in rule_ids() if id in selection for name in names_of(id)}
    skipped = (id for id in rule_ids() if id not in selection and "default" in names_of(id))
    return ran - {name for id in skipped for name in names_of(id)} - {UNUSED_SUPPRESSION}


def _finding(where: Excerpt | Field, message: str, help: str | None) -> Finding:
    return Finding(where, message, help=help, rule=UNUSED_SUPPRESSION, severity=WARNING)


def _suppressions(
    world: World, texts: Texts, files: Iterable[str]
) -> Iterator[tuple[Excerpt | Field, Iterable[str]]]:
    for file in files:
        yield from ((comment.excerpt, comment.names) for comment in comments_in(texts[file]))
    for resources in world.by_kind.values():
        for resource in resources:
            for path, value in _annotations_in(resource.data, ()):
                yield Field(resource, path), annotated_names(value)


def _annotations_in(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
    for key, item in value.items() if type(value) is dict else enumerate(value):
        if path[-2:] == ("metadata", "annotations") and str(key).partition(".")[0] == ANNOTATION:
            yield (*path, key), item
        elif type(item) in (dict, list):
            yield from _annotations_in(item, (*path, key))
