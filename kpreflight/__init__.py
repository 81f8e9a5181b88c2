"""Will these Kubernetes manifests apply and run?"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from kpreflight.errors import UsageError

if TYPE_CHECKING:
    from kpreflight.engine.results import Report

__all__ = ["UsageError", "__version__", "check"]
__version__ = "0.1.0"


def check(*paths: str | os.PathLike[str], text: str | None = None, **options: Any) -> Report:
    """Check files and folders, or manifests given as `text`, as `kpreflight check` does.

    `options` are the configuration keys with `_` for `-`, and `config`, `isolated`, `online`,
    `cache` and `jobs`. Raises `UsageError` where the command would exit with 2.
    """
    from kpreflight.config.load import load_settings
    from kpreflight.engine.run import run
    from kpreflight.source.files import STDIN, Files

    # A pool would import the caller's main module again, so it has to be asked for.
    settings = load_settings(**{"jobs": 1, **options})
    names = [os.fspath(path) for path in paths]
    if text is None:
        return run(names or ["."], settings)
    return run([*names, STDIN], settings, Files({STDIN: text}))
