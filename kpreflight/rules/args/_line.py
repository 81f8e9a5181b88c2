"""A container's `command` and `args`, or the command of a probe or hook, as one argv."""

from __future__ import annotations

import re
from collections.abc import Sequence

from kpreflight.findings import WARNING, Finding, Fix, Severity
from kpreflight.images.argv import masked, shown
from kpreflight.kube.node import Node
from kpreflight.wording import quoted

FLAG = r"--?[A-Za-z][\w.:/+-]*"
_SHELLS = frozenset({"sh", "bash", "ash", "dash", "zsh", "ksh"})
_INITS = ("tini", "dumb-init", "catatonit")
# These join their arguments and parse them again, so quotes, spaces and operators work.
_REPARSERS = (
    r"(?i)(powershell|pwsh|cmd)(\.exe)?|ssh|watch|(redis|valkey|keydb)(-server|-sentinel|-stack.*)?"
)
# A flag whose value is code, or more flags.
_CARRIER = (
    r"(?i)-[ce]|.*(opts?|options?|args?|arguments?|flags?|params?|parameters|extras?"
    r"|cmd|command|exec|execute|eval|run|script|query|hook)([-_.].*)?"
)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def carries_code(flag: str) -> bool:
    return bool(re.fullmatch(FLAG, flag) and re.fullmatch(_CARRIER, flag))


class CommandLine:
    def __init__(self, holder: Node) -> None:
        """`holder` is a container or an `exec` action."""
        self.holder = holder
        self.is_container = holder.key != "exec"
        self.is_hook = not self.is_container and holder.path[-3] == "lifecycle"
        self.items = [
            holder.at(name, index)
            for name in ("command", "args")
            for index in range(len(holder[name].raw or ()))
        ]
        self.words: list[str] = [item.raw for item in self.items]
        # Otherwise the image's ENTRYPOINT, if it has one, comes first.
        self.has_program = bool(holder["command"].raw)
        self.program = base_name(self.words[0]) if self.has_program else ""
        # What is probably run: the program, else the image's own name.
        self.tool = self.program or re.split(r"[:@]", base_name(holder["image"].raw or ""))[0]

        # The place of a shell, whether it has `-c`, and the place of its first operand.
        self.shell = next((i for i, w in enumerate(self.words) if base_name(w) in _SHELLS), None)
        start = 0 if self.shell is None else self.shell + 1
        self.has_c, self.operand = _shell_options(self.words, start)
        is_script = self.has_c and self.operand < len(self.words)
        if is_script and self.shell is None:
            # The entrypoint may be a shell, if this does not look like `-c file`.
            is_script = not self.has_program and bool(re.search(r"[\s$]", self.words[self.operand]))
        self.script = self.operand if is_script else None

    def plain(self) -> list[tuple[int, str]]:
        """The items that a program takes as they are: no script, code or nested command line."""
        names = [self.tool, *map(base_name, self.words[:1])]
        if any(re.fullmatch(_REPARSERS, name) for name in names):
            return []
        found = []
        for index in range(self.has_program, self.script or len(self.words)):
            previous = self.words[index - 1] if index else ""
            if previous == "--" and not self.program.startswith(_INITS):
                break
            if not carries_code(previous):
                found.append((index, self.words[index]))
        return found

    def quoted(self, index: int) -> str:
        return quoted(masked(self.words[max(index - 1, 0) : index + 1])[-1])

    def finding(
        self,
        rule: str,
        index: int,
        message: str,
        advice: str,
        fix: Fix | None = None,
        severity: Severity = WARNING,
    ) -> Finding:
        what = "argv is" if self.has_program else "arguments are"
        advice = f"{advice}; the {what} {shown(self.words, index)}"
        where = self.items[index]
        return Finding(where, message, help=advice, fix=fix, rule=rule, severity=severity)


def _shell_options(words: Sequence[str], index: int) -> tuple[bool, int]:
    """Whether a shell's options from here on have `-c`, and where they end."""
    has_c = False
    while index < len(words) and re.fullmatch(r"[-+][A-Za-z]*|--[a-z-]*", word := words[index]):
        index += 1
        if word in ("-", "--"):
            break
        letters = "" if word.startswith("--") else word.lower()
        has_c = has_c or ("c" in word and bool(letters))
        index += letters.count("o") + (word in ("--rcfile", "--init-file"))
    return has_c, index
