"""What charts and operators install that no manifest shows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kpreflight.kube.resource import Resource
from kpreflight.kube.unit import Unit
from kpreflight.kube.world import Index
from kpreflight.order import DEFINERS, SUBSCRIPTION
from kpreflight.order.install import Spot
from kpreflight.order.kinds import spec_of
from kpreflight.order.timeline import Timeline
from kpreflight.settings import Table
from kpreflight.shipped import table
from kpreflight.source.documents import read_all
from kpreflight.source.paths import dig


class Provider(NamedTuple):
    """Something that an object needs, or that makes what it needs."""

    resource: Resource  # What to point at: the object, or the deployer of a chart.
    spot: Spot | None  # None when its time is not known.
    chart: str | None = None
    aliases: Sequence[str] = ()  # Charts that bring the same.
    is_indirect: bool = False  # A controller makes the needed thing, some time after the apply.

    def __repr__(self) -> str:
        return f"chart {self.chart}" if self.chart else repr(self.resource)


class Unseen:
    """The providers in one cluster or folder, by API group or by kind."""

    def __init__(self, index: Index, units: list[Unit], timeline: Timeline) -> None:
        self.serving: dict[str, list[Provider]] = defaultdict(list)
        self.intercepting: list[tuple[Provider, Table]] = []
        self.any_crd: list[Provider] = []  # Unrendered sources named like `crds`.
        self.without_crds: dict[str, tuple[Provider, str]] = {}  # With the value that adds them.
        self._namesakes: dict[str, list[Provider]] = defaultdict(list)
        self._timeline = timeline
        for unit in units:
            self._add_charts(unit)
        for subscription in index.of_kind(SUBSCRIPTION):
            package = spec_of(subscription)["name"].text or ""
            self._add_namesake(package, self._indirect(subscription))
            for row in self._rows(package):
                for name in row.get("serves", ()):
                    self.serving[name].append(self._indirect(subscription))
        for gk, (group, path) in DEFINERS.items():
            for definer in index.of_kind(gk):
                spec = spec_of(definer)
                defined = f"{group or spec['group'].text}/{spec.at(*path).text}"
                self.serving[defined].append(self._indirect(definer))

    def of_kind(self, gk: str) -> list[Provider]:
        return [*self.serving.get(gk, ()), *self.serving.get(gk.partition("/")[0], ())]

    def named_after(self, gk: str) -> list[Provider]:
        """Operators outside the table whose name suggests that they serve the kind."""
        group, _, kind = gk.partition("/")
        words = dict.fromkeys((*group.split(".")[:-1], kind.lower())) if "." in group else ()
        return [provider for word in words for provider in self._namesakes.get(word, ())]

    def _add_namesake(self, name: str, provider: Provider) -> None:
        subject = name.removesuffix("-operator")
        if (subject != name or provider.is_indirect) and not self._rows(name):
            self._namesakes[subject.replace("-", "")].append(provider)

    def _indirect(self, resource: Resource) -> Provider:
        return Provider(resource, self._timeline.spot(resource), is_indirect=True)

    def _rows(self, chart: str) -> list[Table]:
        rows = (*table("providers")["providers"], *self._timeline.world.settings.providers)
        return [row for row in rows if chart in row["charts"]]

    def _add_charts(self, unit: Unit) -> None:
        deployer = unit.deployer
        if deployer is None:
            return
        spot = self._timeline.install_of(unit).unseen
        if not unit.complete and "crd" in f"{deployer.name} {unit.chart}":
            self.any_crd.append(Provider(deployer, spot))
        for chart in dict.fromkeys(filter(None, (unit.chart, *unit.missing_charts))):
            if not unit.complete:
                self._add_namesake(chart, Provider(deployer, spot, chart, (chart,)))
            for row in self._rows(chart):
                provider = Provider(deployer, spot, chart, row["charts"])
                values = _Values(deployer, unit, chart)
                if not unit.complete and values.install_crds(row):
                    for name in row.get("serves", ()):
                        self.serving[name].append(provider)
                elif not unit.complete and values.overlook_crds(row):
                    switch = provider, row["crds-values"][0]
                    self.without_crds |= dict.fromkeys(row.get("serves", ()), switch)
                is_unseen = not unit.complete or row.get("registers-at-run-time")
                if is_unseen and "intercepts" in row and values.keep_webhooks(row):
                    self.intercepting.append((provider, row))


class _Values:
    """The Helm values that a deployer states inline."""

    def __init__(self, deployer: Resource, unit: Unit, chart: str) -> None:
        spec = spec_of(deployer)
        sources = [*spec["sources"]] or [spec["source"]]
        own = [s for s in sources if s["chart"].text == chart] or sources
        self._helm = helm = own[0]["helm"]
        self._trees = [
            spec["values"].mapping,
            helm["valuesObject"].mapping,
            *read_all(helm["values"].text or ""),
        ]
        self._skips_crds = helm.get("skipCrds") or spec.at("install", "crds").text == "Skip"
        is_wrapped = bool(unit.missing_charts)
        self._has_more = is_wrapped or bool(spec["valuesFrom"] or helm["valueFiles"])

    def _settings(self, paths: list[str]) -> list[str]:
        found = [p["value"].raw for p in self._helm["parameters"] if p["name"].text in paths]
        found += [dig(tree, *path.split(".")) for tree in self._trees for path in paths]
        return [str(value).lower() for value in found if value is not None]

    def install_crds(self, row: Table) -> bool:
        settings = self._settings(row.get("crds-values", []))
        if settings:
            return "true" in settings
        return self._has_more if row.get("crds-opt-in") else not self._skips_crds

    def overlook_crds(self, row: Table) -> bool:
        """Whoever turns them off in so many words installs them another way."""
        paths = row.get("crds-values", [])
        return bool(paths) and not self._skips_crds and not self._settings(paths)

    def keep_webhooks(self, row: Table) -> bool:
        return {"false", "ignore"}.isdisjoint(self._settings(row.get("webhook-values", [])))
