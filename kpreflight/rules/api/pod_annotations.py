"""Annotations of a pod that the API server reads."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from kpreflight.findings import ERROR, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import containers
from kpreflight.rules.api.constraints import INVALID, refused
from kpreflight.rules.api.formats import RELATIVE_PATH
from kpreflight.rules.registry import rule

_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
_SECCOMP = "container.seccomp.security.alpha.kubernetes.io/"
_POD_SECCOMP = "seccomp.security.alpha.kubernetes.io/pod"
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_MIRROR = "kubernetes.io/config.mirror"
_WHOLE_KEYS = (_POD_SECCOMP, _DELETION_COST, _MIRROR)
_PROFILE_TYPES = {"runtime/default": "RuntimeDefault", "unconfined": "Unconfined"}


def _read_by_the_server(raw: dict[str, Any]) -> list[str]:
    keys = raw.get("metadata", {}).get("annotations", ())
    return [key for key in keys if key in _WHOLE_KEYS or key.startswith((_APP_ARMOR, _SECCOMP))]


@rule(
    INVALID,
    ERROR,
    ("core.Pod", "core.PodTemplateSpec"),
    unless=lambda raw: not _read_by_the_server(raw),
)
def pod_annotations(template: Node) -> Iterator[Finding]:
    for key in _read_by_the_server(template.raw):
        annotation = template.at("metadata", "annotations", key)
        if annotation.known and (problem := _problem(key, annotation.raw, template["spec"])):
            yield refused(annotation, problem)


def _problem(key: str, text: str, pod: Node) -> str | None:
    if key == _MIRROR:
        return None if pod.get("nodeName") else "needs `nodeName`"
    if key == _DELETION_COST:
        is_valid = re.fullmatch(r"0|-[0-9]{1,10}|[1-9][0-9]{0,9}", text)
        return None if is_valid and -(2**31) <= int(text) < 2**31 else "must be a 32-bit integer"
    if key.startswith(_APP_ARMOR):
        return _app_armor(key.removeprefix(_APP_ARMOR), text, pod)
    return _seccomp(key, text, pod)


def _profile(text: str, field: Node) -> str | None:
    """`field` is the newer way to say the same."""
    meant = {"type": "Localhost", "localhostProfile": text.removeprefix("localhost/")}
    if text in _PROFILE_TYPES:
        meant = {"type": _PROFILE_TYPES[text]}
    elif not text.startswith("localhost/"):
        return "must be 'runtime/default', 'unconfined' or 'localhost/NAME'"
    return f"must agree with `{field.key}`" if field and field.value != meant else None


def _container(name: str, pod: Node) -> Node | None:
    return next((each for each in containers(pod) if each.get("name") == name), None)


def _seccomp(key: str, text: str, pod: Node) -> str | None:
    if text.startswith("localhost/") and not RELATIVE_PATH.holds(text.removeprefix("localhost/")):
        return "must have a relative path after 'localhost/'"
    holder = pod if key == _POD_SECCOMP else _container(key.removeprefix(_SECCOMP), pod)
    # The annotation of a container that does not exist has no field to agree with.
    field = (holder or pod["containers"]).at("securityContext", "seccompProfile")
    return _profile("runtime/default" if text == "docker/default" else text, field)


def _app_armor(name: str, text: str, pod: Node) -> str | None:
    container = _container(name, pod)
    if container is None:
        return "is for a container that the pod does not have"
    field = container.at("securityContext", "appArmorProfile")
    if not field and pod.resource.kind != "Pod":
        field = pod.at("securityContext", "appArmorProfile")
    return _profile(text, field) if text else None
