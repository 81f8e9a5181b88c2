"""The findings that a repository has agreed to live with.

An entry names a rule, an object and a field, and holds no line, message or value. So it
survives moved lines, moved files and reworded messages.
"""

from __future__ import annotations

import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from kpreflight.engine.results import BaselineUse, Diagnostic, Entry
from kpreflight.errors import UsageError
from kpreflight.findings import Field
from kpreflight.source.files import display_path
from kpreflight.source.paths import spell
from kpreflight.user_files import read_json, save

VERSION = 1


def entry_of(finding: Diagnostic, folder: str) -> Entry:
    """`folder` is the one that the entry's path starts from."""
    path, origin = _stored_path(finding.place.file, folder), finding.origin
    if origin is None:
        return Entry(path, finding.rule, "", "")
    resource = origin.resource
    name = "/".join(filter(None, (resource.kind, resource.written_namespace, resource.name)))
    return Entry(path, finding.rule, name, _steady_path(origin))


def _stored_path(file: str, folder: str) -> str:
    """The same on every platform and in every locale."""
    if os.path.isabs(file):
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            file = os.path.relpath(file, folder)
    return os.fsencode(file).decode(errors="replace").replace(os.sep, "/")


def _file_of(entry: Entry, folder: str) -> str:
    return os.path.normpath(os.path.join(folder, os.fsdecode(entry.path.encode(errors="replace"))))


def _steady_path(field: Field) -> str:
    """With names for indexes, `containers[web].args[]`, so that reordering changes nothing."""
    spelled = spell(field.path)
    for depth, step in enumerate(field.path, 1):
        if isinstance(step, int):
            name = field.resource.at(*field.path[:depth], "name").raw
            spelled = spelled.replace(f"[{step}]", f"[{name if type(name) is str else ''}]", 1)
    return spelled


def read_baseline(path: str) -> Counter[Entry]:
    name = display_path(path)
    try:
        stored = read_json(path)
    except UsageError as error:
        first = "mend it, or delete it and " if os.path.exists(path) else ""
        advice = f"{first}write a baseline with `kpreflight check --update-baseline`"
        raise UsageError(f"{error}; {advice}") from None
    if type(stored) is not dict or type(stored.get("findings")) is not list:
        raise UsageError(f"{name} is not a kpreflight baseline")
    if stored.get("version") != VERSION:
        raise UsageError(f"{name} is not in format version {VERSION}; it needs another kpreflight")
    entries: Counter[Entry] = Counter()
    for index, row in enumerate(stored["findings"]):
        values = [row.get(key) for key in (*Entry._fields, "count")] if type(row) is dict else []
        if list(map(type, values)) != [str, str, str, str, int] or row["count"] < 1:
            raise UsageError(f"{name}: findings[{index}] is not an entry of a baseline")
        entries[Entry(*(row[key] for key in Entry._fields))] += row["count"]
    return entries


def write_baseline(path: str, entries: Counter[Entry]) -> None:
    """One sorted line for each entry, so that branches merge."""
    rows = (json.dumps({**entry._asdict(), "count": entries[entry]}) for entry in sorted(entries))
    body = ",".join(f"\n    {row}" for row in rows)
    text = f'{{\n  "version": {VERSION},\n  "findings": [{body}\n  ]\n}}\n'
    save(path, text.encode())


def apply_baseline(
    path: str, groups: Sequence[Sequence[Diagnostic]], was_judged: Callable[[str, str], bool]
) -> tuple[list[Sequence[Diagnostic]], BaselineUse]:
    """The groups that are new. A group is one fault, as each overlay that it reaches has it.

    `was_judged(rule, file)` says whether this run would have seen such a finding.
    """
    folder, left = os.path.dirname(path), read_baseline(path)
    kept: Counter[Entry] = Counter()
    unmatched = []
    for group in groups:
        entries = [entry_of(finding, folder) for finding in group]
        if entry := next((entry for entry in entries if left[entry] > 0), None):
            left[entry] -= 1
            kept[entry] += 1
        else:
            unmatched.append((group, entries))
    # Only what has left its old file can have moved: a copy of an old fault is a new fault.
    movable: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    gone = set()
    for entry in left.elements():
        file = _file_of(entry, folder)
        if was_judged(entry.rule, file):
            gone.add(entry)
        if entry in gone or not os.path.exists(file):
            movable[entry[1:]].append(entry)
    new = []
    for group, entries in unmatched:
        if moved := next((entry for entry in entries if movable[entry[1:]]), None):
            left[movable[moved[1:]].pop()] -= 1
            kept[moved] += 1
        else:
            new.append(group)
    stale = sum(left.pop(entry) for entry in gone)
    return new, BaselineUse(len(groups) - len(new), stale, kept + left)
