"""Characters that a word processor, a block scalar or a template left in an item."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.rules.args._line import FLAG, CommandLine
from kpreflight.rules.args._shell import without_quoted_text

_DASH = "[\u2010-\u2015\u2212]"
_CURLY = "[\u2018\u2019\u201c\u201d]"
_INVISIBLE = "[\u00a0\u200b\u202f\u2060\ufeff]"
_RESIDUES = {
    r"<no value>|(?:^|[=:/])<nil>|%!\w\(": ("a value that was not set", "set it, or add a default"),
    r"(?:^|=)map\[\S+:.*\]$": ("a mapping in Go's notation", "print it with toJson or toYaml"),
    r"(?:^|=)[1-9](?:\.\d+)?e\+(?:0[6-9]|1\d)$": (
        "a whole number with an exponent",
        "put the number in quotes where it is set, or pipe it through int64",
    ),
}


def typographic(line: CommandLine) -> Iterator[Finding]:
    for index, word in enumerate(line.words):
        if word.isascii():
            continue
        if index == line.script:
            code = without_quoted_text(word)
            match = re.search(rf"(?<=\s)-?{_DASH}-?(?=[A-Za-z])|(?<==){_CURLY}", code)
            fix = None
        else:
            dash = rf"^-?{_DASH}+-?(?=[A-Za-z])"
            quotes = rf"^(?:{FLAG}=)?{_CURLY}(?=.*{_CURLY}$)"
            hidden = rf"^(?:{FLAG})?(?:{_INVISIBLE}|(?<=\w){_DASH})|{_INVISIBLE}$"
            match = re.search(f"{dash}|{quotes}|{hidden}", word)
            fix = Fix.unsafe("retype it in ASCII", Edit.set(line.items[index], _retyped(word)))
        if match:
            from unicodedata import name

            stray = next(character for character in match[0] if not character.isascii())
            message = (
                f"{line.quoted(index)} holds U+{ord(stray):04X} {name(stray, '').lower()}, "
                "which no program reads as the ASCII character that it resembles"
            )
            yield line.finding("args/typographic", index, message, "type it again", fix)


def _retyped(word: str) -> str:
    word = re.sub(f"{_CURLY}|{_INVISIBLE}", lambda m: " " * (m[0] == "\u00a0"), word).strip()
    # Word processors turn `--` into one long dash.
    word = re.sub(rf"^-?{_DASH}+-?(?=[A-Za-z][\w-])", "--", word)
    return re.sub(_DASH, "-", word)


def stray_whitespace(line: CommandLine) -> Iterator[Finding]:
    for index, word in line.plain():
        bare = word.strip()
        if bare == word or not re.fullmatch(rf"{FLAG}(=\S+)?", bare):
            continue
        if "=" in bare and word[0] == "-" and (word[-1] == " " or re.search(r"=[{\[]", bare)):
            continue  # A prefix or a separator may end in a space, and JSON in a line break.
        stray = "a line break" if "\n" in word else "a space"
        yield line.finding(
            "args/stray-whitespace",
            index,
            f"{line.quoted(index)} has {stray} at its edge, which is part of the argument",
            "remove it; end a block scalar's header with '-', as in '>-'",
            Fix.safe("remove the whitespace", Edit.set(line.items[index], bare)),
        )


def template_residue(line: CommandLine) -> Iterator[Finding]:
    for index, word in enumerate(line.words):
        if re.fullmatch(rf"\[{FLAG}(=\S*)?( \S+)*\]", word):
            message = f"{line.quoted(index)} is a list in Go's notation, passed as one argument"
            yield line.finding("args/template-residue", index, message, "print it with toYaml")
        elif index != line.script and re.search(r"e\+|<n|%!|map\[", word):
            yield from residue(line.items[index], line.quoted(index))


def residue(node: Node, subject: str) -> Iterator[Finding]:
    """What Go's templates print for a value that they cannot print well."""
    for pattern, (what, advice) in _RESIDUES.items():
        if "\n" not in node.raw and re.search(pattern, node.raw):
            message = f"{subject} holds what a template prints for {what}"
            yield Finding(node, message, help=advice, rule="args/template-residue")
            return
