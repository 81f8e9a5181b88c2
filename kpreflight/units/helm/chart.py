"""Prepares the copy of a chart that helm gets to see: whole, unpacked and with nothing remote."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kpreflight.findings import NotChecked
from kpreflight.source.documents import read_all
from kpreflight.source.files import MAX_FILE_BYTES, decode
from kpreflight.source.paths import dig
from kpreflight.units.data import as_json, list_at, mapping_at, merged, nested, text_at
from kpreflight.units.helm.folder import chart_files, library_beside, local_dependency
from kpreflight.units.layout import CHART, joined
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.workspace import Workspace

_DEEPEST_ARCHIVE, _DEEPEST_DEPENDENCY = 12, 4
_KNOWN_DRAFT = r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?"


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

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return self._settings("values.yaml")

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
        pattern = re.compile(rf"(charts/[^/]+/){{0,{_DEEPEST_ARCHIVE}}}charts/[^/]+")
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
                local = local_dependency(self._workspace, joined(self.folder, prefix), item)
                if name not in present or (local and present[name] + CHART not in self.origins):
                    self._remove(present.get(name))
                    present[name] = self._add(prefix, local or self._fetched(prefix, item), depth)
                kept.append(item)
            except UnavailableError as error:
                self.missing.append((item if not prefix else {"name": name}, error.note))
        if len(kept) < len(dependencies):
            self.files[file] = as_json({**self._settings(file), "dependencies": kept})

    def _fetched(self, prefix: str, item: Any) -> str:
        repository, name = text_at(item, "repository"), text_at(item, "name")
        try:
            return self._workspace.remotes.chart(repository, name, str(dig(item, "version") or ""))
        except UnavailableError as error:
            if library := library_beside(self._workspace, joined(self.folder, prefix), item):
                self.notes.append(error.note)
                self.has_stand_ins = True
                return library
            raise

    def _remove(self, prefix: str | None) -> None:
        if prefix:
            self.files = {n: c for n, c in self.files.items() if not n.startswith(prefix)}

    def _add(self, prefix: str, folder: str, depth: int) -> str:
        if depth > _DEEPEST_DEPENDENCY:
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
        templates = (c for name, c in self.files.items() if name.startswith("templates/"))
        text = decode(b"".join(templates))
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
