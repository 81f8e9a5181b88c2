"""Times commands against each other."""

from __future__ import annotations

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

KUBERNETES = "1.34"
Command = Sequence[str | Path]


def kubeconform(schemas: Path, *paths: Path) -> Command:
    """With only a local schema location it never uses the network."""
    version = ("-kubernetes-version", f"{KUBERNETES}.0")
    options = ("-strict", "-ignore-missing-schemas", *version, "-schema-location", schemas)
    return ("kubeconform", *options, *paths)


def kpreflight(*arguments: str | Path) -> Command:
    return ("kpreflight", "check", "--kubernetes-version", KUBERNETES, *arguments)


def run_once(command: Command) -> tuple[float, int]:
    """Wall seconds, and the peak memory of the largest process in MiB."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{command[0]} exited with {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def alternate(commands: Sequence[Command], rounds: int) -> list[tuple[float, int]]:
    """The median time and peak memory of each. Taking turns evens out a machine's moods."""
    for command in commands:
        run_once(command)
    runs = [[run_once(command) for command in commands] for _ in range(rounds)]
    return [
        (statistics.median(seconds for seconds, _ in each), max(memory for _, memory in each))
        for each in zip(*runs, strict=True)
    ]
