"""The quick way to use several cores. Importing `multiprocessing` costs as much as 200 objects.

The parent works too, and its share of the results never has to be pickled.
"""

from __future__ import annotations

import math
import os
import pickle
import select
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO, NoReturn, TypeVar

from kpreflight.engine.messages import Known, packed, unpacked
from kpreflight.kube.resource import Resource

Item = TypeVar("Item")
Done = TypeVar("Done")

_CHUNKS = 256  # A chunk's number is one byte in a pipe that every worker takes from.
_PIPE_BYTES = 2**20


def map_in_forks(
    work: Callable[[Item], Done],
    items: Sequence[Item],
    workers: int,
    known: Sequence[Resource] = (),
) -> list[Done]:
    by_id = dict(zip(map(id, known), known, strict=True))
    size = math.ceil(len(items) / _CHUNKS)
    chunks = [items[start : start + size] for start in range(0, len(items), size)]
    queue, filler = os.pipe()
    os.write(filler, bytes(range(len(chunks))))
    os.close(filler)

    def take_turns() -> Iterator[tuple[int, list[Done]]]:
        while number := os.read(queue, 1):
            yield number[0], [work(item) for item in chunks[number[0]]]

    done: dict[int, list[Done]] = {}
    children: dict[BinaryIO, int] = {}
    try:
        # Ctrl-C waits until each child is on the list, and never reaches the children.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        with suppress(OSError):  # At the process limit, fewer workers do the work.
            for _ in range(workers - 1):
                pipe, process = _fork(take_turns(), list(children), by_id)
                children[pipe] = process
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        running = list(children)
        for number, results in take_turns():
            done[number] = results
            while _collect(running, done, by_id, timeout=0):
                pass
        while running and len(done) < len(chunks):
            _collect(running, done, by_id, timeout=None)
    finally:
        os.close(queue)
        for pipe, process in children.items():
            pipe.close()
            os.kill(process, signal.SIGKILL)
            os.waitpid(process, 0)
    # What a worker took and did not deliver is done here, where any error will show.
    return [
        result
        for number, chunk in enumerate(chunks)
        for result in done.get(number) or map(work, chunk)
    ]


def _fork(turns: Iterator[object], siblings: list[BinaryIO], known: Known) -> tuple[BinaryIO, int]:
    assert sys.platform == "linux"
    import fcntl

    reading, writing = os.pipe()
    with suppress(OSError):  # A roomy pipe lets the child work on while the parent is busy.
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    process = os.fork()
    if process == 0:
        # With no reader but the parent, a child whose parent has died ends at its next write.
        for descriptor in (reading, *(pipe.fileno() for pipe in siblings)):
            os.close(descriptor)
        _serve(turns, writing, known)
    os.close(writing)
    return os.fdopen(reading, "rb"), process


def _serve(turns: Iterator[object], descriptor: int, known: Known) -> NoReturn:
    try:
        with open(descriptor, "wb") as pipe:
            for turn in turns:
                pipe.write(packed(turn, known))
                pipe.flush()
    finally:
        os._exit(0)


def _collect(
    running: list[BinaryIO], done: dict[int, list[Done]], known: Known, timeout: float | None
) -> bool:
    ready = select.select(running, [], [], timeout)[0] if running else []
    for pipe in ready:
        try:
            number, done[number] = unpacked(pipe, known)
        except (EOFError, pickle.UnpicklingError):
            running.remove(pipe)
    return bool(ready)
