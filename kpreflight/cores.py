"""How many things run at once."""

from __future__ import annotations

import os
import sys


def cores(jobs: int) -> int:
    """`jobs` if it is set, else the cores that this process may use."""
    if jobs:
        return jobs
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
