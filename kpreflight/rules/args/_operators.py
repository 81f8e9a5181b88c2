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
_CHAIN = r"\w && [\w./]|\w >>? ?/[\w./-]+$|\w \| (?:grep|gzip|tee|psql|mysql)\b"
# These may hand an argument to a shell, or only print it.
_RUNNERS = r"sh$|entry|init|tini|run|exec|wait|start|su|env|echo|print|awk|sed|[jy]q|cron|lock|oc$"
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
        elif re.fullmatch(_OPERATOR, word) or _is_chain(line, index):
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


def _is_chain(line: CommandLine, index: int) -> bool:
    """Only a known program's own argument: the value of a flag may be a command or a query."""
    word, previous = line.words[index], line.before(index)
    if not line.has_program or line.shell is not None or re.search(_RUNNERS, line.program):
        return False
    is_value = previous.startswith("--") or word.startswith("-") or "--" in line.words
    return not is_value and bool(re.search(_CHAIN, word))
