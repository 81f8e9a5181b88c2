"""Annotations of a pod that the API server reads."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kpreflight.findings import ERROR, Finding
from kpreflight.kube.node import Node
from kpreflight.kube.pods import containers
from kpreflight.rules.api.constraints import CONFLICT, INVALID, refused
from kpreflight.rules.api.formats import RELATIVE_PATH
from kpreflight.rules.registry import rule

_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
_SECCOMP = ("seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.")
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_MIRROR = "kubernetes.io/config.mirror"
_READ = (_APP_ARMOR, *_SECCOMP, _DELETION_COST, _MIRROR)
_PROFILE_TYPES = {"runtime/default": "RuntimeDefault", "unconfined": "Unconfined"}


@rule(INVALID, ERROR, ("core.Pod", "core.PodTemplateSpec"), also=(CONFLICT,))
def pod_annotations(template: Node) -> Iterator[Finding]:
    for key in template.raw.get("metadata", {}).get("annotations", ()):
        if key.startswith(_READ):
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
    if key.startswith(_SECCOMP) and text != "docker/default":
        return _profile(text) or (None if RELATIVE_PATH.holds(text[10:]) else "must be relative")
    return None


def _profile(text: str) -> str | None:
    is_valid = text in _PROFILE_TYPES or text.startswith("localhost/")
    return None if is_valid else "must be 'runtime/default', 'unconfined' or 'localhost/NAME'"


def _app_armor(name: str, text: str, pod: Node) -> str | None:
    container = next((each for each in containers(pod) if each.get("name") == name), None)
    if container is None:
        return "is for a container that the pod does not have"
    if problem := text and _profile(text):
        return problem
    field = container.at("securityContext", "appArmorProfile")
    if not field and pod.resource.kind != "Pod":
        field = pod.at("securityContext", "appArmorProfile")
    meant = {"type": "Localhost", "localhostProfile": text.removeprefix("localhost/")}
    if text in _PROFILE_TYPES:
        meant = {"type": _PROFILE_TYPES[text]}
    return "must agree with `appArmorProfile`" if field and field.value != meant else None
