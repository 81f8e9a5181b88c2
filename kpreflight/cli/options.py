"""The arguments of every command that reads manifests."""

from __future__ import annotations

import argparse
import sys

from kpreflight.config.load import folder_for, load_settings
from kpreflight.errors import UsageError
from kpreflight.settings import Settings
from kpreflight.source.files import MAX_FILE_BYTES, STDIN, TOO_LARGE, Files, decode

# An argument whose `dest` is one of these becomes a setting, unless it is None.
_SETTINGS = ("config", "isolated", "kubernetes_version", *Settings._fields)


def comma_list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files, folders, or - for standard input")
    add("--exclude", action="append", metavar="GLOB", help="leave out these paths")
    add("--kubernetes-version", metavar="1.N", help="default: the newest that has schemas")
    add(
        "--schema-location",
        dest="schema_locations",
        action="append",
        metavar="PLACE",
        help="CRD files or folders, or a kubeconform-style template",
    )
    add("--cluster-state", action="append", metavar="FILE", help="objects that already exist")
    add("--values", action="append", metavar="FILE", help="a values file for Helm charts")
    add(
        "--online",
        action="store_const",
        const=True,
        help="allow registries, catalogs and remote sources",
    )
    add("--config", metavar="FILE", help="use this configuration")
    add("--isolated", action="store_const", const=True, help="ignore configuration files")
    add(
        "--no-cache",
        dest="cache",
        action="store_const",
        const=False,
        help="neither read nor write the cache",
    )
    add("--jobs", type=int, metavar="N", help="default: one for each core")


def settings_from(arguments: argparse.Namespace) -> Settings:
    given = vars(arguments)
    return load_settings(
        folder_for(given.get("paths", ())), **{key: given.get(key) for key in _SETTINGS}
    )


def inputs_from(arguments: argparse.Namespace) -> tuple[list[str], Files]:
    paths = [STDIN if path == "-" else path for path in arguments.paths] or ["."]
    return paths, Files({STDIN: read_standard_input()} if STDIN in paths else None)


def read_standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"standard input is {TOO_LARGE}")
    return decode(data)
