"""Answers the requests about a place in a text."""

from __future__ import annotations

from lsprotocol import types

from kpreflight.engine.results import Diagnostic
from kpreflight.lsp import actions, hover
from kpreflight.lsp.analyst import Analyst
from kpreflight.lsp.buffer import Buffer
from kpreflight.lsp.completion import Completer, Suggestion
from kpreflight.lsp.connection import Connection
from kpreflight.lsp.cursor import typed_at, written_at
from kpreflight.lsp.navigation import Spot
from kpreflight.lsp.outline import outline
from kpreflight.lsp.questions import Questions


def register(server: Connection) -> None:
    kinds = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL])
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_COMPLETION)(_completion)
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(_definition)
    server.feature(types.TEXT_DOCUMENT_REFERENCES)(_references)
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(_symbols)


async def _code_actions(ls: Connection, params: types.CodeActionParams) -> list[types.CodeAction]:
    buffer, only = ls.buffer(params.text_document), params.context.only
    text, first, last = buffer.text, params.range.start.line + 1, params.range.end.line + 1

    def is_asked(kind: str) -> bool:
        return not only or any(f"{kind}.".startswith(f"{_kind_name(each)}.") for each in only)

    def chosen() -> list[Diagnostic]:
        findings = buffer.findings(with_fixes=True) if is_asked(actions.QUICK_FIX.value) else []
        return [d for d in findings if d.place.line <= last and d.place.end_line >= first]

    if not buffer.is_analysed and any(finding.fix is None for finding in chosen()):
        await ls.session.settled()  # A finding that was carried over has lost its fix.
    # Editors ask at each move of the cursor, and fixing all takes an analysis for each round.
    is_on_safe_fix = any(finding.fix and finding.fix.is_safe for finding in chosen())
    fixed = None
    if is_asked(actions.FIX_ALL) and (only or is_on_safe_fix):
        questions = Questions(ls.session, buffer)
        fixed = await questions.ask(Analyst.fixed, buffer.path, ls.session.unsaved)
    if buffer.text is not text:
        return []
    positions = ls.positions()
    found = [action for finding in chosen() for action in actions.quick_fixes(finding, positions)]
    return found if fixed is None else [*found, actions.fix_all(text, fixed, positions)]


def _kind_name(kind: types.CodeActionKind | str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind


async def _hover(ls: Connection, params: types.HoverParams) -> types.Hover | None:
    buffer, positions = ls.buffer(params.text_document), ls.positions()
    text, questions = buffer.text, Questions(ls.session, buffer)
    offset = positions.offset(text, params.position)
    parts: list[str | None] = [*hover.rules_at(text, offset, buffer.findings())]
    if cursor := written_at(text, offset):
        parts += [await hover.image_at(cursor, questions), await hover.field_at(cursor, questions)]
    if not any(parts) or buffer.text is not text:
        return None
    word = positions.between(text, cursor.start, cursor.end) if cursor else None
    return types.Hover(_markdown("\n\n---\n\n".join(filter(None, parts))), word)


async def _completion(ls: Connection, params: types.CompletionParams) -> types.CompletionList:
    buffer, positions = ls.buffer(params.text_document), ls.positions()
    text = buffer.text
    cursor = typed_at(text, positions.offset(text, params.position))
    if cursor is None:
        return types.CompletionList(False, [])
    # Typing goes on meanwhile; clients adjust the answer to what has been added to the word.
    suggestions = await Completer(text, cursor, Questions(ls.session, buffer)).suggestions()
    word = positions.between(text, cursor.start, cursor.end)
    return types.CompletionList(False, [_item(*each, word) for each in enumerate(suggestions)])


def _item(rank: int, suggestion: Suggestion, word: types.Range) -> types.CompletionItem:
    label, text, kind, detail, documentation, line_above = suggestion
    line_start = types.Position(word.start.line, 0)
    above = types.TextEdit(types.Range(line_start, line_start), line_above)
    return types.CompletionItem(
        label,
        kind=kind,
        detail=detail or None,
        documentation=documentation or None,
        sort_text=f"{rank:05}",
        insert_text_mode=types.InsertTextMode.AsIs,
        text_edit=types.TextEdit(word, text),
        additional_text_edits=[above] if line_above else None,
    )


def _markdown(value: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, value)


async def _definition(ls: Connection, params: types.DefinitionParams) -> list[types.Location]:
    buffer = ls.buffer(params.text_document)
    spot = await _settled_spot(ls, buffer, params.position)
    places = await Questions(ls.session, buffer).ask(Analyst.definitions, spot) if spot else None
    return [*map(ls.positions().location, places or ())]


async def _references(ls: Connection, params: types.ReferenceParams) -> list[types.Location]:
    buffer, with_definitions = ls.buffer(params.text_document), params.context.include_declaration
    spot = await _settled_spot(ls, buffer, params.position)
    ask = Questions(ls.session, buffer).ask
    places = await ask(Analyst.references, spot, with_definitions) if spot else None
    return [*map(ls.positions().location, places or ())]


async def _settled_spot(ls: Connection, buffer: Buffer, position: types.Position) -> Spot | None:
    text = buffer.text
    await ls.session.settled()
    offset = ls.positions().offset(text, position)
    cursor = written_at(text, offset) if buffer.text is text else None
    return Spot(buffer.path, offset, cursor.resource.kind, cursor.path) if cursor else None


def _symbols(
    ls: Connection, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    buffer = ls.buffer(params.text_document)
    symbols = list(outline(buffer.text, ls.positions()))
    if ls.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
        return symbols
    return [
        types.SymbolInformation(types.Location(buffer.uri, each.range), each.name, each.kind)
        for each in symbols
    ]
