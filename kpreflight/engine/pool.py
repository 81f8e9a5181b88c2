"""Spreads work over the cores, when there is enough to repay starting processes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

_WORTH_A_POOL = 1_000_000  # In bytes of YAML, or work that takes as long.
_work: Callable[[Any], Any]


def cores(jobs: int) -> int:
    if jobs:
        return jobs
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_in_workers(
    work: Callable[[Item], Done], items: Sequence[Item], cost: Callable[[Item], int], jobs: int
) -> list[Done]:
    """`work`, the items and the results must be picklable."""
    workers = min(cores(jobs), len(items))
    if workers < 2 or sum(map(cost, items)) < _WORTH_A_POOL:
        return [work(item) for item in items]
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers, initializer=_start, initargs=(work,)) as pool:
        return list(pool.map(_run, items, chunksize=max(1, len(items) // (workers * 16))))


def _start(work: Callable[[Any], Any]) -> None:
    global _work  # noqa: PLW0603
    _work = work


def _run(item: Any) -> Any:
    return _work(item)
