"""Finds the variables that a container mentions, and that its own `env` does not account for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kpreflight.kube.node import Node
from kpreflight.kube.pods import HOOKS, PROBES, containers, decoded_templates, each
from kpreflight.kube.resource import Resource
from kpreflight.rules.args._line import FLAG, CommandLine

# The kubelet reads left to right: `$$` is an escape, and a name runs to the first `)`.
_TOKEN = r"\$\$|\$\(([^)]{0,256})\)|\$\{([A-Za-z_]\w*)(?::-[\w./:-]*)?\}|\$([A-Za-z_]\w*)"
# Programs and flags that mean `${VAR}` is expanded by the program.
_EXPANDS_ITSELF = ("envsubst", "eval ", "fluent-bit", "otelcol", "opentelemetry", "--spring.")
_HOLDS_A_TEMPLATE = (
    r"(?i)^(spring|otel|kafka|gf|quarkus|cmd)_|_(opts|options|args|cmd|command|script)$"
    r"|template|format|pattern"
)

Site = Literal["command", "env", "probe", "hook", "subPathExpr", "subPath", "httpGet", "path"]


class Mention(NamedTuple):
    node: Node
    site: Site
    written: str  # `$(NAME)`, `${NAME}` or `$NAME`
    name: str
    container: Node
    definition: Node | None  # The entry of `env` that wins.
    in_script: bool = False
    is_nested: bool = False  # In another `$(`, which hides it from the kubelet.

    @property
    def is_for_a_shell(self) -> bool:
        return not self.written.startswith("$(")


def doubtful_mentions(resource: Resource) -> Iterator[Mention]:
    for template in decoded_templates(resource):
        for container in containers(template["spec"]):
            if "$" in str(container.raw):
                yield from _Scan(container).mentions()


class _Scan:
    def __init__(self, container: Node) -> None:
        self._container = container
        self._entries = each(container, ("env", "*"))
        self._defined = {entry.raw.get("name"): entry for entry in self._entries}

    def mentions(self) -> Iterator[Mention]:
        container = self._container
        line = CommandLine(container)
        context = " ".join([line.tool, *line.words])
        expands = any(sign in context.lower() for sign in _EXPANDS_ITSELF)
        yield from self._in_environment(expands)
        yield from (m for m in self._in_line(line, "command", expands) if not _is_expanded(m))
        for handler in (*PROBES, *HOOKS):
            action = container.at(*handler)
            if action["exec"].raw:
                site: Site = "probe" if handler in PROBES else "hook"
                found = self._in_line(CommandLine(action["exec"]), site, False)
                yield from (mention for mention in found if not _is_expanded(mention))
            for field in (("path",), ("host",), ("httpHeaders", "*", "value")):
                for node in each(action, ("httpGet", *field)):
                    yield from (m for m in self._in(node, "httpGet") if m.name.isupper())
        for node in each(container, ("volumeMounts", "*", "subPathExpr")):
            yield from (m for m in self._in(node, "subPathExpr") if not _is_expanded(m))
        for node in each(container, ("volumeMounts", "*", "subPath")):
            yield from (m for m in self._in(node, "subPath") if m.definition)
        for path in (("workingDir",), ("volumeMounts", "*", "mountPath")):
            for node in each(container, path):
                yield from (m for m in self._in(node, "path") if m.definition)

    def _in(self, node: Node, site: Site, in_script: bool = False) -> Iterator[Mention]:
        if "$" not in node.raw or not node.known:
            return
        for written, match in {m[0]: m for m in re.finditer(_TOKEN, node.raw)}.items():
            outer, _, name = (match[1] or match[2] or match[3] or "").rpartition("$(")
            definition = self._defined.get(name)
            # `$( A )` and `$(A:-1)` look up that whole text.
            is_garbled = not in_script and name.strip().partition(":-")[0] in self._defined
            if definition or is_garbled or (not outer and re.fullmatch(r"[A-Za-z_][\w-]*", name)):
                text = f"$({name})" if outer else written
                yield Mention(
                    node, site, text, name, self._container, definition, in_script, bool(outer)
                )

    def _in_line(self, line: CommandLine, site: Site, expands: bool) -> Iterator[Mention]:
        for index, word in enumerate(line.words):
            if "$" not in word:
                continue
            is_phrase = re.search(r"\s", word) and not re.match(f"{FLAG}=.*$", word)
            is_code = bool(is_phrase) or not (
                line.is_argument(index) or index < line.first_argument
            )
            for mention in self._in(line.items[index], site, is_code):
                if mention.is_for_a_shell:
                    if not (is_code or expands) and (mention.definition or mention.name.isupper()):
                        yield mention
                # In a script, `$(date)` is the shell's own, and may share a variable's name.
                elif not is_code or (mention.name.isupper() and len(mention.name) > 1):
                    yield mention

    def _in_environment(self, expands: bool) -> Iterator[Mention]:
        earlier = set()
        for entry in self._entries:
            name, value = entry.raw.get("name", ""), entry["value"]
            for mention in self._in(value, "env") if value.raw else ():
                if not mention.is_for_a_shell:
                    is_meant = mention.definition or (
                        mention.name.isupper() and "\n" not in value.raw
                    )
                    if is_meant and mention.name not in earlier:
                        yield mention
                elif not expands and _is_final(name, value.raw, mention.name):
                    # Settings in lower case go to programs that expand ${HOSTNAME} themselves.
                    is_host = mention.name == "HOSTNAME" and name.isupper()
                    if mention.definition or is_host:
                        yield mention
            earlier.add(name)


def _is_final(name: str, value: str, mentioned: str) -> bool:
    """Whether a value is probably used as it is, not expanded by the program or a script."""
    if name == mentioned:
        return name.endswith("PATH") and ":" in value  # `A: ${A}` is for a pipeline to fill in.
    return not re.search(r"\s", value) and not re.search(_HOLDS_A_TEMPLATE, name)


def _is_expanded(mention: Mention) -> bool:
    if mention.is_for_a_shell or mention.definition is None or mention.is_nested:
        return False
    is_static = "valueFrom" not in mention.definition.raw
    return mention.site != "hook" and (mention.site != "probe" or is_static)
