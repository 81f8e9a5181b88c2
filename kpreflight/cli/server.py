"""`kpreflight server`"""

from __future__ import annotations

import argparse
import gc

from kpreflight.lsp.analyst_process import AnalystProcess
from kpreflight.lsp.stdio import claim_stdio


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="the only transport; clients pass it")


def run(arguments: argparse.Namespace) -> int:
    reader, writer = claim_stdio()
    # The analyst warms up on another core during the slow import of pygls.
    with AnalystProcess() as analyst:
        gc.disable()
        from kpreflight.lsp.server import create_server

        server = create_server(analyst)
        gc.freeze()
        gc.enable()
        server.start_io(reader, writer)
    return 0 if server.was_shut_down else 1
