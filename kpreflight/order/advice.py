"""The edit that puts a provider before its user."""

from __future__ import annotations

import os

from kpreflight.order.argocd import HEALTH_CHECK_KEY, PHASES, ArgoCD, phase_of, wave_of
from kpreflight.order.faults import Fault, Meeting
from kpreflight.order.flux import Flux
from kpreflight.order.helm import Helm, hooks_of, weight_of
from kpreflight.order.install import Install
from kpreflight.order.kinds import NAMESPACE
from kpreflight.order.marks import ARGO_HOOK, HELM_HOOK, HOOK_WEIGHT, WAVE
from kpreflight.order.timeline import Order, Timeline
from kpreflight.units.layout import APPLICATION, APPLICATION_SET
from kpreflight.wording import quoted


def remedy(fault: Fault, timeline: Timeline) -> str:
    meeting = fault.meeting
    install = meeting.install if meeting else None
    if meeting and isinstance(install, ArgoCD):
        return _by_waves(meeting, fault, timeline)
    if meeting and isinstance(install, Helm):
        return _by_hooks(meeting)
    if meeting and install is fault.install is fault.supplier and not isinstance(install, Flux):
        return _by_files(meeting)
    if fault.install.deployer and fault.install.deployer.gk == APPLICATION:
        return "put both Applications under one parent Application, in different sync waves"
    return _by_dependencies(fault, timeline)


def _by_waves(meeting: Meeting, fault: Fault, timeline: Timeline) -> str:
    _, user, provider = meeting
    is_in_a_later_wave = fault.order == Order.LATER and user is not provider
    if provider.gk == APPLICATION_SET and not is_in_a_later_wave:
        how = "a `RollingSync` strategy" if user is provider else "one `RollingSync` ApplicationSet"
        return f"order the Applications with {how}, or set `syncPolicy.retry.limit: -1`"
    is_chart = provider is meeting.install.deployer
    phase, wave = ("Sync", 0) if is_chart else (phase_of(provider) or "Sync", wave_of(provider))
    own_phase = phase_of(user) or "Sync"
    edits = []
    if PHASES.index(own_phase) < PHASES.index(phase):
        return (
            f"make {provider} a {own_phase} hook with a sync wave below {wave_of(user)},"
            f" or give {user} `{ARGO_HOOK}: {phase}` and a sync wave above {wave}"
        )
    if own_phase == phase and wave_of(user) <= wave:
        edits.append(f'set `{WAVE}: "{wave + 1}"` on {user}')
        if not is_chart:
            edits[0] += f', or "{wave_of(user) - 1}" on {provider}'
    if provider.gk == APPLICATION and not is_chart and timeline.awaits_applications is False:
        edits.append(f"waves wait for an Application only with `{HEALTH_CHECK_KEY}` in argocd-cm")
    return "; ".join(edits) or f"move {user} to an Application in a later wave than {provider}"


def _by_hooks(meeting: Meeting) -> str:
    _, user, provider = meeting
    events = [event for event in hooks_of(user) if event.endswith("-install")]
    if not events:
        if hooks_of(provider):
            return f"make {provider} a pre-install hook, or an ordinary template"
        return f"give {user} `{HELM_HOOK}: post-install` and install with `--wait`"
    weight = f'`{HOOK_WEIGHT}: "{weight_of(user) - 1}"`'
    if events[0] in hooks_of(provider):
        return f"give {provider} {weight}"
    return f"give {provider} `{HELM_HOOK}: {events[0]}` and {weight}, or run {user} later"


def _by_files(meeting: Meeting) -> str:
    _, user, provider = meeting
    if provider.gk != NAMESPACE:
        return f"apply {user} in a second command, after `kubectl wait` for {provider}"
    if meeting.install.units[0].kind != "plain":
        return f"list {provider} first, or drop `sortOptions`"
    if user.stream is provider.stream:
        return f"move {provider} to the top of the file"
    return f"name its file so that it sorts first: 00-{os.path.basename(provider.stream.path)}"


def _by_dependencies(fault: Fault, timeline: Timeline) -> str:
    user, supplier = fault.install, fault.supplier
    if isinstance(user, Helm) and isinstance(supplier, Helm) and not fault.is_deadlock:
        return f"add {_name(supplier)} to `dependsOn` of {user}"
    waiter, awaited = _kustomization(user), _kustomization(supplier)
    if waiter is awaited or waiter in supplier.lineage():
        moved = fault.meeting.user if fault.meeting else fault.need.user
        after = _name(awaited) if awaited.deployer else "the first"
        return f"move {moved} to a Kustomization of its own with `dependsOn` {after}"
    if fault.order == Order.LATER:
        return f"{awaited} waits for {waiter}; turn that `dependsOn` round"
    needs_wait = fault.provider.spot and not (
        fault.provider.spot.is_awaited if supplier is awaited else supplier in timeline.awaited
    )
    edits = [f"set `wait: true` on {awaited}"] if needs_wait else []
    if timeline.compare(awaited.unseen, fault.need.spot) < Order.EARLIER:
        edits.insert(0, f"add {_name(awaited)} to `dependsOn` of {waiter}")
    return ", and ".join(edits) or f"remove `disableWait` from {supplier}"


def _kustomization(install: Install) -> Install:
    return next((each for each in install.lineage() if isinstance(each, Flux)), install)


def _name(install: Install) -> str:
    return quoted(install.deployer.name if install.deployer else install.source)
