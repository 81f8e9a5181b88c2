"""Shell syntax where there is no shell."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.rules.args._line import FLAG, CommandLine

_OPERATOR = r"&&|\|\|?|[&;<]|[12&]?>>?(?:&[12]| ?/\S+)?"
_SUBSTITUTION = (
    r"(?<![$\\])\$\((?:date|hostname|cat|id) [^()]+\)|`(?:date|hostname|cat|id)(?: [^`]+)?`"
)
# For these, such characters are operands.
_TAKE_OPERATORS = ("find", "test", "[", "expr", "tmux", "tr", "cut", "awk", "grep", "parallel")
_FILE_TOOLS = ("rm", "cp", "mv", "cat", "ls", "chown", "chmod", "chgrp")


def shell_syntax(line: CommandLine) -> Iterator[Finding]:
    if line.tool in _TAKE_OPERATORS or "-exec" in line.words:
        return
    for index, word in line.unusual:
        previous = line.before(index)
        may_be_value = len(word) == 1 and re.fullmatch(FLAG, previous)
        fix, advice = None, "run the line through a shell: [sh, -c, SCRIPT]"
        if word == "\\" or re.fullmatch(rf"{FLAG}.* \\", word):
            what, advice = "a line continuation", "remove the backslash"
            item, bare = line.items[index], word[:-1].rstrip()
            fix = Fix.safe(advice, Edit.set(item, bare) if bare else Edit.remove(item))
        elif re.fullmatch(_OPERATOR, word):
            what = "a shell operator"
        elif _is_substitution(line, word):
            what = "a command substitution"
        elif line.program in _FILE_TOOLS and re.fullmatch(r"~/\S*|[^-\s][^\s*]*+\*\S*", word):
            what = "a pattern for a shell to expand"
        else:
            continue
        if may_be_value and (len(previous) == 2 or re.search("sep|delim|char|op", previous)):
            continue
        message = f"{line.quoted(index)} holds {what}, but no shell runs here: it is plain text"
        yield line.finding("args/shell-syntax", index, message, advice, fix)
        if fix is None:
            return


def _is_substitution(line: CommandLine, word: str) -> bool:
    """An unknown entrypoint or a script may evaluate a phrase, but seldom a flag or a path."""
    is_phrase = " " in re.sub(_SUBSTITUTION, "", word)
    return (
        not is_phrase and not line.program.endswith(".sh") and bool(re.search(_SUBSTITUTION, word))
    )
