"""What to say of the place under the pointer."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.engine.recognise import has_identity, is_for_a_tool
from kpreflight.engine.results import Diagnostic, Place
from kpreflight.images.facts import describe
from kpreflight.lsp.analyst import Analyst
from kpreflight.lsp.cursor import Cursor
from kpreflight.lsp.questions import Questions
from kpreflight.rules.pages import page, rule_ids
from kpreflight.source.texts import Text


def _escaped(text: object) -> str:
    """A CRD's or a registry's words stay words: no link, image or HTML comes of them."""
    return re.sub(r"[\\<\[\]*_&]", r"\\\g<0>", str(text))


def rules_at(text: Text, offset: int, findings: list[Diagnostic]) -> Iterator[str]:
    """The explanations of the rules that fire here, or that a suppression here names."""
    position = text.position(offset)
    ids = [finding.rule for finding in findings if _covers(finding.place, position)]
    words = re.finditer(r"[\w/-]+", text.line(position[0]))
    ids += [word[0] for word in words if word.start() < position[1] <= word.end()]
    for id in dict.fromkeys(ids):
        if id in rule_ids():
            why = page(id).section("Why it matters").partition("```")[0].strip()
            yield f"**{id}**: {page(id).summary}\n\n{why}\n\nMore: `kpreflight explain {id}`"


def _covers(place: Place, position: tuple[int, int]) -> bool:
    return (place.line, place.column) <= position <= (place.end_line, place.end_column)


async def field_at(cursor: Cursor, questions: Questions) -> str | None:
    resource, path = cursor.resource, cursor.path
    if not has_identity(resource.data) or is_for_a_tool(resource.data):
        return None
    if path == ("kind",) and not cursor.on_key:
        name, path = resource.kind, ()
    else:
        path = path[:-1] if isinstance(path[-1], int) else path
        name = str(path[-1])
    field = await questions.schema(resource, path)
    if not (field.description or field.type_label):
        return None if path else "No schema is known for this kind, so its fields are not checked."
    parts = [f"**{_escaped(name)}** {_escaped(field.type_label)}", _escaped(field.description)]
    if field.values and field.form != "boolean":
        parts.append(f"One of: {', '.join(map(_escaped, field.values))}")
    return "\n\n".join(filter(None, parts))


async def image_at(cursor: Cursor, questions: Questions) -> str | None:
    if "image" not in cursor.path[-2:] or not (reference := cursor.node.text):
        return None
    facts = await questions.ask(Analyst.image_facts, reference)
    return facts and "\n".join(f"- {name}: {_escaped(value)}" for name, value in describe(facts))
