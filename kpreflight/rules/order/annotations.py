"""Waves, weights and hooks that no tool understands."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import Edit, Finding, Fix
from kpreflight.kube.node import Node
from kpreflight.kube.resource import Resource
from kpreflight.order import argocd, helm
from kpreflight.order.marks import (
    ARGO_DELETE_POLICY,
    ARGO_HOOK,
    HELM_DELETE_POLICY,
    HELM_HOOK,
    HOOK_WEIGHT,
    SYNC_OPTIONS,
    WAVE,
    as_integer,
    has_unknown_marks,
    listed_in,
    marks,
)
from kpreflight.rules.order.judge import Judge
from kpreflight.units.layout import APPLICATION
from kpreflight.wording import closest, quoted

INVALID = "order/invalid-annotation"
_KEYS = (
    WAVE,
    ARGO_HOOK,
    ARGO_DELETE_POLICY,
    SYNC_OPTIONS,
    HELM_HOOK,
    HOOK_WEIGHT,
    HELM_DELETE_POLICY,
)
_CHOICES = {
    ARGO_DELETE_POLICY: ("HookSucceeded", "HookFailed", "BeforeHookCreation"),
    SYNC_OPTIONS: ("CreateNamespace", "SkipDryRunOnMissingResource", "ServerSideApply"),
}
_HOOK_NAMES = {ARGO_HOOK: argocd.HOOKS, HELM_HOOK: (*helm.HOOKS, "crd-install", "test-failure")}


def check_annotations(judge: Judge) -> Iterator[Finding]:
    for unit in judge.units:
        for resource in unit.resources:
            if (found := marks(resource)) and not has_unknown_marks(resource):
                yield from _invalid(resource, found)
    for application in judge.index.of_kind(APPLICATION):
        options = application.at("spec", "syncPolicy", "syncOptions")
        for option in options if options.known else ():
            yield from _misspelt(option, option.text or "", _CHOICES[SYNC_OPTIONS])


def _invalid(resource: Resource, found: dict[str, str]) -> Iterator[Finding]:
    for key, text in found.items():
        if "{{" in text:
            continue
        node = resource.at("metadata", "annotations", key)
        if key in (WAVE, HOOK_WEIGHT) and as_integer(text) is None:
            message = f"`{key}` is {quoted(text)}, which is not an integer, so it counts as 0"
            yield Finding(node, message, help="use a whole number", rule=INVALID)
        elif key in _HOOK_NAMES:
            names = listed_in(resource, key) if key == ARGO_HOOK else helm.hooks_of(resource)
            for name in (n for n in names if n not in _HOOK_NAMES[key]):
                meant = closest(name, _HOOK_NAMES[key], 0.6)
                message = f"there is no hook {quoted(name)}, so {resource} is not applied for it"
                advice = f"did you mean '{meant}'?" if meant else None
                yield Finding(node, message, help=advice, rule=INVALID)
        elif key in _CHOICES:
            for name in listed_in(resource, key):
                yield from _misspelt(node, name, _CHOICES[key])
        elif key not in _KEYS and (meant := closest(key, _KEYS, 0.93)) and meant not in found:
            fix = Fix.unsafe(f"rename to `{meant}`", Edit.rename(node, meant))
            message = f"nothing reads the annotation `{key}`; did you mean `{meant}`?"
            yield Finding(node, message, fix=fix, on_key=True, rule=INVALID)


def _misspelt(node: Node, name: str, choices: tuple[str, ...]) -> Iterator[Finding]:
    """Only a near miss: the tools gain new options."""
    name = name.partition("=")[0]
    if name not in choices and (meant := closest(name, choices, 0.9)):
        message = f"{quoted(name)} is ignored; did you mean '{meant}'?"
        yield Finding(node, message, rule=INVALID)
