"""Characters that a word processor, a block scalar or a template left in an item."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.rules.args._line import FLAG, CommandLine
from kpreflight.rules.args._scripts import without_quoted_text
from kpreflight.wording import quoted

_DASH = "[\u2010-\u2015\u2212]"
_CURLY = "[\u2018\u2019\u201c\u201d]"
_INVISIBLE = "[\u00a0\u200b\u202f\u2060\ufeff]"

# By a piece of text that it must hold: the pattern, what was printed, and what to do.
_Residue = tuple[str, str, str]
_UNSET = ("a value that was not set", "set it, or add a default")
_RESIDUES: dict[str, _Residue] = {
    "<n": (r"<no value>|(?:^|[=:/])<nil>", *_UNSET),
    "%!": (r"%!\w\(", "a value that is unset or of another type", "set it, or put it in quotes"),
    "map[": (r"^(?:[^=]*=)?map\[[^\s:]+:.*\]$", "a mapping", "print it with toJson or toYaml"),
    "e+": (
        r"(?:^|=)[1-9](?:\.\d+)?e\+(?:0[6-9]|1\d)$",
        "a large whole number",
        "put the number in quotes where it is set, or pipe it through int64",
    ),
}
_ADDS_DASHES = "the template wants a mapping of names, without dashes, to values"
_IN_ARGUMENTS: dict[str, _Residue] = {
    "[-": (rf"^\[{FLAG}(?:[= ].*)?\]$", "a list", "print it with toYaml"),
    "=-": (r"^--?\d+=--?[A-Za-z]", "a list that it took for a mapping", _ADDS_DASHES),
    "---": (r"^-{3,4}[a-z][\w.-]*(?:=|$)", "a flag that had its dashes already", _ADDS_DASHES),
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
    for index, word in line.unusual:
        bare = word.strip()
        if re.fullmatch(rf"{FLAG}= +[\w/$][^\s]*", bare):
            bare = bare.replace(" ", "")
        if bare == word or not re.fullmatch(rf"{FLAG}(=\S+)?", bare):
            continue
        # A prefix or a separator may end in a space, and JSON in a line break.
        if re.fullmatch(rf"(?s){FLAG}=(?:(?!(?:\d+|true|false) )\S+ +|[{{\[].*)", word):
            continue
        stray = "a line break" if "\n" in word else "a space"
        yield line.finding(
            "args/stray-whitespace",
            index,
            f"{line.quoted(index)} has {stray} at an edge, which is part of the argument",
            "remove it; end a block scalar's header with '-', as in '>-'",
            Fix.safe("remove the whitespace", Edit.set(line.items[index], bare)),
        )


def template_residue(line: CommandLine) -> Iterator[Finding]:
    for index, word in enumerate(line.words):
        if index != line.script and (residue := _residue(word, _IN_ARGUMENTS | _RESIDUES)):
            message = f"{line.quoted(index)} holds what a template prints for {residue[0]}"
            yield line.finding("args/template-residue", index, message, residue[1])


def environment_faults(variable: Node) -> Iterator[Finding]:
    """The value may be a credential, so no message shows it."""
    value, subject = variable["value"], f"the value of {quoted(variable['name'].raw)}"
    if residue := _residue(value.raw, _RESIDUES):
        message = f"{subject} holds what a template prints for {residue[0]}"
        yield Finding(value, message, help=residue[1])
    elif re.search("PASS|SECRET|TOKEN", str(variable["name"].raw)) and re.search(
        r"(?<!\$)\$\$(?![$({])", value.raw
    ):
        message = f"Kubernetes turns '$$' into '$' in {subject}"
        yield Finding(value, message, help="read it from a Secret", rule="args/double-dollar")
    elif match := re.fullmatch(r"""(["'])(true|false|\d+)\1""", value.raw):
        yield Finding(
            value,
            f"{subject} has a second pair of quotes, which the program gets as part of it",
            fix=Fix.unsafe("remove the inner quotes", Edit.set(value, match[2])),
            rule="args/literal-quotes",
        )


def _residue(text: str, kinds: dict[str, _Residue]) -> tuple[str, str] | None:
    """What Go's templates print for a value that they cannot print well, and what to do."""
    for sign, (pattern, what, advice) in kinds.items():
        if sign in text and "\n" not in text and re.search(pattern, text):
            return what, advice
    return None
