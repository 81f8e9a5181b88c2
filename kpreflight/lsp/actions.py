"""Code actions: a finding's fix, a comment that suppresses it, and all safe fixes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lsprotocol import types

from kpreflight.engine.results import Diagnostic, TextFix
from kpreflight.engine.running import INTERNAL_ERROR
from kpreflight.lsp.diagnostics import to_protocol
from kpreflight.lsp.drafts import readable
from kpreflight.lsp.positions import Positions
from kpreflight.lsp.session import COULD_NOT_RUN
from kpreflight.source.documents import Document
from kpreflight.source.texts import Text

FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.kpreflight"
QUICK_FIX = types.CodeActionKind.QuickFix
_MOST_LINES_UP = 20


def quick_fixes(finding: Diagnostic, positions: Positions) -> Iterator[types.CodeAction]:
    solves = [to_protocol(finding, positions)]
    if fix := finding.fix:
        title = fix.title[:1].upper() + fix.title[1:]
        edit = _workspace_edit(fix, positions)
        yield types.CodeAction(title, QUICK_FIX, solves, is_preferred=fix.is_safe, edit=edit)
    file = finding.place.file
    if comment := _suppression(finding, positions.text(file)):
        edit = types.WorkspaceEdit({positions.uri(file): [comment]})
        yield types.CodeAction(f"Suppress {finding.rule} here", QUICK_FIX, solves, edit=edit)


def _workspace_edit(fix: TextFix, positions: Positions) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = defaultdict(list)
    for edit in fix.edits:
        where = positions.location(edit.place)
        changes[where.uri].append(types.TextEdit(where.range, edit.text))
    return types.WorkspaceEdit(dict(changes))


def _suppression(finding: Diagnostic, text: Text) -> types.TextEdit | None:
    """A comment above the finding. Inside a multi-line string it goes above the string's key."""
    is_json = text.path.endswith(".json") or text.content.lstrip().startswith('{"')
    if is_json or finding.rule in (COULD_NOT_RUN, INTERNAL_ERROR):
        return None
    newline = "\r\n" if "\r\n" in text.content else "\n"
    for line in range(finding.place.line, 0, -1)[:_MOST_LINES_UP]:
        written = text.line(line)
        indent = written[: len(written) - len(written.lstrip(" "))]
        comment = f"{indent}# kpreflight: ignore[{finding.rule}]{newline}"
        if _is_harmless(text, text.line_range(line)[0], comment):
            start = types.Position(line - 1, 0)
            return types.TextEdit(types.Range(start, start), comment)
    return None


def _is_harmless(text: Text, offset: int, comment: str) -> bool:
    document = next((each for each in text.documents if each.start <= offset < each.end), None)
    if document is None:
        return True
    at = offset - document.start
    edited = Document(document.text[:at] + comment + document.text[at:])
    return bool(readable(edited, at).read() == readable(document).read())


def fix_all(text: Text, fixed: str, positions: Positions) -> types.CodeAction:
    """Editors narrow a replaced text down to what differs, so the cursor stays put."""
    edit = types.TextEdit(positions.between(text, 0, len(text.content)), fixed)
    changes = types.WorkspaceEdit({positions.uri(text.path): [edit]})
    return types.CodeAction("Apply all safe kpreflight fixes", FIX_ALL, edit=changes)
