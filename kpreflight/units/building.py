"""Renders many sources at once, and reads the results into units."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import NamedTuple

from kpreflight.cores import cores
from kpreflight.findings import Outcome
from kpreflight.kube.unit import Unit
from kpreflight.units.deployers.deployment import Deployment
from kpreflight.units.plain import substituted
from kpreflight.units.progress import PATIENCE_SECONDS, Progress
from kpreflight.units.sources import Rendered, Source
from kpreflight.units.stream import Load, Loaded
from kpreflight.units.workspace import Workspace


class Order(NamedTuple):
    deployment: Deployment
    cluster: str
    seed: Source  # The source that nothing deploys, at the head of its line of deployers.


class Built(NamedTuple):
    order: Order
    unit: Unit
    loaded: list[Loaded]
    outcomes: Sequence[Outcome]

    @property
    def source(self) -> Source:
        return self.order.deployment.source


class Builder:
    def __init__(self, workspace: Workspace, load: Load) -> None:
        self._workspace, self._load = workspace, load
        self._substituted = substituted(workspace.settings)
        self._progress = Progress()

    def build(self, orders: Sequence[Order]) -> list[Built]:
        done: list[tuple[Order, Rendered]] = []
        seen: set[tuple[str, Source]] = set()
        while orders:
            batch = list(
                zip(orders, self._render([o.deployment.source for o in orders]), strict=True)
            )
            done += batch
            orders = []
            for order, rendered in batch:
                for part in rendered.parts:
                    if (part.root, order.seed) not in seen:
                        seen.add((part.root, order.seed))
                        orders.append(
                            order._replace(deployment=order.deployment._replace(source=part))
                        )
        for order, rendered in done:
            self._prepare(order.deployment, rendered)
        results = iter(self._load([stream for _, each in done for stream in each.streams]))
        return [_built(order, each, [next(results) for _ in each.streams]) for order, each in done]

    def _prepare(self, deployment: Deployment, rendered: Rendered) -> None:
        globs = self._substituted
        for stream in rendered.streams:
            paths = [stream.path] if stream.text is None else deployment.source.inputs
            stream.variables |= deployment.variables or bool(
                globs and any(p in globs for p in paths)
            )
            if deployment.substitute and stream.text is not None:
                stream.text = deployment.substitute(stream.text)

    def _render(self, sources: Sequence[Source]) -> list[Rendered]:
        pool = ThreadPoolExecutor(cores(self._workspace.settings.jobs))
        try:
            # The largest go first, so that none of them is left to run alone at the end.
            ordered = sorted(sources, key=lambda source: -len(source.inputs))
            futures = {source: pool.submit(source.render) for source in ordered}
            while waiting := wait(futures.values(), PATIENCE_SECONDS).not_done:
                self._progress.show(len(futures) - len(waiting), len(futures))
            return [futures[source].result() for source in sources]
        except BaseException:
            self._workspace.programs.stop()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
            self._progress.clear()


def _built(order: Order, rendered: Rendered, loaded: list[Loaded]) -> Built:
    deployment, source = order.deployment, order.deployment.source
    unit = Unit(
        source.kind,
        source.root,
        cluster=order.cluster,
        namespace=deployment.namespace,
        deployer=deployment.deployer,
        complete=rendered.complete and not source.is_partial,
        chart=source.chart,
    )
    unit.generator, unit.missing_charts = deployment.generator, rendered.missing_charts
    for each in loaded:
        unit.add(each.resources)
    if deployment.deployer and source.kind == "plain":
        loaded = list(map(_as_it_stands, loaded))
    return Built(order, unit, loaded, rendered.outcomes)


def _as_it_stands(result: Loaded) -> Loaded:
    """Elsewhere a pipeline may fill a template in. A deployer reads it straight from Git."""
    problems = [p._replace(refused=p.refused or p.rule == "yaml/template") for p in result.problems]
    return result._replace(problems=problems)
