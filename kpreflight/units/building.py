"""Renders many sources at once, and reads the results into units."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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


class Task(NamedTuple):
    deployment: Deployment
    cluster: str
    seed: Source  # The source that nothing deploys, at the head of its line of deployers.

    @classmethod
    def for_seed(cls, deployment: Deployment) -> Task:
        return cls(deployment, deployment.source.cluster, deployment.source)


class Built(NamedTuple):
    task: Task
    unit: Unit
    loaded: list[Loaded]
    outcomes: Sequence[Outcome]

    @property
    def source(self) -> Source:
        return self.task.deployment.source


class Builder:
    def __init__(self, workspace: Workspace, load: Load) -> None:
        self._workspace, self._load = workspace, load
        self._substituted = substituted(workspace.settings)
        self._progress = Progress()

    def build(self, tasks: Sequence[Task]) -> list[Built]:
        done = list(self._with_parts(tasks))
        for task, rendered in done:
            self._prepare(task.deployment, rendered)
        results = iter(self._load([stream for _, each in done for stream in each.streams]))
        return [_built(task, each, [next(results) for _ in each.streams]) for task, each in done]

    def _with_parts(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Rendered]]:
        """Each render, and then those of the parts of what cannot be rendered whole."""
        seen: set[tuple[str, Source]] = set()
        while tasks:
            renders = self._render([task.deployment.source for task in tasks])
            further = []
            for task, rendered in zip(tasks, renders, strict=True):
                yield task, rendered
                for part in rendered.parts:
                    if (part.root, task.seed) not in seen:
                        seen.add((part.root, task.seed))
                        deployment = task.deployment._replace(source=part)
                        further.append(task._replace(deployment=deployment))
            tasks = further

    def _prepare(self, deployment: Deployment, rendered: Rendered) -> None:
        globs = self._substituted
        for stream in rendered.streams:
            paths = [stream.path] if stream.text is None else deployment.source.inputs
            is_configured = bool(globs) and any(path in globs for path in paths)
            stream.variables |= deployment.variables or is_configured
            if deployment.substitute and stream.text is not None:
                stream.text, stream.digest = deployment.substitute(stream.text), ""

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


def _built(task: Task, rendered: Rendered, loaded: list[Loaded]) -> Built:
    deployment, source = task.deployment, task.deployment.source
    unit = Unit(
        source.kind,
        source.root,
        cluster=task.cluster,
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
    return Built(task, unit, loaded, rendered.outcomes)


def _as_it_stands(result: Loaded) -> Loaded:
    """Elsewhere a pipeline may fill a template in. A deployer reads it straight from Git."""
    problems = [p._replace(refused=p.refused or p.rule == "yaml/template") for p in result.problems]
    return result._replace(problems=problems)
