"""Gathers the faults of one cluster or folder, and words them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kpreflight.findings import ERROR, Field, Finding, Label
from kpreflight.kube.producers import is_external
from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import LOOSE, Unit
from kpreflight.kube.world import Cluster, Scope, may_share_namespace
from kpreflight.order.advice import remedy
from kpreflight.order.faults import Fault, Need, unmet
from kpreflight.order.install import Install, Spot
from kpreflight.order.marks import WAVE, mark
from kpreflight.order.providers import Provider, Unseen
from kpreflight.order.timeline import Order, Timeline
from kpreflight.source.files import display_path
from kpreflight.source.paths import FieldPath
from kpreflight.wording import counted

NAME = ("metadata", "name")
NEEDED_LATER = "order/needed-later"  # Each such need is its user's own, and has its own finding.


class _Case(NamedTuple):
    rule: str
    fault: Fault
    path: FieldPath
    claim: str  # Reads after the user: "needs its CRD".
    help: str | None
    related: Sequence[Label]
    others: list[Resource]  # With the same cause.


class Judge:
    def __init__(self, index: Cluster | Scope, units: list[Unit]) -> None:
        self.index, self.units, self.world = index, units, index.world
        self.timeline = self.world.derived(Timeline)
        self.unseen = Unseen(index, units, self.timeline)
        self.installs = list(dict.fromkeys(map(self.timeline.install_of, units)))
        self._is_deployed = any(unit.deployer for unit in units)
        self._cases: dict[object, _Case] = {}
        self._faulty: set[Resource] = set()

    def placed(self, resources: Sequence[Resource]) -> Iterator[tuple[Resource, Spot]]:
        return ((r, spot) for r in resources if (spot := self.timeline.spot(r)))

    def provider(self, resource: Resource, is_indirect: bool = False) -> Provider:
        return Provider(resource, self.timeline.spot(resource), is_indirect=is_indirect)

    def unmet(self, need: Need, providers: Sequence[Provider]) -> Fault | None:
        return unmet(self.timeline, need, providers)

    def exists(self, gk: str, name: str, namespace: str | None = None) -> bool:
        """Whether the object is there beforehand: listed, dumped, or applied by hand."""
        world = self.world
        known = [*world.state.named(gk, name)] if world.state else []
        if self._is_deployed and (loose := world.clusters.get(LOOSE)):
            known += (r for r in loose.named(gk, name) if "bootstrap" in display_path(r.unit.root))
        if any(may_share_namespace(r.namespace, namespace) for r in known):
            return True
        return is_external(world.settings, gk, name, namespace or "default")

    def report(
        self,
        rule: str,
        fault: Fault,
        path: FieldPath,
        claim: str,
        help: str | None = None,
        related: Sequence[Label] = (),
    ) -> None:
        """An object gets its first fault only, and objects with one cause share a finding."""
        user = fault.need.user
        if user in self._faulty and not fault.is_deadlock:
            return
        self._faulty.add(user)
        # A race is mended by moving the provider; a deadlock has to be mended at each user.
        stuck = fault.install if fault.is_deadlock else None
        cause = (user, fault.provider.resource) if rule == NEEDED_LATER else (rule, fault.severity)
        case = _Case(rule, fault, path, claim, help, related, [])
        first = self._cases.setdefault((cause, stuck, fault.supplier), case)
        if first.fault.need.user is not user:
            first.others.append(user)

    def findings(self) -> Iterator[Finding]:
        seen: set[tuple[Resource, Install]] = set()
        for case in self._cases.values():
            key = case.fault.need.user, case.fault.supplier
            if key not in seen or case.rule == NEEDED_LATER:
                seen.add(key)
                yield self._finding(case)

    def _finding(self, case: _Case) -> Finding:
        fault, provider = case.fault, case.fault.provider.resource
        related = [Label(Field(provider, _order_field(provider)), _when(fault)), *case.related]
        if fault.meeting:
            ends = {fault.meeting.user: fault.need.user, fault.meeting.provider: fault.provider}
            for anchor, end in ends.items():
                if anchor not in (provider, fault.need.user):
                    related.append(Label(Field(anchor, _order_field(anchor)), f"applies {end}"))
        if others := list(dict.fromkeys(case.others)):
            more = f" and {counted(len(others) - 1, 'more object')}" if others[1:] else ""
            related.append(Label(Field(others[0], NAME), f"the same goes for this{more}"))
        return Finding(
            Field(fault.need.user, case.path),
            f"{fault.need.user} {case.claim}, which {_timing(fault)}; {_outcome(fault)}",
            help=case.help or remedy(fault, self.timeline),
            related=related,
            rule=case.rule,
            severity=fault.severity,
        )


def _order_field(resource: Resource) -> FieldPath:
    return ("metadata", "annotations", WAVE) if mark(resource, WAVE) else NAME


def _when(fault: Fault) -> str:
    spot = fault.provider.spot
    has_steps = spot and fault.supplier is fault.install and fault.install.tool != "kubectl"
    return f"applied in step '{spot.step.title}'" if spot and has_steps else "needed first"


def _timing(fault: Fault) -> str:
    is_own = fault.supplier is fault.install
    who = fault.install.tool if is_own else repr(fault.supplier)
    if fault.is_deadlock or fault.order == Order.LATER:
        return f"{who} applies only afterwards"
    if is_own:
        return f"{who} does not wait for"
    return f"{who} may not have ready by then"


def _outcome(fault: Fault) -> str:
    install = fault.install
    if fault.is_deadlock:
        return f"a first install {'never finishes' if fault.severity == ERROR else 'can hang'}"
    if install.retries == "unlimited":
        return f"a first install fails until {install.tool} retries"
    if install.retries == "bounded":
        return f"a first install fails unless one of {install.tool}'s few retries passes"
    return f"the first {'`kubectl apply`' if install.tool == 'kubectl' else 'install'} fails"
