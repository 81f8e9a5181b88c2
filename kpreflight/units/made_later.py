"""Tells a file that is absent on purpose from one that is lost."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import takewhile

from kpreflight.source.walk import ancestors
from kpreflight.units.layout import is_within
from kpreflight.units.workspace import Workspace

_SAMPLE = r"[._-](example|sample|template|tmpl|tpl|dist|in|j2)\b"
_SCRIPT = r"[^.]*|.*\.(sh|bash|mk|go|py|js|ts|rb)"


def is_made_later(workspace: Workspace, path: str) -> bool:
    """Whether a sample of it lies beside it, or a script at or above its folder writes it."""
    folder, name = os.path.split(path)
    siblings = (os.path.basename(each) for each, _ in workspace.listing(folder))
    if any(re.sub(_SAMPLE, "", each) == name != each for each in siblings):
        return True
    return any(_writes(text, name) for text in _scripts_above(workspace, folder) if name in text)


def _scripts_above(workspace: Workspace, folder: str) -> Iterator[str]:
    for up in takewhile(lambda up: is_within(up, workspace.top), ancestors(folder)):
        for path, is_folder in workspace.listing(up):
            if not is_folder and re.fullmatch(_SCRIPT, os.path.basename(path)):
                yield workspace.text(path)


def _writes(script: str, name: str) -> bool:
    path = rf"""(?:\S*/)?["']?{re.escape(name)}(?![\w.-])"""
    variables = (rf"""["']?\$[({{]?{each}\b""" for each in re.findall(rf"(\w+)={path}", script))
    targets = "|".join((path, *variables))
    by_shell = rf"(>|\btee |\s-o |--output[= ])\s*({targets})"
    literal = rf"""["'/]{re.escape(name)}["']"""
    by_call = rf"""(?i:write|create)\w*\(.*{literal}|{literal}\)?(, *["']w|\.write)"""
    return bool(re.search(f"{by_shell}|{by_call}", script))
