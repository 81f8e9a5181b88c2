"""A Rollout against the VirtualServices and the DestinationRule that it steers."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT, each
from kpreflight.kube.resource import Resource
from kpreflight.kube.world import Scope
from kpreflight.rules.links import certainty
from kpreflight.rules.registry import cross_rule
from kpreflight.rules.rollout._canary import canary_of
from kpreflight.rules.rollout._targets import destination_rule_of, virtual_services_of
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.wording import closest, listed, quoted

# The sections of a VirtualService, and the field with which a Rollout picks their routes.
_PICKED_BY = {"http": "routes", "tls": "tlsRoutes", "tcp": "tcpRoutes"}
_SUBSETS = ("stableSubsetName", "canarySubsetName")


@cross_rule("rollout/istio-route", ERROR, ROLLOUT)
def istio_routes(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for named in virtual_services_of(rollout.root):
        if routes := named.target(scope):
            for finding in _faults(named.node.parent, routes.root["spec"]):
                finding.severity = certainty(rollout, routes)
                yield finding


def _faults(entry: Node, spec: Node) -> Iterator[Finding]:
    if not any(section in spec for section in _PICKED_BY):
        message = f"{spec.resource} has no http, tls or tcp routes"
        yield Finding(entry["name"], message, related=[Label(spec, "defined here")])
    for section, field in _PICKED_BY.items():
        routes, picks = spec[section], entry[field]
        if not len(routes):
            continue
        if picks.value not in (None, []):
            for pick in filter(None, picks):
                picked = [route for route in routes if _is_picked(route, pick, section)]
                yield from _lacks_destinations(entry, picked[:1] if section == "http" else picked)
                if not picked:
                    yield _no_such_route(pick, routes)
        elif not is_misplaced(picks):
            yield from _unpicked(entry, routes, field)


def _is_picked(route: Node, pick: Node, section: str) -> bool:
    if section == "http":
        return bool(route["name"].text == pick.value)
    ports = {match["port"].integer or 0 for match in route["match"]} or {0}
    hosts = {host.text for host in each(route, ("match", "*", "sniHosts", "*"))}
    return ports == {pick["port"].integer or 0} and hosts == {h.text for h in pick["sniHosts"]}


def _no_such_route(pick: Node, routes: Node) -> Finding:
    related = [Label(routes, "its routes")]
    if routes.key != "http":
        message = f"no {routes.key} route of {routes.resource} matches this port and these hosts"
        return Finding(pick, message, related=related)
    names = [name for route in routes if (name := route["name"].text)]
    meant = names[0] if len(names) == 1 else closest(str(pick.raw), names)
    return Finding(
        pick,
        f"{routes.resource} has no http route named {quoted(pick.raw)}",
        related=related,
        help=f"it has {listed(map(quoted, names))}" if names else "give the route a `name`",
        fix=Fix.unsafe(f"use '{meant}'", Edit.set(pick, meant)) if meant else None,
    )


def _unpicked(entry: Node, routes: Node, field: str) -> Iterator[Finding]:
    """With none named, there must be only one to choose, whatever the section."""
    managed = canary_of(entry.resource.root).at("trafficRouting", "managedRoutes")
    managed_names = {route["name"].text for route in managed} - {None}
    own = [route for route in routes if route["name"].text not in managed_names]
    if len(own) > 1:
        yield Finding(
            entry["name"],
            f"{routes.resource} has {len(own)} {routes.key} routes, so `{field}` must pick",
            related=[Label(routes, "its routes")],
        )
    elif len(routes) == 1 or (own and not own[0]["name"].text):
        yield from _lacks_destinations(entry, own)


def _lacks_destinations(entry: Node, routes: list[Node]) -> Iterator[Finding]:
    canary = canary_of(entry.resource.root)
    subsets, ping_pong = canary.at("trafficRouting", "istio", "destinationRule"), canary["pingPong"]
    if subsets:
        what, needed = "subset", [subsets[name] for name in _SUBSETS]
    elif "stableService" not in canary and "canaryService" not in canary:
        what, needed = "Service", [ping_pong["pingService"], ping_pong["pongService"]]
    else:
        what, needed = "Service", [canary["stableService"], canary["canaryService"]]
    for route in routes:
        destinations = [item["destination"] for item in route["route"]]
        present = {
            found["subset"].text if subsets else str(found["host"].text).partition(".")[0]
            for found in destinations
        }
        for name in needed:
            if name.text and name.text not in present:
                yield Finding(
                    route["route"],
                    f"{entry.resource} steers this route, which has no destination"
                    f" for {what} {quoted(name.text)}",
                    related=[Label(name, "named here")],
                    help="list both destinations, the canary with `weight: 0`",
                    on_key=True,
                )


@cross_rule("rollout/istio-subset", ERROR, ROLLOUT)
def istio_subsets(rollout: Resource, scope: Scope) -> Iterator[Finding]:
    for named in destination_rule_of(rollout.root):
        stable, canary = (named.node.parent[name] for name in _SUBSETS)
        if stable.text and stable.text == canary.text:
            yield Finding(canary, "the canary and the stable version need a subset each")
        if (definition := named.target(scope)) is None:
            continue
        subsets = definition.at("spec", "subsets")
        names = [str(subset["name"].text) for subset in subsets]
        for wanted in (stable, canary):
            if wanted.text and wanted.text not in names:
                yield Finding(
                    wanted,
                    f"{definition} has no subset {quoted(wanted.text)}, so its requests get 503",
                    related=[Label(subsets, "its subsets")],
                    help=f"it has {listed(map(quoted, names)) or 'none'}",
                    severity=certainty(rollout, definition),
                )
