"""What the named files held at the last commit."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable

from kpreflight.source.files import Files
from kpreflight.source.walk import repository_root
from kpreflight.units.programs import Programs


def committed_texts(paths: Iterable[str], files: Files) -> dict[str, str]:
    """Of the files that have changed since. A new file was empty. Without Git, none has."""
    by_top: dict[str | None, list[str]] = {}
    for path in paths:
        by_top.setdefault(repository_root(os.path.dirname(path)), []).append(path)
    programs, texts = Programs(), {}
    git = programs.find("git")
    # These two commands run no hook and no filter. A partial clone must not fetch.
    environment = {**os.environ, "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    for top, members in by_top.items():
        if top is None or git is None:
            continue
        tree = programs.run([git, "ls-tree", "-r", "-z", "HEAD"], top, environment)
        rows = (row.partition("\t") for row in tree.out.split("\0") if row)
        blobs = {os.path.join(top, *name.split("/")): about.split()[2] for about, _, name in rows}
        for path in members if tree.status == 0 else ():
            blob = blobs.get(path)
            if blob is None:
                texts[path] = ""
            elif not os.path.islink(path) and blob != _blob_id(path, files):
                texts[path] = programs.run([git, "cat-file", "blob", blob], top, environment).out
    return texts


def _blob_id(path: str, files: Files) -> str | None:
    try:
        content = files.read(path).encode(errors="replace")
    except OSError:
        return None
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()
