"""`kpreflight init`"""

from __future__ import annotations

import argparse
import os

from kpreflight.config.load import CONFIG_NAME, find_config, load_settings
from kpreflight.engine.concluding import conclude
from kpreflight.engine.loader import Loader
from kpreflight.engine.run import analyse
from kpreflight.errors import UsageError
from kpreflight.report.starter import next_steps, starting_config
from kpreflight.source.files import Files, display_path
from kpreflight.user_files import save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kubernetes-version", metavar="1.N", help="your clusters' version")


def run(arguments: argparse.Namespace) -> int:
    existing, _ = find_config(os.getcwd())
    if existing:
        raise UsageError(f"{display_path(existing)} already configures this folder")
    settings = load_settings(kubernetes_version=arguments.kubernetes_version)
    analysis = analyse(["."], Loader(settings, Files()))
    report = conclude(analysis)
    save(CONFIG_NAME, starting_config(analysis, report).encode())
    print(f"Wrote {CONFIG_NAME}. {next_steps(report)}")
    return 0
