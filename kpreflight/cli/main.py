"""Dispatches to one module for each command, importing only that one."""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Iterable, Sequence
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
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def entry() -> None:
    if sys.argv[1:2] != ["server"]:
        gc.disable()  # A run builds little garbage, and many objects that it keeps.
        # A cancelled CI job then stops its renderers and removes their copies, as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    _prepare_streams()
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _CLOSED_PIPE
    except OSError as error:
        print(f"kpreflight: {error}", file=sys.stderr)
        status = 2
    except Exception:
        sys.excepthook(*sys.exc_info())
        print("kpreflight: internal error; please report it", file=sys.stderr)
        status = 2
    sys.stderr.flush()
    os._exit(status)  # Freeing every object one by one would only cost time.
