"""Workers for platforms and processes that cannot fork."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")

_work: Callable[[Any], Any]


def map_in_spawned(work: Callable[[Item], Done], items: Sequence[Item], workers: int) -> list[Done]:
    done: list[Done] = []
    with suppress(BrokenExecutor, OSError):
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (work,))
        try:
            for result in pool.map(_run, items):
                done.append(result)
        finally:
            pool.shutdown(cancel_futures=True)
    # What the workers did not deliver is done here, where any error will show.
    return [*done, *map(work, items[len(done) :])]


def _start(work: Callable[[Any], Any]) -> None:
    global _work  # noqa: PLW0603
    _work = work
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends the pool.
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _work(item)
