"""Items that were written as if a shell would split them and strip their quotes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.rules.args._line import FLAG, CommandLine, carries_code

# Their parsers take `--flag value` as one item, or they print what they are given.
_TOLERANT = r"envoy.*|memcached|echo|printf"
_IN_QUOTES = r"""(?:"([^"]*)"|'([^']*)')"""
# The quotes belong to the value: JSON, SQL or a header's own syntax.
_QUOTES_MEANT = r"(?i).*(json|expr|expression|query|filter|format|template|regexp?|etag)\b.*"


def shell_words(text: str) -> list[str]:
    """The items that a shell would make of the text, if that is all that it would do."""
    try:
        words = shlex.split(text)
    except ValueError:
        return []
    is_simple = not re.search(r"""[|&;<>`\\{]|\$(?!\(\w+\))""", text)
    return words if is_simple else []


def split_fix(line: CommandLine, index: int, words: list[str]) -> Fix | None:
    if len(words) < 2:
        return None
    return Fix.safe("give each word an item of its own", Edit.split(line.items[index], words))


def flag_with_value(line: CommandLine) -> Iterator[Finding]:
    if re.fullmatch(_TOLERANT, line.tool):
        return
    for index, word in line.plain():
        match = re.fullmatch(rf"(?s)({FLAG})\s+(\S.*)", word)
        if not match or _survives_a_space(line, *match.groups()):
            continue
        flag, words = match[1], shell_words(word)
        fix = split_fix(line, index, words)
        if len(words) == 2 and len(flag) > 2 and _wants_equals(line, words[1]):
            edit = Edit.set(line.items[index], "=".join(words))
            fix = Fix.safe("join flag and value with '='", edit)
        effect = "a value that starts with a space" if len(flag) == 2 else "one unknown flag"
        message = f"{line.quoted(index)} is one argument, so the program sees {effect}"
        advice = "make the value an item of its own" + f", or write {flag}=VALUE" * (len(flag) > 2)
        yield line.finding("args/flag-with-value", index, message, advice, fix)


def _survives_a_space(line: CommandLine, flag: str, value: str) -> bool:
    """C programs skip a space before a number, and interpreters one before code."""
    is_tolerated = flag == "-e" or re.fullmatch(r"\d+[kKmMgG]?|.*;", value)
    return len(flag) == 2 and bool(is_tolerated) and line.shell is None


def _wants_equals(line: CommandLine, value: str) -> bool:
    """Go's boolean flags take a value only after `=`; elsewhere the neighbours decide."""
    has_example = any(re.match(f"{FLAG}=", word) for word in line.words)
    return value in ("true", "false") or (has_example and not value.startswith("-"))


def merged_items(line: CommandLine) -> Iterator[Finding]:
    """`--a=1 --b=2`: a folded scalar, a lost or indented `-`, or a list printed by a template."""
    for index, word in line.plain():
        match = re.match(
            rf"({FLAG})=([^\s\"']*|{_IN_QUOTES})\s+(?:-\s+)?(--[A-Za-z]|{FLAG}=)", word
        )
        if match:
            is_merged = not carries_code(match[1]) and not match[2].startswith("-")
        else:
            # A subcommand and its flags. With no `command`, it may be a script for the entrypoint.
            is_first = index == 1 and line.has_program and line.shell is None
            is_merged = is_first and bool(re.match(r"[\w./-]+(\s+[\w./]+)?\s+(- )?--[a-z]", word))
        if is_merged and not re.fullmatch(_TOLERANT, line.tool):
            words = [each for each in shell_words(word) if each != "-"]
            yield line.finding(
                "args/merged-items",
                index,
                f"{line.quoted(index)} is one argument, so the later flags in it are lost",
                "give each flag a list item of its own; in a template, print the list with toYaml",
                split_fix(line, index, words),
            )


def literal_quotes(line: CommandLine) -> Iterator[Finding]:
    for index, word in line.plain():
        match = re.fullmatch(rf"({FLAG}=)?{_IN_QUOTES}", word)
        if not match or line.tool in ("echo", "printf"):
            continue
        flag, value = match[1] or "", match[2] or match[3] or ""
        previous = line.words[index - 1] if index else ""
        belongs_to = flag or (previous if re.fullmatch(FLAG, previous) else "")
        if (belongs_to or value.startswith("-")) and not re.fullmatch(_QUOTES_MEANT, belongs_to):
            # Go's list flags are CSV, where quotes keep a comma inside one element.
            make = Fix.unsafe if "," in value else Fix.safe
            yield line.finding(
                "args/literal-quotes",
                index,
                f"no shell removes the quotes in {line.quoted(index)}, so the program gets them",
                "remove the quotes; YAML strips them only round a whole item",
                make("remove the quotes", Edit.set(line.items[index], flag + value)),
            )
