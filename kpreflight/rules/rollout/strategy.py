"""What makes the controller call a Rollout's strategy invalid, its steps aside."""

from __future__ import annotations

from collections.abc import Iterator

from kpreflight.findings import ERROR, Edit, Finding, Fix, Label
from kpreflight.kube.node import Node
from kpreflight.kube.pods import ROLLOUT
from kpreflight.rules.registry import rule
from kpreflight.rules.rollout._canary import blue_green_of, canary_of, routers
from kpreflight.rules.rollout._targets import ONE_OR_SEVERAL
from kpreflight.rules.rollout.fields import is_misplaced
from kpreflight.rules.scaling import is_zero
from kpreflight.wording import listed, quoted

_DEFAULT_HISTORY = 10

invalid_strategy = rule("rollout/invalid-strategy", ERROR, ROLLOUT)


@invalid_strategy
def one_strategy(rollout: Node) -> Iterator[Finding]:
    canary, blue_green = canary_of(rollout), blue_green_of(rollout)
    strategy = canary.parent
    if canary and blue_green:
        message = "`strategy` must have `canary` or `blueGreen`, not both"
        yield Finding(blue_green, message, related=[Label(canary, "the other")], on_key=True)
    elif not (canary or blue_green or any(map(is_misplaced, (strategy, canary, blue_green)))):
        is_null = "canary" in strategy.mapping
        yield Finding(
            canary if is_null else strategy,
            "`strategy` must have `canary` or `blueGreen`",
            help="a `canary:` with nothing indented below it counts as absent" if is_null else None,
            on_key=True,
        )


@invalid_strategy
def blue_green_fields(rollout: Node) -> Iterator[Finding]:
    blue_green = blue_green_of(rollout)
    if type(blue_green.raw) is not dict:
        return
    yield from _required(blue_green["activeService"], "`blueGreen`")
    yield from _distinct(blue_green["activeService"], blue_green["previewService"])
    limit = blue_green["scaleDownDelayRevisionLimit"]
    history = rollout.at("spec", "revisionHistoryLimit")
    kept = history.integer if history else _DEFAULT_HISTORY
    if kept is not None and (limit.integer or 0) > max(kept, 0):
        message = f"`scaleDownDelayRevisionLimit` must not exceed `revisionHistoryLimit` ({kept})"
        yield Finding(limit, message)


@invalid_strategy
def anti_affinity(rollout: Node) -> Iterator[Finding]:
    for strategy in (canary_of(rollout), blue_green_of(rollout)):
        affinity = strategy["antiAffinity"]
        preferred = affinity["preferredDuringSchedulingIgnoredDuringExecution"]
        required = affinity["requiredDuringSchedulingIgnoredDuringExecution"]
        if affinity and bool(preferred) == bool(required):
            yield Finding(
                affinity,
                "`antiAffinity` must have exactly one of its preferred and required forms",
                help=None if required else "the required form takes `{}` as its value",
                on_key=True,
            )
        elif preferred and not 1 <= (preferred["weight"].integer or 0) <= 100:
            yield Finding(preferred["weight"], "`weight` must be between 1 and 100")


@invalid_strategy
def surge(rollout: Node) -> Iterator[Finding]:
    canary = canary_of(rollout)
    if is_zero(canary["maxSurge"]) and is_zero(canary["maxUnavailable"]):
        yield Finding(
            canary["maxSurge"],
            "`maxSurge` and `maxUnavailable` must not both be 0: no pod could be replaced",
            related=[Label(canary["maxUnavailable"], "also 0")],
        )


@invalid_strategy
def services(rollout: Node) -> Iterator[Finding]:
    canary = canary_of(rollout)
    ping_pong, routing, used = canary["pingPong"], canary["trafficRouting"], routers(canary)
    needy = used - {"plugins"} - ({"alb", "istio"} if ping_pong else set())
    if "destinationRule" in routing["istio"]:
        needy.discard("istio")
    if needy:
        for name in ("stableService", "canaryService"):
            yield from _required(canary[name], f"routing with {listed(sorted(needy))}")
    yield from _distinct(canary["stableService"], canary["canaryService"])
    if not ping_pong:
        return
    for name in ("pingService", "pongService"):
        yield from _required(ping_pong[name], "`pingPong`")
    yield from _distinct(ping_pong["pingService"], ping_pong["pongService"])
    if routing and not used & {"alb", "istio", "plugins"}:
        yield Finding(ping_pong, "`pingPong` works only with alb, istio or a plugin", on_key=True)
    if "alb" in used:
        yield from _required(routing.at("alb", "rootService"), "`pingPong` with alb")


@invalid_strategy
def routing_options(rollout: Node) -> Iterator[Finding]:
    canary = canary_of(rollout)
    routing, delay = canary["trafficRouting"], canary["scaleDownDelaySeconds"]
    dynamic = canary["dynamicStableScale"]
    is_dynamic = dynamic.value is True
    if not routing:
        for option, is_set in ((delay, bool(delay)), (dynamic, is_dynamic)):
            if is_set and not is_misplaced(routing):
                fix = Fix.unsafe(f"remove `{option.key}`", Edit.remove(option))
                yield Finding(
                    option, f"`{option.key}` needs `trafficRouting`", fix=fix, on_key=True
                )
        return
    if delay and is_dynamic:
        message = "`scaleDownDelaySeconds` cannot be used with `dynamicStableScale`"
        yield Finding(delay, message, related=[Label(dynamic, "set here")], on_key=True)
    if "maxTrafficWeight" in routing and not routers(canary) & {"nginx", "plugins"}:
        message = "`maxTrafficWeight` works only with nginx or a plugin"
        yield Finding(routing["maxTrafficWeight"], message, on_key=True)
    for name, (one, several) in ONE_OR_SEVERAL.items():
        router = routing[name]
        if router and bool(router.get(one)) == bool(router.get(several)):
            message = f"`{name}` must have exactly one of `{one}` and `{several}`"
            if not (is_misplaced(router[one]) or is_misplaced(router[several])):
                yield Finding(router, message, on_key=True)
    if "alb" in routing:
        yield from _required(routing.at("alb", "servicePort"), "`alb`")


def _required(field: Node, by: str) -> Iterator[Finding]:
    if field.known and field.raw in (None, "") and not is_misplaced(field):
        yield Finding(field, f"{by} needs `{field.key}`")


def _distinct(one: Node, other: Node) -> Iterator[Finding]:
    if one.known and other.known and one.text and one.text == other.text:
        yield Finding(
            other,
            f"`{other.key}` and `{one.key}` must be two Services, but both are {quoted(one.text)}",
            related=[Label(one, "also named here")],
        )
