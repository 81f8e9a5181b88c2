"""Dispatches to one module for each command, importing only that one."""

from __future__ import annotations

import argparse
import gc
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module

from kpreflight import __version__
from kpreflight.errors import UsageError

# Each is a module in this package with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "check": "check manifests, charts, overlays or a whole repository",
    "plan": "show the order in which things are applied",
    "lock": "record facts about images in kpreflight.lock",
    "explain": "explain a rule, or recognise a failure in a log",
    "rules": "list the rules, or test your own",
    "schemas": "import or fetch the schemas of custom resources",
    "init": "write a starting configuration",
    "server": "run the language server",
    "completion": "print a shell completion script",
}
_INTERRUPTED, _CLOSED_PIPE = 130, 141
_BY_LINE = 1


def build_parser(commands: Iterable[str]) -> argparse.ArgumentParser:
    """A parser that knows the arguments of these commands."""
    # With a width given, argparse does not import `shutil` to ask for one.
    formatter = partial(argparse.HelpFormatter, width=100, max_help_position=32)
    parser = argparse.ArgumentParser(
        prog="kpreflight",
        description="Will these Kubernetes manifests apply and run?",
        formatter_class=formatter,
    )
    parser.add_argument("--version", action="version", version=f"kpreflight {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    wanted = set(commands) & COMMANDS.keys()
    for name, about in COMMANDS.items():
        if name in wanted or not wanted:
            command = subparsers.add_parser(
                name, help=about, description=about, formatter_class=formatter, allow_abbrev=False
            )
            if wanted:
                module = import_module(f"{__package__}.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run, parser=command)
    return parser


def main(argv: Sequence[str]) -> int:
    arguments = build_parser(argv[:1]).parse_args(argv)
    try:
        status: int = arguments.run(arguments)
    except UsageError as error:
        print(f"kpreflight: {error}", file=sys.stderr)
        return 2
    return status


def _prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.open(os.devnull, os.O_RDWR), closefd=False))  # noqa: SIM115
    # Buffered even under PYTHONUNBUFFERED, where a full disk would cut the output short unnoticed.
    sys.stdout, sys.stderr = (
        open(stream.fileno(), "w", buffering, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        for stream, buffering in ((sys.stdout, -1), (sys.stderr, _BY_LINE))
    )


def entry() -> None:
    if sys.argv[1:2] != ["server"]:
        gc.disable()  # A run builds little garbage, and many objects that it keeps.
        # A cancelled CI job then stops its renderers and removes their copies, as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    _prepare_streams()
    status = 2
    with suppress(OSError):  # Even the complaint may meet a full disk.
        status = _exit_status()
        sys.stderr.flush()
    os._exit(status)  # Freeing every object one by one would only cost time.


def _exit_status() -> int:
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _CLOSED_PIPE
    except OSError as error:
        print(f"kpreflight: {error}", file=sys.stderr)
    except Exception:
        sys.excepthook(*sys.exc_info())
        print("kpreflight: internal error; please report it", file=sys.stderr)
    return 2
