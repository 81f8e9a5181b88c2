"""First items that cannot be the name of a file to run."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix
from kpreflight.images.official import lacking_programs
from kpreflight.images.reference import reference_or_none
from kpreflight.rules.args._flags import shell_words, split_fix
from kpreflight.rules.args._line import FLAG, CommandLine
from kpreflight.rules.args.command_lines import PLAIN, SHELL_WORDS, is_doubtful_program
from kpreflight.wording import quoted

_USE_A_SHELL = "run it through a shell: [sh, -c, SCRIPT]"
# Windows joins the items into one line anyway, and `/opt/My App/Run` is a path.
_SPACE_IS_FINE = (
    r"(?is)[a-z]:[\\/].*|\S*\\\w.*|\S+\.exe\b.*|(powershell|cmd) .*|(?-i:/\S+( [A-Z]\S*)+)"
)


def not_a_program(line: CommandLine) -> Iterator[Finding]:
    if line.has_program and (line.words[0].strip(PLAIN) or is_doubtful_program(line.words[0])):
        yield from first_item_faults(line)


def first_item_faults(line: CommandLine) -> Iterator[Finding]:
    word, first, fix = line.words[0], line.items[0], None
    if re.match(FLAG, word):
        what, advice = "a flag", "move flags to `args`, as `command` replaces the entrypoint"
        if line.is_container and line.has_program and "args" not in line.holder:
            fix = Fix.unsafe("rename to `args`", Edit.rename(first.parent, "args"))
    elif word in ("CMD", "CMD-SHELL"):
        what, advice = "a keyword of Docker's health checks", "name the program itself"
        edit = Edit.remove(first) if word == "CMD" else Edit.split(first, ("sh", "-c"))
        fix = Fix.safe("write it as Kubernetes runs it", edit)
    elif not word and line.has_program:
        what, advice = "empty", "name the program, or remove `command` to keep the entrypoint"
    elif word.startswith("~/"):
        what, advice = "a path that only a shell expands", "write the home directory out"
    elif word in SHELL_WORDS:
        what, advice = "part of the shell's language", _USE_A_SHELL
    elif re.fullmatch(r"[A-Za-z_]\w*=\S*", word):
        what, advice = "an assignment", "set the variable in `env`"
    elif re.fullmatch(r"""(["'])\S+\1,?|[^\s,]+,\S*""", word):
        what, advice = "a name with quotes or a comma in it", "write one bare word in each item"
    elif re.search(r"\s", word) and not re.fullmatch(_SPACE_IS_FINE, word):
        words = shell_words(word)
        is_simple = words and words[0] not in SHELL_WORDS and "=" not in words[0]
        what = "a whole command line" if len(word.split()) > 1 else "a name with whitespace"
        advice = "give each word an item of its own" if is_simple else _USE_A_SHELL
        if is_simple and not re.search(r"[*?~\n].", word):
            fix = split_fix(line, 0, words)
    else:
        return
    message = f"{line.quoted(0)} is {what}, but it is looked up as the file to run"
    yield line.finding("args/not-a-program", 0, message, advice, fix, ERROR)


def not_in_image(line: CommandLine) -> Iterator[Finding]:
    if line.program not in ("sh", "bash", "curl"):
        return
    folder = line.words[0].removesuffix(line.program)
    container = line.holder if line.is_container else line.holder.up(3 if line.is_hook else 2)
    reference = reference_or_none(container["image"].raw)
    if reference is None or folder not in ("", "/bin/", "/usr/bin/"):
        return
    # By the time of a probe or a hook, the container may have installed it.
    may_install = not line.is_container and "apk" in str(container.raw)
    if line.program in lacking_programs(reference) and not may_install:
        message = f"the image {quoted(container['image'].raw)} has no {line.program}"
        advice = "use a program that it has, or another image"
        yield line.finding("args/not-in-image", 0, message, advice, None, ERROR)
