"""An object that needs a hook which is deleted before it runs, or is never applied."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, WARNING, Field, Finding, Label
from kpreflight.kube.pods import POD_HOLDERS
from kpreflight.kube.references import references
from kpreflight.kube.resource import Resource
from kpreflight.order import helm
from kpreflight.order.install import Install
from kpreflight.order.kinds import LONG_RUNNING
from kpreflight.order.marks import (
    ARGO_DELETE_POLICY,
    ARGO_HOOK,
    HELM_DELETE_POLICY,
    HELM_HOOK,
    has_unknown_marks,
    listed_in,
    mark,
    marks,
)
from kpreflight.rules.order.judge import Judge
from kpreflight.rules.order.startup import is_vital, providers_for

GONE = "order/hook-gone"


def check_hooks(judge: Judge) -> Iterator[Finding]:
    marked = filter(marks, (resource for unit in judge.units for resource in unit.resources))
    if not any(mark(each, ARGO_HOOK) or mark(each, HELM_HOOK) for each in marked):
        return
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
