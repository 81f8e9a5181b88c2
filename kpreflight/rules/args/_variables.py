"""Says what becomes of a doubtful variable, given the objects that may define it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.reference_sites import CONFIG_MAP, SECRET, SERVICE
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.args._mentions import Mention, doubtful_mentions
from kpreflight.rules.deployers import is_applied_as_written
from kpreflight.wording import closest, quoted

# What the kubelet, controllers, OLM and the usual webhooks add to a container.
_INJECTED = (
    r"\w+_SERVICE_(HOST|PORT\w*)|\w+_PORT_\d+_(TCP|UDP|SCTP)\w*|KUBERNETES_PORT"
    r"|JOB_COMPLETION_INDEX|OPERATOR_CONDITION_NAME|(?i:(HTTPS?|NO)_PROXY)"
    r"|AWS_(DEFAULT_REGION|REGION|ROLE_ARN|WEB_IDENTITY_TOKEN_FILE|CONTAINER_\w+)"
    r"|AZURE_(CLIENT_ID|TENANT_ID|FEDERATED_TOKEN_FILE|AUTHORITY_HOST)|(OTEL|DD|LWS)_\w+"
)
_OUTSIDE_THE_SPEC = ("HOSTNAME", "HOME", "PATH", "PWD", "USER", "LD_LIBRARY_PATH", "PYTHONPATH")
_SOURCES = {"configMapRef": CONFIG_MAP, "secretRef": SECRET}
_NEVER_EXPANDED = {
    "hook": ("lifecycle hooks", "use a shell: [sh, -c, '... \"$NAME\"']"),
    "httpGet": ("`httpGet`", "write the value itself, or use an exec action with a shell"),
    "path": ("`workingDir` and `mountPath`", "write the path itself"),
    "subPath": ("`subPath`", "use `subPathExpr`, with $(NAME)"),
}


def faults(resource: Resource, scope: Scope) -> Iterator[Finding]:
    for mention in doubtful_mentions(resource):
        wants_a_shell = mention.is_for_a_shell and mention.site == "hook"
        if mention.site in _NEVER_EXPANDED and not wants_a_shell:
            finding = _never_expanded(mention, scope)
        elif mention.is_for_a_shell:
            finding = _shell_variable(mention, scope)
        elif mention.definition and not _is_itself(mention):
            finding = _out_of_reach(mention, mention.definition, scope)
        else:
            finding = _undefined(mention, scope)
        if finding:
            yield finding


def _is_itself(mention: Mention) -> bool:
    return mention.definition is not None and mention.definition.path == mention.node.path[:-1]


def _effect(mention: Mention) -> str:
    return "the shell runs it as a command" if mention.in_script else "it stays as it is written"


def _is_imported(mention: Mention, scope: Scope) -> bool | None:
    """Whether `envFrom` defines the name. None if it may."""
    container = mention.container
    if not container["envFrom"].known or _has_unknown_names(container):
        return None
    verdict: bool | None = False
    for source in container["envFrom"]:
        prefix = source.get("prefix", "")
        for field, gk in _SOURCES.items():
            if field not in source or not mention.name.startswith(prefix):
                continue
            holders = scope.find(gk, source[field].get("name", ""), container.resource.namespace)
            keys = [_keys(holder) for holder in holders]
            if any(mention.name.removeprefix(prefix) in names for names in keys):
                return True
            if not keys or not all(keys):
                verdict = None
    return verdict


def _has_unknown_names(container: Node) -> bool:
    entries = container["env"]
    names = (entries.at(index, "name") for index in range(len(entries.raw or ())))
    return container.resource.is_unknown(entries.path) or not all(name.known for name in names)


def _keys(holder: Resource) -> set[str]:
    """Empty if they are unknown, or if something fills the object in later."""
    fields = ("data", "stringData")
    if any(holder.is_unknown((field,)) for field in fields):
        return set()
    return {key for field in fields for key in holder.data.get(field, ())}


def _is_meant_for_the_pod(mention: Mention, scope: Scope) -> bool:
    """Otherwise a pipeline may fill it in first."""
    return bool(
        mention.definition
        or mention.name in _OUTSIDE_THE_SPEC
        or is_applied_as_written(mention.node.resource)
        or _is_imported(mention, scope)
    )


def _never_expanded(mention: Mention, scope: Scope) -> Finding | None:
    if not _is_meant_for_the_pod(mention, scope):
        return None
    place, advice = _NEVER_EXPANDED[mention.site]
    fix = None
    if mention.site == "subPath" and not mention.is_for_a_shell:
        fix = Fix.unsafe("rename to `subPathExpr`", Edit.rename(mention.node, "subPathExpr"))
    effect = _effect(mention)
    message = f"Kubernetes expands no variables in {place}, so for {mention.written} {effect}"
    return Finding(mention.node, message, help=advice, fix=fix, rule="args/variable-not-expanded")


def _shell_variable(mention: Mention, scope: Scope) -> Finding | None:
    if not _is_meant_for_the_pod(mention, scope):
        return None
    name, node, definition = mention.name, mention.node, mention.definition
    advice, fix = f"write $({name}), which Kubernetes expands from `env`", None
    is_static = definition and "value" in definition
    if mention.site == "hook" or (mention.site == "probe" and not is_static):
        advice = f"use a shell: [sh, -c, '... \"${name}\"']"
    elif _is_itself(mention):
        advice = "write the whole value; the image's own variables cannot be extended here"
    elif name == "HOSTNAME" and not definition:
        advice = "define a variable from `fieldRef: metadata.name`, and write $(NAME)"
    elif definition and ":-" not in mention.written:
        mended = re.sub(rf"(?<!\$)\$(?:\{{{name}\}}|{name}\b)", f"$({name})", node.raw)
        # Expanding puts a secret's value on the command line, which the author may be avoiding.
        is_safe = mention.site != "env" and not definition.at("valueFrom", "secretKeyRef")
        fix = Fix(f"write $({name})", is_safe, (Edit.set(node, mended),))
    message = f"no shell expands {mention.written} here, so the program gets it as it is written"
    return Finding(node, message, help=advice, fix=fix, rule="args/shell-variable")


def _out_of_reach(mention: Mention, definition: Node, scope: Scope) -> Finding | None:
    name, rule = mention.name, "args/variable-not-expanded"
    if mention.is_nested:
        message = f"{mention.written} is inside another '$(', where Kubernetes does not expand it"
        advice = f"let the shell expand it: ${{{name}}}"
    elif mention.site == "probe":
        message = f"in a probe {mention.written} becomes empty, as its value comes from `valueFrom`"
        advice = f"let a shell expand it: [sh, -c, '... \"${name}\"']"
    elif _is_imported(mention, scope):
        return None
    else:
        message = f"{mention.written} stays as it is written, as {name} is defined further down"
        advice, rule = f"move {name} above this entry", "args/variable-defined-later"
    related = [Label(definition["name"], "defined here")]
    return Finding(mention.node, message, help=advice, related=related, rule=rule)


def _undefined(mention: Mention, scope: Scope) -> Finding | None:
    name, is_imported = mention.name, _is_imported(mention, scope)
    if mention.site == "probe" and is_imported is not False:
        message = f"a probe does not see `envFrom`, so Kubernetes leaves {mention.written} as it is"
        advice = f"let a shell expand it: [sh, -c, '... \"${name}\"']"
        return Finding(mention.node, message, help=advice, rule="args/variable-not-expanded")
    if is_imported or (is_imported is None and name not in _OUTSIDE_THE_SPEC):
        return None
    if re.fullmatch(_INJECTED, name) or _is_service_link(mention, scope):
        return None
    entries = () if _is_itself(mention) else mention.container["env"]
    names = [str(entry.get("name")) for entry in entries]
    advice, fix = f"define {name} in `env`, or write $$({name}) if the text is meant", None
    if name in _OUTSIDE_THE_SPEC:
        advice = f"Kubernetes cannot see the {name} of the image or the runtime; set it in `env`"
    elif guess := closest(name, [each for each in names if each != name], 0.85):
        advice = f"did you mean {quoted(guess)}?"
        mended = mention.node.raw.replace(mention.written, f"$({guess})")
        fix = Fix.unsafe(f"write $({guess})", Edit.set(mention.node, mended))
    is_fatal = mention.site == "subPathExpr"
    effect = "it cannot start" if is_fatal else _effect(mention)
    when = " before it" if _is_itself(mention) else ""
    return Finding(
        mention.node,
        f"{mention.written} names no variable that the container defines{when}, so {effect}",
        help=advice,
        fix=fix,
        severity=ERROR if is_fatal else WARNING,
    )


def _is_service_link(mention: Mention, scope: Scope) -> bool:
    service = mention.name.removesuffix("_PORT").lower().replace("_", "-")
    namespace = mention.node.resource.namespace
    return mention.name.endswith("_PORT") and bool(scope.find(SERVICE, service, namespace))
