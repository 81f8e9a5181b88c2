"""Shell syntax where there is no shell, and scripts that do not reach their shell whole."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.rules.args._line import FLAG, CommandLine

_OPERATOR = r"&&|\|\|?|[&;<]|[12&]?>>?(?:&[12]| ?/\S+)?"
# For these, such characters are operands.
_TAKE_OPERATORS = ("find", "test", "[", "expr", "tmux", "tr", "cut", "awk", "grep", "parallel")
_FILE_TOOLS = ("rm", "cp", "mv", "cat", "ls", "chown", "chmod", "chgrp")
_READS_ARGUMENTS = (
    r"\$\{?[#!]?[0-9@*]|\$\{?#\}?(?!\w)|\b(?:shift|getopts|BASH_ARGV)\b|\bfor \w+\s*(?:;|do\b)"
    r"|(?:^|[;&\n]) *(?:\.|source) \S+\s*$"
)
_NAMES_FOR_ZERO = ("", "-", "--", "_", "sh", "bash")


def without_quoted_text(script: str) -> str:
    """The script's own code: no strings, comments or here-documents."""
    pattern = r"""(?s)\\.|'[^']*+'?|"(?:[^"\\]|\\.)*+"?|(?<!\S)#[^\n]*|<<-?\s*['"]?\w.*"""
    return re.sub(pattern, lambda m: m[0] if m[0][0] == "\\" else "_", script)


def reads_arguments(script: str) -> bool:
    return bool(re.search(_READS_ARGUMENTS, script))


def shell_syntax(line: CommandLine) -> Iterator[Finding]:
    if line.tool in _TAKE_OPERATORS or "-exec" in line.words:
        return
    for index, word in line.plain():
        previous = line.words[index - 1] if index else ""
        may_be_value = len(word) == 1 and re.fullmatch(FLAG, previous)
        fix, advice = None, "run the line through a shell: [sh, -c, SCRIPT]"
        if word == "\\" or re.fullmatch(rf"{FLAG}.* \\", word):
            what, advice = "a line continuation", "remove the backslash"
            item, bare = line.items[index], word[:-1].rstrip()
            fix = Fix.safe(advice, Edit.set(item, bare) if bare else Edit.remove(item))
        elif re.fullmatch(_OPERATOR, word):
            what = "a shell operator"
        elif line.program in _FILE_TOOLS and re.fullmatch(r"~/\S*|[^-\s]\S*\*\S*", word):
            what = "a pattern for a shell to expand"
        else:
            continue
        if may_be_value and (len(previous) == 2 or re.search("sep|delim|char|op", previous)):
            continue
        message = f"{line.quoted(index)} holds {what}, but no shell runs here: it is plain text"
        yield line.finding("args/shell-syntax", index, message, advice, fix)
        if fix is None:
            return


def missing_script(line: CommandLine) -> Iterator[Finding]:
    if line.shell != 0 or not line.has_program:
        return
    if line.has_c and line.script is None:
        message = "the shell is given `-c` and no script, so it exits at once"
        advice = "add the script; setting `command` also drops the image's CMD"
        yield line.finding("args/missing-script", len(line.words) - 1, message, advice, None, ERROR)
    elif not line.has_c and line.operand < len(line.words) and "-s" not in line.words:
        item = line.items[line.operand]
        if re.search(r"\S\s+\S", item.raw) and not item.raw.startswith("-"):
            message = f"without `-c`, the shell looks for a file named {line.quoted(line.operand)}"
            fix = Fix.unsafe("add `-c`", Edit.split(item, ("-c", item.raw)))
            advice = "put `-c` before the script"
            yield line.finding("args/missing-script", line.operand, message, advice, fix, ERROR)


def quoted_script(line: CommandLine) -> Iterator[Finding]:
    if line.script is None or line.shell is None:
        return
    item = line.items[line.script]
    if match := re.fullmatch(r"""(["'])([\w./-]+\s(?:(?!\1).)*)\1\s*""", item.raw, re.DOTALL):
        message = "the whole script is in quotes, so the shell takes it for the name of one command"
        fix = Fix.safe("remove the quotes", Edit.set(item, match[2]))
        advice = "remove the inner pair of quotes"
        yield line.finding("args/literal-quotes", line.script, message, advice, fix, ERROR)


def folded_script(line: CommandLine) -> Iterator[Finding]:
    if line.script is None:
        return
    script = line.words[line.script].strip()
    code = without_quoted_text(script)
    advice = "write the script as a literal block, with '|'"
    if script.startswith("#") and "\n" not in script:
        effect = "the whole script is one comment, so nothing runs"
    elif re.search(r" \\ +\n", code):
        effect = "a space follows a backslash at the end of a line, so the command ends there"
        advice = "remove the space"
    elif re.search(r"(?<!-d)(?<!\btr) \\ [^\s\\]", code):
        effect = "a backslash escapes a space, not a line break, so the next word starts with one"
    elif re.match(r"set(?: -[a-z]*o [a-z]+| -[a-np-z]+)+ [a-z/.]", code):
        effect = "the commands after `set` are on its line, so they are its arguments and never run"
    else:
        return
    yield line.finding("args/folded-script", line.script, f"in this script {effect}", advice)


def split_script(line: CommandLine) -> Iterator[Finding]:
    if line.script is None or line.shell is None:
        return
    script, *rest = line.words[line.script :]
    is_named = len(rest) == 1 and "\n" in script and re.fullmatch(r"\w[\w.-]*", rest[0])
    if is_named or set(rest) <= set(_NAMES_FOR_ZERO) or reads_arguments(script):
        return
    first = line.script + 1
    yield line.finding(
        "args/split-script",
        first,
        f"the script is one item, so {line.quoted(first)} after it becomes $0 and is ignored",
        'put it in the script, or pass it on with "$0" "$@"',
        _joined(line, line.script) if "\n" not in script else None,
    )


def _joined(line: CommandLine, script: int) -> Fix:
    head, *rest = line.items[script:]
    words = [
        w if re.search(r"[\s$]|^[&|;<>]", w) else shlex.quote(w) for w in line.words[script + 1 :]
    ]
    # Sentences among the items were probably meant as further commands.
    glue = "; " if all(re.match(r"[\w./]+ ", word) for word in words) else " "
    removals = [item for item in reversed(rest) if item.path[-2] == head.path[-2]]
    removals += [rest[-1].parent] if len(removals) < len(rest) else []
    edits = (Edit.set(head, glue.join([head.raw, *words])), *map(Edit.remove, removals))
    return Fix.unsafe("join the items into the script", *edits)


def double_dollar(line: CommandLine) -> Iterator[Finding]:
    if line.script is None or line.is_hook:
        return
    item = line.items[line.script]
    lone = r"(?<![$\\])\$\$(?![$\w({@*#?!])"
    # A pattern's end anchor is written so where a tool before Kubernetes needs the escape.
    if re.search(rf"(?:^|[\s=./_-]){lone}", item.raw):
        yield line.finding(
            "args/double-dollar",
            line.script,
            "Kubernetes turns '$$' into '$' before the shell sees the script",
            "write '$$$$'",
            Fix.unsafe("write '$$$$'", Edit.set(item, re.sub(lone, "$$$$", item.raw))),
        )
