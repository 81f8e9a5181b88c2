"""Scripts that do not reach their shell whole."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.rules.args._line import CommandLine

_READS_ARGUMENTS = (
    r"\$\{?[#!]?[0-9@*]|\$\{?#\}?(?!\w)|\b(?:shift|getopts|BASH_ARGV)\b|\bfor \w+\s*(?:;|do\b)"
    r"|(?:^|[;&\n]) *(?:\.|source) \S+\s*$"
)
_SET_AND_MORE = r"set(?: -[a-z]*o [a-z]+| -[a-np-z]+)+ [a-z/.]"
# Words that start a command, and are seldom an argument.
_COMMANDS = frozenset(
    {"echo", "cd", "export", "exec", "mkdir", "chown", "chmod", "sleep", "if", "while", "until"}
)
_TAKE_A_COMMAND = ("then", "do", "else", "if", "while", "until", "sudo", "xargs", "exec", "time")
_NAMES_FOR_ZERO = ("", "-", "--", "_", "sh", "bash")


def without_quoted_text(script: str) -> str:
    """The script's own code: no strings, comments or here-documents."""
    pattern = r"""(?s)\\.|'[^']*+'?|"(?:[^"\\]|\\.)*+"?|(?<!\S)#[^\n]*|<<-?\s*['"]?\w.*"""
    return re.sub(pattern, lambda m: m[0] if m[0][0] == "\\" else "_", script)


def reads_arguments(script: str) -> bool:
    return bool(re.search(_READS_ARGUMENTS, script))


def missing_script(line: CommandLine) -> Iterator[Finding]:
    if line.shell != 0 or not line.has_program or not line.holder["args"].known:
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
    pattern = r"""(?s)(["'])([\w./-]+\s(?:(?!\1).)*)\1\s*"""
    if match := item.raw.startswith(("'", '"')) and re.fullmatch(pattern, item.raw):
        message = "the whole script is in quotes, so the shell takes it for the name of one command"
        fix = Fix.safe("remove the quotes", Edit.set(item, match[2]))
        advice = "remove the inner pair of quotes"
        yield line.finding("args/literal-quotes", line.script, message, advice, fix, ERROR)


def folded_script(line: CommandLine) -> Iterator[Finding]:
    if line.script is None:
        return
    script = line.words[line.script].strip()
    code = without_quoted_text(script) if "\\ " in script else ""
    advice = "write the script as a literal block, with '|'"
    if script.startswith("#") and "\n" not in script:
        effect = "the whole script is one comment, so nothing runs"
    elif code and re.search(r" \\ +\n", code):
        effect = "a space follows a backslash at the end of a line, so the command ends there"
        advice = "remove the space"
    elif code and re.search(r"(?<!-d)(?<!\btr) \\ [^\s\\]", code):
        effect = "a backslash escapes a space, not a line break, so the next word starts with one"
    elif script.startswith("set ") and re.match(_SET_AND_MORE, script):
        effect = "the commands after `set` are on its line, so they are its arguments and never run"
    elif flag := _stranded_flag(script):
        effect = f"the line that starts with `{flag}` is run as a command of its own"
        advice = "end the line before it with a backslash; '>' does not fold indented lines"
    elif command := _folded_command(line.items[line.script]):
        effect = f"the line that starts with `{command}` is joined to the command before it"
    else:
        return
    yield line.finding("args/folded-script", line.script, f"in this script {effect}", advice)


def _stranded_flag(script: str) -> str | None:
    """A flag that starts a line which nothing joins to the one before."""
    if not re.search(r"\n[ \t]*--?[a-z]", script):
        return None
    # Arrays list flags line by line, and so do the patterns of `case`.
    code = re.sub(r"(?s)=\(.*?(?:\n[ \t]*\)|$)|\bcase\b.*", "", without_quoted_text(script))
    if re.search(r"[\"']\$\(|\$\([^()]*[\"']|`", script):
        return None  # Quotes nest there, so what is code is not certain.
    match = re.search(r"[^\\\s][ \t]*\n\s*(--?[a-z][\w-]*)", code)
    return match[1] if match else None


def _folded_command(script: Node) -> str | None:
    """A command that starts a line in the file, and is a mere argument once YAML has folded it."""
    document, pairs = script.resource.document, set()
    for text in script.raw.split("\n"):
        pairs |= {pair for pair in pairwise(text.split()) if _runs_on(*pair)}
    if not pairs or document is None or "kubectl" in script.raw:
        return None
    span = document.spans.find(script.resource.prefix + script.path)
    if span is None or span.style not in (">", ""):
        return None
    source = document.text[span.start : span.end]
    lines = without_quoted_text(source).split("\n")
    breaks = (
        (one.split()[-1], two.split()[0])
        for one, two in pairwise(lines)
        if one.strip() and two.strip()
    )
    return next((pair[1] for pair in breaks if pair in pairs), None)


def _runs_on(last: str, first: str) -> bool:
    is_open = last.endswith((";", "&", "|", "\\", "(", ")", "{", "!")) or last.startswith("-")
    return first in _COMMANDS and not is_open and last not in _TAKE_A_COMMAND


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
    if line.script is None or line.is_hook or "$$" not in line.words[line.script]:
        return
    item = line.items[line.script]
    lone = r"(?<![$\\])\$\$(?![$\w({@*#?!])"
    # At the end of a word it may be a pattern's anchor, escaped on purpose.
    if re.search(rf"(?:^|[\s=./_-]){lone}", item.raw):
        yield line.finding(
            "args/double-dollar",
            line.script,
            "Kubernetes turns '$$' into '$' before the shell sees the script",
            "write '$$$$'",
            Fix.unsafe("write '$$$$'", Edit.set(item, re.sub(lone, "$$$$", item.raw))),
        )
