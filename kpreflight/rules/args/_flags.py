"""Items that were written as if a shell would split them and strip their quotes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.rules.args._line import FLAG, CommandLine, carries_code

_PRINTERS = ("echo", "printf")
_IN_QUOTES = r"""(?:"([^"]*)"|'([^']*)')"""
_IN_BROKEN_QUOTES = r"""\\"([\w./:@-]+)\\"|(?<==)["']([\w./:@-]+)"""
_MORE_FLAGS = rf"""({FLAG})=([^\s"']*|{_IN_QUOTES})\s+(?:-\s+)?(?:--[A-Za-z]|{FLAG}=)"""
_SUBCOMMAND = r"[\w./-]+(?: [\w./:-]+){0,3}?\s+(?:- )?--[a-z]"
# Their first argument is a subcommand or a file, never a phrase.
_TOOLS = (
    *("kubectl", "oc", "helm", "git", "aws", "gcloud"),
    *("npm", "yarn", "node", "python", "python3"),
)
# Switches of controller-runtime, klog and the Kubernetes components.
_GO_SWITCH = (
    r"--?(?:leader-elect|enable-leader-election|metrics-secure|enable-http2|zap-devel"
    r"|(?:also)?logtostderr|profiling|anonymous-auth|kubelet-insecure-tls)"
)


def _is_tolerant(line: CommandLine) -> bool:
    """Whether its parser takes `--flag value` as one item, or it prints what it is given."""
    return "envoy" in line.tool or line.tool in ("memcached", *_PRINTERS)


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
    for index, word in line.unusual:
        match = re.fullmatch(rf"(?s)({FLAG})\s+(\S.*)", word)
        if not match or _is_tolerant(line) or _survives_a_space(line, *match.groups()):
            continue
        flag, has_equals = match[1], match[2].startswith("=")
        words = shell_words(f"{flag} {match[2].removeprefix('=')}")
        fix = split_fix(line, index, words)
        if len(words) == 2 and (has_equals or (len(flag) > 2 and _wants_equals(line, words[1]))):
            edit = Edit.set(line.items[index], "=".join(words))
            fix = Fix.safe("join flag and value with '='", edit)
        effect = "a value that starts with a space" if len(flag) == 2 else "one unknown flag"
        message = f"{line.quoted(index)} is one argument, so the program sees {effect}"
        advice = "make the value an item of its own"
        if len(flag) > 2:
            advice += f", or write {flag}=VALUE"
        yield line.finding("args/flag-with-value", index, message, advice, fix)


def _survives_a_space(line: CommandLine, flag: str, value: str) -> bool:
    """C programs skip a space before a number, and interpreters one before code."""
    is_tolerated = flag == "-e" or re.fullmatch(r"\d+[kKmMgG]?|.*;", value)
    return len(flag) == 2 and bool(is_tolerated) and not (line.shell == 0 and flag in ("-c", "-e"))


def _wants_equals(line: CommandLine, value: str) -> bool:
    """Go's boolean flags take a value only after `=`; elsewhere the neighbours decide."""
    return value in ("true", "false") or (line.joins_with_equals and not value.startswith("-"))


def merged_items(line: CommandLine) -> Iterator[Finding]:
    """`--a=1 --b=2`: a folded scalar, a lost or indented `-`, or a list printed by a template."""
    with_commas = [(i, w) for i, w in enumerate(line.words) if ",--" in w and line.is_argument(i)]
    for index, word in line.unusual + with_commas:
        spaced = re.sub(r",\s*(?=--[a-z])", " ", word)
        if _is_merged(line, index, spaced) and not _is_tolerant(line):
            words = [each for each in shell_words(spaced) if each != "-"]
            yield line.finding(
                "args/merged-items",
                index,
                f"{line.quoted(index)} is one argument, so the program does not see its parts",
                "give each part a list item of its own; in a template, print the list with toYaml",
                None if word[0] == "[" else split_fix(line, index, words),
            )


def _is_merged(line: CommandLine, index: int, word: str) -> bool:
    if match := re.match(_MORE_FLAGS, word):
        return not carries_code(match[1]) and not match[2].startswith("-")
    if re.fullmatch(r'\["-.*"\]', word) and not line.before(index).startswith("-"):
        return True
    is_for_a_script = line.shell is not None or line.program.endswith(".sh")
    if is_for_a_script or line.before(index).startswith("-") or not shell_words(word):
        return False
    if index == line.first_argument and line.tool in _TOOLS:
        return bool(re.match(r"[\w./][\w./-]* \S", word))
    if line.has_program and index == 1 and re.fullmatch(r"[a-z][\w-]* \.?/\S+", word):
        return True
    # With no `command`, a path or an interpreter suggests that the entrypoint is a shell.
    is_command_line = not line.has_program and re.match(r"\S*/|(python|java|node|exec)", word)
    return not is_command_line and not word.startswith("-") and bool(re.match(_SUBCOMMAND, word))


def literal_quotes(line: CommandLine) -> Iterator[Finding]:
    for index, word in line.unusual:
        match = re.fullmatch(rf"({FLAG}=)?(?:{_IN_QUOTES}|{_IN_BROKEN_QUOTES})", word)
        if not match or line.tool in _PRINTERS:
            continue
        flag, value = match[1] or "", next(filter(None, match.groups()[1:]), "")
        # Go's list flags are CSV, where `""` is an empty list and quotes keep a comma.
        if re.fullmatch(r'.*[^su]s=""', word):
            continue
        is_value = flag or re.fullmatch(FLAG, line.before(index))
        if is_value or re.fullmatch(r"-.*|[\w./:@=-]+|https?://\S+", value):
            make = Fix.unsafe if "," in value else Fix.safe
            yield line.finding(
                "args/literal-quotes",
                index,
                f"no shell removes the quotes in {line.quoted(index)}, so the program gets them",
                "remove the quotes; YAML strips them only round a whole item",
                make("remove the quotes", Edit.set(line.items[index], flag + value)),
            )


def detached_boolean(line: CommandLine) -> Iterator[Finding]:
    for index, word in enumerate(line.words):
        flag = line.before(index)
        if word != "false" or not re.fullmatch(FLAG, flag) or not line.is_argument(index):
            continue
        # Other parsers take the next item, but then the neighbours are seldom written with `=`.
        has_example = any(re.fullmatch(f"{FLAG}=(?:true|false)", each) for each in line.words)
        if has_example or re.fullmatch(_GO_SWITCH, flag):
            edits = Edit.set(line.items[index - 1], f"{flag}=false"), Edit.remove(line.items[index])
            message = f"a Go program reads `{flag}` as true, and 'false' as a separate argument"
            fix = Fix.unsafe("join flag and value with '='", *edits)
            yield line.finding("args/detached-boolean", index, message, f"write {flag}=false", fix)
