"""Prepares the copy of a chart that helm gets to see: whole, unpacked and with nothing remote."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from kpreflight.findings import NotChecked
from kpreflight.source.documents import read_all
from kpreflight.source.files import MAX_FILE_BYTES, decode
from kpreflight.units.data import as_json, dig, list_at, mapping_at, merged, nested, text_at
from kpreflight.units.layout import CHART, is_chart, is_within, joined
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.workspace import Workspace

_SKIPPED = frozenset({".git", "node_modules", ".venv", ".terraform"})
_OWN_FOLDERS = ("templates", "crds", "charts")
_DEEPEST = 12
_KNOWN_DRAFT = r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?"


def chart_files(workspace: Workspace, folder: str) -> dict[str, str]:
    """The files that helm may read, by their path in the chart."""
    return workspace.once((chart_files, folder), lambda: dict(_listed(workspace, folder)))


def _listed(workspace: Workspace, top: str) -> Iterator[tuple[str, str]]:
    ignored = {
        line.strip(" /\r") for line in workspace.text(joined(top, ".helmignore")).split("\n")
    }
    paths = {path for path in workspace.files.overlay if is_within(path, top)}
    pending: list[tuple[str, tuple[str, ...]]] = [(top, (workspace.real(top),))]
    while pending:
        folder, above = pending.pop()
        for _, folders, names in os.walk(folder):
            paths.update(os.path.join(folder, name) for name in names)
            for name in set(folders) - _SKIPPED - ignored.difference(_OWN_FOLDERS):
                path = os.path.join(folder, name)
                if (real := workspace.real(path)) not in above and workspace.may_read(path, top):
                    pending.append((path, (*above, real)))
            break
    for path in sorted(paths):
        if not os.path.islink(path) or workspace.may_read(path, top):
            yield path[len(top) + 1 :].replace(os.sep, "/"), path


def local_dependencies(workspace: Workspace, folder: str) -> Iterator[str]:
    """The folders behind `file://` and of libraries beside it, at any depth."""
    pending, seen = [folder], {folder}
    while pending:
        chart = pending.pop()
        for name in (CHART, "requirements.yaml"):
            for item in list_at(workspace.first_document(joined(chart, name)), "dependencies"):
                local = _local(workspace, chart, item) or _library_beside(workspace, chart, item)
                if local and local not in seen:
                    seen.add(local)
                    pending.append(local)
                    yield local


def _local(workspace: Workspace, folder: str, dependency: Any) -> str | None:
    repository = text_at(dependency, "repository")
    path = joined(folder, repository.removeprefix("file://"))
    is_local = repository.startswith("file://") and workspace.may_read(path, folder)
    return path if is_local and is_chart(path, workspace.files) else None


def _library_beside(workspace: Workspace, folder: str, dependency: Any) -> str | None:
    """A collection of charts holds the source of the library that they all name by address."""
    path = joined(folder, os.pardir, os.path.basename(text_at(dependency, "name")))
    library = (
        workspace.first_document(joined(path, CHART)) if is_within(path, workspace.top) else None
    )
    if dig(library, "type") != "library" or not workspace.may_read(path, folder):
        return None
    own, wanted = (re.findall(r"\d+", str(dig(each, "version"))) for each in (library, dependency))
    return path if own[:1] == wanted[:1] else None


class Chart:
    """`files` and `origins` are by path in the chart. What came from an archive has no origin."""

    def __init__(self, workspace: Workspace, folder: str, depth: int = 0) -> None:
        self._workspace, self.folder = workspace, folder
        self.origins = dict(chart_files(workspace, folder))
        contents = ((name, workspace.read(path)) for name, path in self.origins.items())
        self.files = {name: content for name, content in contents if content is not None}
        self.notes: list[NotChecked] = []
        self.missing: list[tuple[Any, NotChecked]] = []  # Dependencies that were left out.
        self.has_stand_ins = False  # A library may be another version than the one named.
        self.metadata = self._settings(CHART)
        self._unpack_archives()
        for prefix in self._prefixes():
            self._complete(prefix, depth)
        self._drop_remote_schemas()
        self.has_unknown_names = self._stand_in_for_names()
        self._stand_in_for_values()

    @classmethod
    def at(cls, workspace: Workspace, folder: str) -> Chart:
        return workspace.once((cls, folder), lambda: cls(workspace, folder))

    def _settings(self, name: str) -> dict[str, Any]:
        return mapping_at(read_all(decode(self.files.get(name, b""))), 0)

    def _prefixes(self) -> list[str]:
        """Of the chart itself and of each subchart."""
        found = (re.fullmatch(r"((?:charts/[^/]+/)*)Chart\.yaml", name) for name in self.files)
        return [match[1] for match in found if match]

    def subcharts(self, prefix: str) -> dict[str, str]:
        """The prefix of each subchart of one chart, by its name and by its aliases."""
        own = (p for p in self._prefixes() if re.fullmatch(rf"{re.escape(prefix)}charts/[^/]+/", p))
        named = {text_at(self._settings(p + CHART), "name"): p for p in own}
        for item in self._dependencies(prefix)[1]:
            if text_at(item, "alias") and text_at(item, "name") in named:
                named[item["alias"]] = named[item["name"]]
        return named

    def _dependencies(self, prefix: str) -> tuple[str, list[Any]]:
        legacy = prefix + "requirements.yaml"
        name = legacy if legacy in self.files else prefix + CHART
        return name, list_at(self._settings(name), "dependencies")

    def _unpack_archives(self) -> None:
        pattern = re.compile(rf"(charts/[^/]+/){{0,{_DEEPEST}}}charts/[^/]+")
        while archives := [n for n in self.files if pattern.fullmatch(n) and n.endswith(".tgz")]:
            for name in archives:
                members = _unpacked(self.files.pop(name))
                self.files.update({f"{name[:-4]}/{path}": data for path, data in members})

    def _complete(self, prefix: str, depth: int) -> None:
        """Bring in the dependencies of one chart, and strike out those that cannot be had."""
        file, dependencies = self._dependencies(prefix)
        present = self.subcharts(prefix) if dependencies else {}
        kept = []
        for item in dependencies:
            name = text_at(item, "name")
            try:
                # A packed copy of a local chart is as old as the last `helm dependency build`.
                local = _local(self._workspace, joined(self.folder, prefix), item)
                if name not in present or (local and present[name] + CHART not in self.origins):
                    self._remove(present.get(name))
                    present[name] = self._add(prefix, local or self._fetched(prefix, item), depth)
                kept.append(item)
            except UnavailableError as error:
                self.missing.append((item if not prefix else {"name": name}, error.note))
        if len(kept) < len(dependencies):
            self.files[file] = as_json({**self._settings(file), "dependencies": kept})

    def _fetched(self, prefix: str, item: Any) -> str:
        version = str(dig(item, "version") or "")
        try:
            return self._workspace.remotes.chart(
                text_at(item, "repository"), text_at(item, "name"), version
            )
        except UnavailableError as error:
            if library := _library_beside(self._workspace, joined(self.folder, prefix), item):
                self.notes.append(error.note)
                self.has_stand_ins = True
                return library
            raise

    def _remove(self, prefix: str | None) -> None:
        if prefix:
            self.files = {n: c for n, c in self.files.items() if not n.startswith(prefix)}

    def _add(self, prefix: str, folder: str, depth: int) -> str:
        if depth > 4:
            raise UnavailableError(folder, "its dependencies are nested too deeply")
        subchart = Chart(self._workspace, folder, depth + 1)
        home = f"{prefix}charts/added-{len(self.files)}/"
        self.files.update({home + name: content for name, content in subchart.files.items()})
        self.origins.update({home + name: path for name, path in subchart.origins.items()})
        self.notes += subchart.notes
        self.missing += [({"name": dig(item, "name")}, note) for item, note in subchart.missing]
        return home

    def _stand_in_for_names(self) -> bool:
        """Charts often ask a dependency for no more than the name of its Service."""
        if not self.missing:
            return False
        text = b"".join(content for name, content in self.files.items() if "templates/" in name)
        used = set(re.findall(rb'(?:include|template) +"([\w.-]+[nN]ame(?:space)?)"', text))
        undefined = used.difference(re.findall(rb'define +"([^"]+)"', text))
        owners = tuple(f"{dig(item, 'name')}.".encode(errors="replace") for item, _ in self.missing)
        names = sorted(name for name in undefined if name.startswith(owners))
        stubs = (b'{{ define "%s" }}${name}{{ end }}' % name for name in names)
        self.files["templates/_missing-dependencies.tpl"] = b"".join(stubs)
        return bool(names)

    def _stand_in_for_values(self) -> None:
        """A chart may read switches that only a missing dependency's defaults define."""
        owners = {text_at(item, "alias") or text_at(item, "name") for item, _ in self.missing}
        if not owners:
            return
        text = decode(
            b"".join(c for name, c in self.files.items() if name.startswith("templates/"))
        )
        empty = []
        for reference in set(re.findall(r'\.Values((?:\.\w+| "[\w-]+"\)?)+)', text)):
            steps = re.findall(r"[\w-]+", reference)
            if steps[0] in owners and steps[-1] == "enabled":
                empty.append(nested(steps[:-1], {}))
        if empty and (values := self._settings("values.yaml")):
            self.files["values.yaml"] = as_json(merged([*empty, values]))

    def _drop_remote_schemas(self) -> None:
        """Helm downloads what a schema refers to, unasked."""
        for name in [n for n in self.files if posixpath.basename(n) == "values.schema.json"]:
            if not _is_self_contained(self.files[name]):
                del self.files[name]
                where = self.origins.get(name, self.folder)
                self.notes.append(NotChecked("with remote references", where, "values schema"))


def _unpacked(archive: bytes) -> Iterator[tuple[str, bytes]]:
    import io
    import tarfile
    import zlib

    budget = MAX_FILE_BYTES
    try:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            for member in tar:
                budget -= member.size
                if budget < 0:
                    return
                steps = member.name.replace("\\", "/").split("/")[1:]
                is_plain = member.isfile() and steps and not {"", ".", ".."}.intersection(steps)
                if is_plain and (file := tar.extractfile(member)):
                    yield "/".join(steps), file.read()
    except (tarfile.TarError, OSError, EOFError, zlib.error):
        return


def _is_self_contained(schema: bytes) -> bool:
    outward = []

    def inspect(pairs: list[tuple[str, Any]]) -> None:
        for key, value in pairs:
            if isinstance(value, str) and key.startswith("$"):
                is_reference = key in ("$ref", "$dynamicRef", "$recursiveRef")
                is_foreign_draft = key == "$schema" and not re.fullmatch(_KNOWN_DRAFT, value)
                if is_foreign_draft or (is_reference and not value.startswith("#")):
                    outward.append(value)

    try:
        json.loads(schema, object_pairs_hook=inspect)
    except (ValueError, RecursionError):
        return False
    return not outward
