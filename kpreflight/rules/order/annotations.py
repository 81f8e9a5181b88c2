"""Waves, weights and hooks that do not do what they say."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Edit, Field, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.order import argocd, helm
from kpreflight.order.install import Install
from kpreflight.order.kinds import LONG_RUNNING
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
from kpreflight.rules.order.startup import is_vital, providers_for
from kpreflight.units.layout import APPLICATION
from kpreflight.wording import closest, quoted

INVALID, GONE = "order/invalid-annotation", "order/hook-gone"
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
    has_hooks = False
    for unit in judge.units:
        for resource in unit.resources:
            if (found := marks(resource)) and not has_unknown_marks(resource):
                has_hooks = has_hooks or ARGO_HOOK in found or HELM_HOOK in found
                yield from _invalid(resource, found)
    for application in judge.index.of_kind(APPLICATION):
        for option in (
            application.at("spec", "syncPolicy", "syncOptions") if not application.unknown else ()
        ):
            yield from _misspelt(option, option.text or "", _CHOICES[SYNC_OPTIONS])
    if has_hooks:
        yield from _gone_hooks(judge)


def _invalid(resource: Resource, found: dict[str, str]) -> Iterator[Finding]:
    for key, text in found.items():
        node = resource.at("metadata", "annotations", key)
        if key in (WAVE, HOOK_WEIGHT) and as_integer(text) is None and "{{" not in text:
            message = f"`{key}` is {quoted(text)}, which is not an integer, so it counts as 0"
            yield Finding(node, message, help="use a whole number", rule=INVALID)
        elif key in _HOOK_NAMES:
            names = listed_in(resource, key) if key == ARGO_HOOK else helm.hooks_of(resource)
            for name in (n for n in names if n not in _HOOK_NAMES[key] and "{{" not in text):
                meant = closest(name, _HOOK_NAMES[key], 0.6)
                message = f"there is no hook {quoted(name)}, so {resource} is not applied for it"
                yield Finding(
                    node, message, help=meant and f"did you mean '{meant}'?", rule=INVALID
                )
        elif key in _CHOICES:
            for name in listed_in(resource, key):
                yield from _misspelt(node, name, _CHOICES[key])
        elif key not in _KEYS and (meant := closest(key, _KEYS, 0.93)) and meant not in found:
            fix = Fix.unsafe(f"rename to `{meant}`", Edit.rename(node, meant))
            message = f"nothing reads the annotation `{key}`; did you mean `{meant}`?"
            yield Finding(node, message, fix=fix, on_key=True, rule=INVALID)


def _misspelt(node: Node, name: str, choices: tuple[str, ...]) -> Iterator[Finding]:
    """Only a near miss: the tools gain new options."""
    name, known = name.partition("=")[0], {choice.lower(): choice for choice in choices}
    if name not in choices and (meant := closest(name.lower(), known, 0.9)):
        message = f"{quoted(name)} is ignored; did you mean '{known[meant]}'?"
        yield Finding(node, message, rule=INVALID)


def _gone_hooks(judge: Judge) -> Iterator[Finding]:
    for user in judge.index.of_kind(*POD_HOLDERS):
        install = judge.timeline.install_of(user.unit)
        for reference in references(user):
            if not is_vital(user, reference):
                continue
            providers = [p.resource for p in providers_for(judge, user, reference)]
            if len(providers) != 1 or providers[0].unit is not user.unit:
                continue
            hook = providers[0]
            if install.tool == "Helm" and _outlives(user, hook):
                yield Finding(
                    Field(user, reference.path),
                    f"{user} is a post-delete hook and needs {hook}, which is deleted before it",
                    help=f"make {hook} a post-delete hook too, or use pre-delete",
                    related=[Label(Field(hook, ("metadata", "name")), "part of the release")],
                    rule=GONE,
                    severity=ERROR,
                )
            elif (
                user in install.spots
                and hook.gk == reference.gk
                and (fate := _fate(hook, user, install))
            ):
                key, what = fate
                yield Finding(
                    Field(user, reference.path),
                    f"{user} needs {hook}, which is a hook that {what}",
                    help=f"remove `{key}` from {hook}",
                    related=[Label(Field(hook, ("metadata", "annotations", key)), "set here")],
                    rule=GONE,
                    severity=ERROR if key != HELM_HOOK else WARNING,
                )


def _outlives(user: Resource, needed: Resource) -> bool:
    is_kept = needed.at("metadata", "annotations", "helm.sh/resource-policy").raw == "keep"
    return "post-delete" in helm.hooks_of(user) and not (helm.hooks_of(needed) or is_kept)


def _fate(hook: Resource, user: Resource, install: Install) -> tuple[str, str] | None:
    """The annotation that keeps the hook from its user, and how."""
    if not marks(hook) or has_unknown_marks(hook) or install.tool not in ("Helm", "Argo CD"):
        return None
    if hook not in install.spots:
        events = helm.hooks_of(hook)
        is_unrun = install.tool == "Helm" and set(events) <= set(helm.HOOKS)
        return (HELM_HOOK, "a first install does not run") if is_unrun and events else None
    if marks(user) and user.gk not in LONG_RUNNING:
        return None  # Hooks are deleted only when all of their kind have run.
    if not (listed_in(hook, HELM_HOOK) or listed_in(hook, ARGO_HOOK)):
        return None
    if "hook-succeeded" in listed_in(hook, HELM_DELETE_POLICY):
        return HELM_DELETE_POLICY, "is deleted as soon as the hooks succeed"
    if install.tool == "Argo CD" and "HookSucceeded" in listed_in(hook, ARGO_DELETE_POLICY):
        return ARGO_DELETE_POLICY, "is deleted as soon as the sync succeeds"
    return None
