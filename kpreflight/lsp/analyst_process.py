"""The server's end of the analyst's process."""

from __future__ import annotations

import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from kpreflight.errors import UsageError

if TYPE_CHECKING:
    from kpreflight.lsp.analyst import Analyst

P = ParamSpec("P")
T = TypeVar("T")


class AnalystProcess:
    """Calls run one after another. One that has not begun can be cancelled."""

    def __init__(self) -> None:
        self._queue = ThreadPoolExecutor(1)
        self._process = _start()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._queue.shutdown(wait=False, cancel_futures=True)
        self._process.terminate()

    def call(
        self, method: Callable[Concatenate[Analyst, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Future[T]:
        """The future raises `UsageError` where the command would exit with 2."""
        return self._queue.submit(self._exchange, pickle.dumps((method, args, kwargs)))

    def _exchange(self, request: bytes) -> Any:
        if self._process.poll() is not None and not self._is_closed:
            self._process = _start()
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            process.stdin.write(request)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
            if isinstance(reply, UsageError):
                raise reply
            return reply
        process.kill()
        process.wait()
        raise UsageError("the analysis process died; the next edit starts it again")


def _start() -> subprocess.Popen[bytes]:
    # Without -P, a module in the user's repository could be imported in place of a real one.
    code = "from kpreflight.lsp.analyst import serve; serve()"
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-P", "-c", code], stdin=pipe, stdout=pipe)
