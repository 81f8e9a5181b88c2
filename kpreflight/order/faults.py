"""Whether a need is met in time, and how bad it is when it is not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kpreflight.findings import ERROR, INFO, WARNING, Severity
from kpreflight.kube.resource import Resource
from kpreflight.order.bootstrap import bootstrapped_names
from kpreflight.order.install import Install, Moment, Spot
from kpreflight.order.kubectl import Kubectl
from kpreflight.order.providers import Provider
from kpreflight.order.timeline import Order, Timeline
from kpreflight.units.layout import APPLICATION

# Something that this many installs provide is sure to be there in time.
_MOST_PROVIDERS = 30


class Need(NamedTuple):
    user: Resource
    spot: Spot  # When the need arises.
    stuck: Moment | None  # What does not come while the need is not met.
    wanted: Order = Order.EARLIER


class Meeting(NamedTuple):
    """The nearest install that leads to both ends, and which of its objects leads to each."""

    install: Install
    user: Resource
    provider: Resource


class Fault(NamedTuple):
    need: Need
    provider: Provider
    supplier: Install  # The provider's.
    order: Order
    is_deadlock: bool
    severity: Severity
    meeting: Meeting | None

    @property
    def install(self) -> Install:
        return self.need.spot.step.install


def unmet(timeline: Timeline, need: Need, providers: Sequence[Provider]) -> Fault | None:
    """The mildest fault over all providers; None if any of them is in time, or may be."""
    if len(providers) > _MOST_PROVIDERS:
        return None
    faults = []
    for provider in providers:
        fault = _fault(timeline, need, provider)
        if fault is None:
            return None
        faults.append(fault)
    return min(faults, key=lambda fault: (fault.is_deadlock, -fault.order), default=None)


def if_hanging(fault: Fault | None) -> Fault | None:
    """For a need that is likely and not certain: only a deadlock counts, and as a warning."""
    return fault._replace(severity=WARNING) if fault and fault.is_deadlock else None


def _fault(timeline: Timeline, need: Need, provider: Provider) -> Fault | None:
    spot = provider.spot
    if spot is None:
        return None
    order = timeline.compare(spot, need.spot)
    if provider.is_indirect and spot.step is need.spot.step:
        order = min(order, Order.UNORDERED)
    if order >= need.wanted:
        return None
    user, supplier = need.spot.step.install, spot.step.install
    meeting = _meeting(need.user, user, provider.resource, supplier)
    is_deadlock = need.stuck is not None and timeline.holds_up(need.stuck, spot)
    if is_deadlock and not (meeting and _is_assumed(timeline, meeting, user)):
        severity = ERROR
    elif meeting is None or _is_left_to_a_person(meeting, user, supplier):
        return None
    elif is_deadlock:
        severity = WARNING
    elif isinstance(user, Kubectl) and not user.is_one_command(need.user, provider.resource):
        return None
    else:
        severity = INFO if _is_harmless_race(meeting, need.spot, spot) else WARNING
    charts = {*provider.aliases, *(unit.chart for unit in supplier.units if supplier is not user)}
    if charts - {None} and (bootstrapped := timeline.world.derived(bootstrapped_names)):
        if not charts.isdisjoint(bootstrapped):
            return None
        # Whoever installs some things by hand may install these too.
        severity = WARNING if severity == ERROR else severity
    return Fault(need, provider, supplier, order, is_deadlock, severity, meeting)


def _is_harmless_race(meeting: Meeting, needing: Spot, needed: Spot) -> bool:
    user = needing.step.install
    is_by_hand = isinstance(meeting.install, Kubectl) and user is not meeting.install
    # An ApplicationSet makes its Applications at once, whoever applies it.
    is_by_hand = is_by_hand and meeting.user is not meeting.provider
    # Whether a later hook comes in time depends on `helm install --wait`.
    may_wait = user.tool == "Helm" and not user.deployer and needed.step.index < needing.step.index
    return user.retries == "unlimited" or is_by_hand or may_wait


def _meeting(
    user: Resource, install: Install, provider: Resource, supplier: Install
) -> Meeting | None:
    towards_provider: dict[Install, Resource] = {}
    for each in supplier.lineage():
        towards_provider[each] = provider
        provider = each.anchor or provider
    for each in install.lineage():
        if each in towards_provider:
            return Meeting(each, user, towards_provider[each])
        user = each.anchor or user
    return None


def _is_assumed(timeline: Timeline, meeting: Meeting, user: Install) -> bool:
    """Whether the deadlock rests on something that the inputs do not show."""
    install = meeting.install
    if install is user:
        return install.deployer is None and install.units[0].kind != "helm"
    return meeting.user.gk == APPLICATION and timeline.awaits_applications is None


def _is_left_to_a_person(meeting: Meeting, user: Install, supplier: Install) -> bool:
    shared = set(meeting.install.lineage())
    return any(each.is_manual for each in {*user.lineage(), *supplier.lineage()} - shared)
