"""What a Dockerfile's last stage says about the image that it will build."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from kpreflight.images.argv import masked
from kpreflight.images.facts import ImageFacts, kept_labels
from kpreflight.images.reference import Reference, reference_or_none

_VARIABLE = r"\$(?:(\w+)|\{(\w+)(?::?-([^${}]*))?\})"
_HEREDOC = r"""(?<!\S)\d*<<-?(["']?)([A-Za-z_][\w.-]*)\1(?!\S)"""
_LONGEST_VALUE = 4096


class Stage:
    """None stands for what the base image decides, or a variable that has no default."""

    def __init__(self) -> None:
        self.base: Reference | None = None  # The image that the chain of stages starts from.
        self.user: str | None = None
        self.inherits_user = True
        self.entrypoint: tuple[str, ...] | None = None
        self.command: tuple[str, ...] | None = None
        self.labels: dict[str, str] = {}
        self.shell: tuple[str, ...] = ("/bin/sh", "-c")
        self.variables: dict[str, str] = {}

    def facts(self, source: str, base: ImageFacts | None) -> ImageFacts:
        base = base or ImageFacts(source)
        return ImageFacts(
            source,
            user=base.user if self.inherits_user else self.user,
            entrypoint=base.entrypoint if self.entrypoint is None else self.entrypoint,
            command=base.command if self.command is None else self.command,
            labels=kept_labels({**base.labels, **self.labels}),
        )


def last_stage(text: str) -> Stage | None:
    """None if there is no FROM."""
    arguments: dict[str, str] = {}  # Those before the first stage.
    named: dict[str, Stage] = {}
    stage, has_own_command = None, False
    for keyword, rest in _instructions(text):
        if keyword == "FROM":
            words = [word for word in rest.split() if not word.startswith("--")] or [""]
            stage, has_own_command = _started(_expanded(words[0], arguments), named), False
            if len(words) == 3:
                named[words[2].lower()] = stage
        elif stage is None:
            _assign(keyword, rest, arguments, {})
        elif keyword == "USER":
            stage.user, stage.inherits_user = _expanded(rest, stage.variables), False
        elif keyword == "ENTRYPOINT":
            stage.entrypoint = _argv(rest, stage.shell)
            stage.command = stage.command if has_own_command else ()
        elif keyword == "CMD":
            stage.command, has_own_command = _argv(rest, stage.shell), True
        elif keyword == "SHELL":
            stage.shell = _argv(rest, ())
        elif keyword == "LABEL":
            stage.labels = stage.labels | {key: value or "" for key, value in _pairs(rest)}
        else:
            _assign(keyword, rest, stage.variables, arguments)
    return stage


def _started(base: str | None, named: dict[str, Stage]) -> Stage:
    stage = Stage()
    if parent := named.get((base or "").lower()):
        vars(stage).update(vars(parent), variables=dict(parent.variables))
    elif base == "scratch":
        stage.user, stage.inherits_user, stage.entrypoint, stage.command = "", False, (), ()
    else:
        stage.base = reference_or_none(base)
    return stage


def _instructions(text: str) -> Iterator[tuple[str, str]]:
    """Keywords and their arguments, with continued lines joined and here-documents left out."""
    directive = re.match(r"(?i)(?:#\s*\w+\s*=.*\n)*?#\s*escape\s*=\s*`", text)
    escape = "`" if directive else "\\"
    lines, parts = iter(text.split("\n")), []
    for line in lines:
        if line.strip()[:1] in ("", "#"):
            continue
        parts.append(line.rstrip().removesuffix(escape))
        if line.rstrip().endswith(escape):
            continue
        keyword, rest = (*"".join(parts).split(None, 1), "")[:2]
        parts = []
        yield keyword.upper(), rest
        if keyword.upper() in ("RUN", "COPY", "ADD", "ONBUILD"):
            for _, end in re.findall(_HEREDOC, rest):
                _skip_past(end, lines)


def _skip_past(end: str, lines: Iterator[str]) -> None:
    for line in lines:
        if line.strip() == end:
            return


def _pairs(text: str) -> list[tuple[str, str | None]]:
    """`a=1 b="2 3"`, the older `a 1`, or a name alone."""
    try:
        words = shlex.split(text)
    except ValueError:
        return []
    if len(words) > 1 and "=" not in words[0]:
        return [(words[0], " ".join(words[1:]))]
    parts = (word.partition("=") for word in words)
    return [(key, value if equals else None) for key, equals, value in parts]


def _assign(keyword: str, rest: str, variables: dict[str, str], outer: dict[str, str]) -> None:
    if keyword not in ("ARG", "ENV"):
        return
    is_names_only = keyword == "ARG" and "=" not in rest
    for name, written in [(name, None) for name in rest.split()] if is_names_only else _pairs(rest):
        inherited = variables.get(name, outer.get(name))
        value = inherited if written is None else _expanded(written, variables)
        if value is None:
            variables.pop(name, None)
        else:
            variables[name] = value


def _expanded(text: str, variables: dict[str, str]) -> str | None:
    """None if a variable has no value here: the build or the base image may give it one."""

    def value(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[2]) or match[3] or "$"

    result = re.sub(_VARIABLE, value, text[:_LONGEST_VALUE]).replace('"', "").replace("'", "")
    return None if "$" in result or not 0 < len(result) < _LONGEST_VALUE else result


def _argv(text: str, shell: tuple[str, ...]) -> tuple[str, ...]:
    """The exec form is a JSON list of strings; anything else is given to the shell."""
    argv = [*shell, text]
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            argv = value
    return tuple(masked(argv))
