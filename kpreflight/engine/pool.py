"""Spreads work over the cores, once there is enough of it to repay starting processes."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from kpreflight.cores import cores
from kpreflight.kube.resource import Resource

Item = TypeVar("Item")
Done = TypeVar("Done")

# What it costs to get a worker going, in seconds, by start method.
_FORK_COST, _SPAWN_COST = 0.04, 0.5
_LEAST_SECONDS_AN_ITEM = 0.0002
_FEWEST_BATCHES, _LARGEST_BATCH = 16, 128


def can_fork() -> bool:
    """A fork copies only the calling thread, and macOS's own libraries do not survive one."""
    threading = sys.modules.get("threading")
    return sys.platform == "linux" and (threading is None or threading.active_count() == 1)


def map_in_workers(work: Callable[[Item], Done], items: Sequence[Item], jobs: int) -> list[Done]:
    """`work`, the items and the results must be picklable. Results keep the order."""
    return map_in_batches(partial(_on_each, work), items, jobs)


def map_in_forks_only(
    work: Callable[[Item], Done], items: Sequence[Item], jobs: int, known: Sequence[Resource]
) -> list[Done]:
    """For work that cannot be pickled. Where forking is unsafe, this process does it all.

    The results may refer to the `known` objects, and to no others.
    """
    return map_in_batches(partial(_on_each, work), items, jobs if can_fork() else 1, known)


def map_in_batches(
    work: Callable[[Sequence[Item]], list[Done]],
    items: Sequence[Item],
    jobs: int,
    known: Sequence[Resource] = (),
    seconds: float = 0,
) -> list[Done]:
    """Likewise, for work that takes several items at once. `seconds` is a guess at the whole."""
    size = min(max(len(items) // _FEWEST_BATCHES, 1), _LARGEST_BATCH)
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    cost = _FORK_COST if can_fork() else _SPAWN_COST
    guess = max(seconds / max(len(items), 1), _LEAST_SECONDS_AN_ITEM)
    results: list[Done] = []
    started, workers = time.monotonic(), cores(jobs)
    for index, batch in enumerate(batches):
        left, spent = len(items) - len(results), time.monotonic() - started
        pace = spent / len(results) if spent > _FORK_COST and results else guess
        if workers > 1 and left > size and left * pace > cost:
            # Each further worker has to repay its own start.
            workers = min(workers, len(batches) - index, 1 + int(left * pace / cost))
            rest = _spread(work, batches[index:], workers, known)
            return results + [done for each in rest for done in each]
        results += work(batch)
    return results


def _on_each(work: Callable[[Item], Done], items: Sequence[Item]) -> list[Done]:
    return [work(item) for item in items]


def _spread(
    work: Callable[[Item], Done], items: Sequence[Item], workers: int, known: Sequence[Resource]
) -> list[Done]:
    if can_fork():
        from kpreflight.engine.forking import map_in_forks

        return map_in_forks(work, items, workers, known)
    from kpreflight.engine.spawning import map_in_spawned

    return map_in_spawned(work, items, workers)
