"""A container's `command` and `args`, or the command of a probe or hook, as one argv."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from kpreflight.findings import WARNING, Finding, Fix, Severity
from kpreflight.images.argv import masked, shown
from kpreflight.kube.node import Node
from kpreflight.rules.args.command_lines import PLAIN
from kpreflight.wording import quoted

FLAG = r"--?[A-Za-z][\w.:/+-]*+"
_SHELLS = frozenset({"sh", "bash", "ash", "dash", "zsh", "ksh"})
_INITS = ("tini", "dumb-init", "catatonit")
# These join their arguments and parse them again, so quotes, spaces and operators work.
_REPARSERS = frozenset(
    {
        *("powershell", "pwsh", "cmd", "ssh", "watch", "coturn"),
        *("redis", "redis-stack", "redis-stack-server", "valkey", "keydb"),
    }
)
_REPARSING_SERVERS = ("redis-server", "redis-sentinel", "valkey-server", "keydb-server")
# A flag whose value is code, or more flags.
_CARRIER = (
    r"(?i)-[ce]|.*(opts?|options?|args?|arguments?|flags?|params?|parameters|extras?"
    r"|cmd|command|exec|execute|eval|(?<!dry-)run|script|query|hook)([-_.].*)?"
)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def carries_code(flag: str) -> bool:
    return flag[:1] == "-" and bool(re.fullmatch(FLAG, flag) and re.fullmatch(_CARRIER, flag))


class CommandLine:
    def __init__(self, holder: Node) -> None:
        """`holder` is a container or an `exec` action."""
        self.holder = holder
        self.is_container = holder.key != "exec"
        self.is_hook = not self.is_container and holder.path[-3] == "lifecycle"
        command = holder.raw.get("command", ())
        self.words: list[str] = [*command, *holder.raw.get("args", ())]
        # Otherwise the image's ENTRYPOINT, if it has one, comes first.
        self.has_program = bool(command)
        self.first_argument = 1 if command else 0
        self._names = names = list(map(base_name, self.words))
        self.program = names[0] if command else ""
        # What is probably run: the program, else the image's own name.
        image = base_name(holder.raw.get("image", "").partition("@")[0])
        self.tool = self.program or image.partition(":")[0]

        # The place of a shell, whether it has `-c`, and the place of its first operand.
        self.shell = next((index for index, name in enumerate(names) if name in _SHELLS), None)
        start = 0 if self.shell is None else self.shell + 1
        self.has_c, self.operand = _shell_options(self.words, start)
        is_script = self.has_c and self.operand < len(self.words)
        if is_script and self.shell is None:
            # The entrypoint may be a shell, if this does not look like `-c file`.
            is_option = not self.words[0].strip("-celuxvo")
            is_script = is_option and any(c in self.words[self.operand] for c in " \n$")
        self.script = self.operand if is_script else None

    @cached_property
    def items(self) -> list[Node]:
        return [
            self.holder.at(name, index)
            for name in ("command", "args")
            for index in range(len(self.holder.raw.get(name, ())))
        ]

    @cached_property
    def unusual(self) -> list[tuple[int, str]]:
        """The arguments that hold more than the characters of a plain flag or path."""
        odd = [(index, word) for index, word in enumerate(self.words) if word.strip(PLAIN)]
        return [(index, word) for index, word in odd if self.is_argument(index)]

    @cached_property
    def joins_with_equals(self) -> bool:
        return any(re.match(f"{FLAG}=", word) for word in self.words)

    def is_argument(self, index: int) -> bool:
        """Whether a program takes the item as it is: not as code or a nested command line."""
        is_in_range = self.first_argument <= index < self._end_of_arguments
        return is_in_range and not carries_code(self.before(index))

    @cached_property
    def _end_of_arguments(self) -> int:
        tools = {name.lower().removesuffix(".exe") for name in (self.tool, *self._names[:1])}
        if tools & _REPARSERS or any(name in _REPARSING_SERVERS for name in self._names):
            return 0
        end = self.script or len(self.words)
        if "--" in self.words[:end] and not self.program.startswith(_INITS):
            return self.words.index("--")
        return end

    def before(self, index: int) -> str:
        return self.words[index - 1] if index else ""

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
    while index < len(words) and (word := words[index]).startswith(("-", "+")):
        if word in ("-", "--"):
            return has_c, index + 1
        if not word[1:].replace("-", "").isalpha():
            break
        letters = "" if word.startswith("--") else word
        has_c = has_c or "c" in letters
        index += 1 + letters.lower().count("o") + (word in ("--rcfile", "--init-file"))
    return has_c, index
