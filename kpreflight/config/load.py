"""Finds the configuration, and merges it with a run's options into settings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kpreflight.errors import UsageError
from kpreflight.schema.versions import parse_version
from kpreflight.settings import Settings
from kpreflight.shipped import file_format
from kpreflight.source.files import display_path, read_bytes
from kpreflight.source.walk import ancestors

CONFIG_NAME = "kpreflight.toml"
CONFIG_NAMES = (CONFIG_NAME, "pyproject.toml")
BASELINE_NAME = "kpreflight-baseline.json"
_RUN_OPTIONS = {
    "config": {"$ref": "#/$defs/path"},
    "isolated": {"type": "boolean"},
    "online": {"type": "boolean"},
    "cache": {"type": "boolean"},
    "jobs": {"type": "integer", "minimum": 0},
}


def load_settings(folder: str | None = None, **options: Any) -> Settings:
    """`options` win over the configuration, which is sought from `folder` upwards.

    They are its keys with `_` for `-`, and `config`, `isolated`, `online`, `cache` and `jobs`.
    """
    folder = os.path.abspath(folder or ".")
    given = _checked_options({key: value for key, value in options.items() if value is not None})
    named, isolated = given.pop("config", None), given.pop("isolated", False)
    if named and isolated:
        raise UsageError("--config and --isolated contradict each other")
    path, keys = None, dict[str, Any]()
    if not isolated:
        path, keys = _named(named) if named else find_config(folder)
    # Globs cannot reach upwards, so those of `--config ci/strict.toml` start where the run does.
    root = os.path.dirname(path) if path and os.path.dirname(path) in ancestors(folder) else folder
    merged = _merged({key.replace("-", "_"): value for key, value in keys.items()}, given, root)
    if not isolated and os.path.isfile(usual := os.path.join(root, BASELINE_NAME)):
        merged.setdefault("baseline", usual)
    settings = Settings(root, parse_version(merged.pop("kubernetes_version", None)), **merged)
    _require_selected_rules(settings)
    return settings


def _require_selected_rules(settings: Settings) -> None:
    """A run that asks for a team's rules, and has none, must not pass for a clean one."""
    for name in () if settings.custom_rules else settings.select:
        if name.startswith("custom/") or settings.select == ("custom",):
            raise UsageError(f"'{name}' is selected, but no `custom-rules` are configured")


def folder_for(paths: Sequence[str]) -> str:
    """Where to seek the configuration: the working directory, unless the paths lie elsewhere."""
    here = os.getcwd()
    absolute = [os.path.abspath(path) for path in paths]
    if not absolute or any(here in ancestors(path) for path in absolute):
        return here
    with suppress(ValueError):  # They are on different drives.
        common = os.path.commonpath(absolute)
        return common if os.path.isdir(common) else os.path.dirname(common)
    return here


def find_config(folder: str) -> tuple[str | None, dict[str, Any]]:
    """The nearest configuration within the repository, and its keys."""
    for up in ancestors(folder):
        for name in CONFIG_NAMES:
            path = os.path.join(up, name)
            is_ours = os.path.isfile(path) and (name == CONFIG_NAME or _mentions_us(path))
            if is_ours and (keys := _read(path)) is not None:
                return path, keys
        if os.path.exists(os.path.join(up, ".git")):
            break
    return None, {}


def _mentions_us(path: str) -> bool:
    """Another project's `pyproject.toml` is not worth importing a parser for."""
    with suppress(OSError):
        return b"kpreflight" in read_bytes(path)
    return False


def _read(path: str) -> dict[str, Any] | None:
    from kpreflight.config.file import read_config

    return read_config(path)


def _named(path: str) -> tuple[str, dict[str, Any]]:
    keys = _read(path)
    if keys is None:
        raise UsageError(f"{display_path(path)} has no [tool.kpreflight] table")
    return path, keys


def _checked_options(options: dict[str, Any]) -> dict[str, Any]:
    if not options:
        return {}
    from kpreflight.config.values import checked

    schema = file_format("config")
    keys = {key.replace("-", "_"): rule for key, rule in schema["properties"].items()}
    del keys["version"]
    return dict(checked(options, {**schema, "properties": keys | _RUN_OPTIONS}, os.getcwd()))


def _merged(configured: dict[str, Any], given: dict[str, Any], root: str) -> dict[str, Any]:
    """An option replaces `select` and single values, and adds to the other lists and tables."""
    merged = dict(configured)
    if "select" in given and "ignore" in merged:
        merged["ignore"] = tuple(name for name in merged["ignore"] if name not in given["select"])
    for key, value in given.items():
        if key == "exclude":
            merged[key] = (*merged.get(key, ()), *(_from_root(glob, root) for glob in value))
        elif key == "schema_locations":  # The first that has a schema wins.
            merged[key] = value + merged.get(key, ())
        elif isinstance(value, tuple) and key != "select":
            merged[key] = merged.get(key, ()) + value
        elif isinstance(value, dict):
            merged[key] = merged.get(key, {}) | value
        else:
            merged[key] = value
    return merged


def _from_root(glob: str, root: str) -> str:
    """On the command line, a glob that names a path starts at the working directory."""
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    pattern = pattern.replace(os.sep, "/")
    path, inside = os.path.abspath(pattern), os.path.join(root, "")
    if "/" not in pattern.rstrip("/") or not path.startswith(inside):
        return glob
    below = path.removeprefix(inside).replace(os.sep, "/")
    return f"{sign}/{below}{'/' if pattern.endswith('/') else ''}"
