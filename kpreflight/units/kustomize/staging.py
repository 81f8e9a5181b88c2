"""Prepares the copy of a kustomization that kustomize gets to see.

Kustomize has no offline switch. So the copy is written from the data as we read it, and names
only local copies: whatever is remote, or would run a program, is replaced or left out.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Container, Iterator
from typing import Any

from kpreflight.findings import Finding, NotChecked, Outcome
from kpreflight.source.documents import cut
from kpreflight.source.files import display_path
from kpreflight.source.paths import FieldPath, dig
from kpreflight.source.walk import is_git_ignored
from kpreflight.units.data import as_json, kind_and_name, list_at, mapping_at, text_at
from kpreflight.units.failures import build_failure, syntax_faults
from kpreflight.units.kustomize.addresses import fetched
from kpreflight.units.kustomize.charts import chart_sources
from kpreflight.units.kustomize.model import (
    GENERATORS,
    MEMBERS,
    Kustomization,
    Link,
    is_inline,
    plugin_files,
)
from kpreflight.units.layout import is_within, joined
from kpreflight.units.made_later import is_made_later
from kpreflight.units.remotes import UnavailableError
from kpreflight.units.stream import Stream
from kpreflight.wording import quoted

_HELM_FIELDS = ("helmcharts", "helmglobals", "helmchartinflationgenerator")


class Staged:
    """One kustomization's copy. `members` are what its links lead to."""

    def __init__(self, source: Kustomization, above: tuple[str, ...]) -> None:
        self.source, self._workspace = source, source.workspace
        self._above = (*above, source.folder)
        # A copy in which aliases share nothing.
        self._data: dict[str, Any] = json.loads(as_json(source.data))
        self._dropped: set[FieldPath] = set()
        self.files: dict[str, bytes] = {}
        self.members: dict[FieldPath, Staged | str] = {}
        self.charts: list[Stream] = []  # The output of its `helmCharts`.
        self.missing_charts: list[str] = []
        self.notes: list[Outcome] = []
        self.faults: list[Finding] = list(self._syntax_faults())
        self.has_gaps = False  # Here or below.
        self._stage_plugins()
        for link in source.links:
            if link.path[:2] not in self._dropped:
                self._stage(link)
        self._stage_charts()
        if self.has_gaps:
            self._aim_patches()
            self._drop_orphaned_merges()
        self.files[source.file] = as_json(self._finished())

    @classmethod
    def of(cls, source: Kustomization, above: tuple[str, ...] = ()) -> Staged:
        return source.workspace.once((cls, source), lambda: cls(source, above))

    def family(self) -> Iterator[Staged]:
        """Itself and all below, each once, and each after its own members."""
        seen: set[Staged] = set()

        def visit(staged: Staged) -> Iterator[Staged]:
            seen.add(staged)
            for member in staged.members.values():
                if isinstance(member, Staged) and member not in seen:
                    yield from visit(member)
            yield staged

        return visit(self)

    def files_under(self, fields: Container[object]) -> list[str]:
        return [m for path, m in self.members.items() if path[0] in fields and isinstance(m, str)]

    def folders_under(self, fields: Container[object]) -> list[Staged]:
        return [m for p, m in self.members.items() if p[0] in fields and isinstance(m, Staged)]

    def _syntax_faults(self) -> Iterator[Finding]:
        if not self.source.data:
            yield from syntax_faults(self.source.file, self._workspace.text(self.source.file))

    def _leave_out(self, path: FieldPath, note: NotChecked) -> None:
        self._dropped.add(path[:2])
        self.notes.append(note)
        self.has_gaps = True

    def _fail(self, link: Link, message: str, help: str | None = None) -> None:
        where = self.source.entry(*link.path).excerpt(self._workspace.texts)
        self.faults.append(build_failure(where, f"{quoted(link.target)} {message}", help))

    def _stage(self, link: Link) -> None:
        try:
            target = fetched(self._workspace, link) if link.is_remote else self.source.local(link)
        except UnavailableError as error:
            return self._leave_out(link.path, error.note)
        path = target.folder if isinstance(target, Kustomization) else target
        if not (link.is_remote or self._workspace.may_read(path, self.source.file)):
            return self._leave_out(link.path, NotChecked("outside the repository", path, "file"))
        if isinstance(target, Kustomization):
            self._stage_folder(link, target)
        elif (content := self._workspace.read(path)) is not None:
            self.files[path], self.members[link.path] = content, path
        else:
            self._lacks(link, path)
        return self._point(link, path)

    def _point(self, link: Link, path: str) -> None:
        """Make the copy name this path. A generator's `key=` before it stays."""
        *parents, last = link.path
        holder, folder = dig(self._data, *parents), self.source.folder
        is_below = is_within(path, folder)  # As most are, and `relpath` is slow.
        relative = path[len(folder) + 1 :] if is_below else os.path.relpath(path, folder)
        # `./` keeps any name from being taken for an address.
        holder[last] = f"{holder[last].removesuffix(link.target)}./{relative}"

    def _stage_folder(self, link: Link, child: Kustomization) -> None:
        if child.folder in self._above:
            return self._fail(link, "leads back to this kustomization")
        staged = Staged.of(child, self._above)
        self.members[link.path] = staged
        self.has_gaps |= staged.has_gaps
        return None

    def _lacks(self, link: Link, path: str) -> None:
        is_folder = os.path.isdir(path)
        if is_git_ignored(path):
            self._leave_out(link.path, NotChecked("that Git ignores", path, "missing file"))
        elif is_folder and not os.listdir(path):
            self._leave_out(link.path, NotChecked("not checked out", path, "submodule"))
        elif is_folder:
            self._fail(link, "has no kustomization file" if link.may_be_folder else "is a folder")
        elif is_made_later(self._workspace, path):
            note = NotChecked("to be made before a build", path, "missing file")
            self._leave_out(link.path, note)
        elif "${" in link.target or "{{" in link.target:
            self._leave_out(link.path, NotChecked("named by a variable", link.target, "file"))
        else:
            self._fail(link, "does not exist", f"kustomize looks for {display_path(path)}")

    def _stage_plugins(self) -> None:
        for path, configurations in self.source.plugins():
            names = plugin_files(configurations)
            paths = [joined(self.source.folder, name) for name in names]
            if (
                not self._is_plain_plugin(path, configurations)
                or any(Link(("path",), name).is_remote or os.path.isabs(name) for name in names)
                or not all(self._workspace.may_read(each, self.source.file) for each in paths)
            ):
                note = NotChecked("with a plugin", self.source.file, "kustomization")
                self._leave_out(path, note)
            else:
                contents = {each: self._workspace.read(each) for each in paths}
                self.files.update({each: c for each, c in contents.items() if c is not None})

    def _is_plain_plugin(self, path: FieldPath, configurations: list[Any]) -> bool:
        """Built in, and with settings that reach kustomize just as we read them."""
        item = dig(self.source.data, *path)
        if is_inline(item):
            texts = [item]
        elif isinstance(target := self.source.local(Link(path, item)), str):
            texts = [self._workspace.text(target)]
        elif all(
            k.only_lists and not any(link.is_remote for link in k.links) for k in target.family()
        ):
            texts = [self._workspace.text(f) for k in target.family() for f in k.own_files]
        else:
            return False
        return not any(list(syntax_faults("", text)) for text in texts) and all(
            dig(each, "apiVersion") == "builtin" and not text_at(each, "kind").startswith("Helm")
            for each in configurations
        )

    def _stage_charts(self) -> None:
        for index, source in enumerate(chart_sources(self.source)):
            rendered = source.render()
            self.notes += rendered.outcomes
            self.has_gaps |= not rendered.complete
            self.missing_charts += (
                rendered.missing_charts if rendered.streams else [source.chart or ""]
            )
            for stream in rendered.streams:
                name = f"helm-chart-{index}.rendered"
                self.files[joined(self.source.folder, name)] = (stream.text or "").encode()
                self._data["resources"] = [*list_at(self._data, "resources"), name]
                self.charts.append(stream)

    def _aim_patches(self) -> None:
        """A patch without a `target` fails the build when its object was left out."""
        aimed = []
        for path, item in self.source.items("patchesstrategicmerge", "patches"):
            if path in self._dropped or dig(item, "target"):
                continue
            file = self.members.get(path) or self.members.get((*path, "path"))
            inline = text_at(item, "patch") or text_at(item)
            for document in cut(self._workspace.text(file) if isinstance(file, str) else inline):
                kind, name = kind_and_name(document.read())
                if kind and name:
                    self._dropped.add(path)
                    target = {"kind": kind, "name": re.escape(name)}
                    aimed.append({"patch": document.text, "target": target})
        if aimed:
            self._data["patches"] = [*list_at(self._data, "patches"), *aimed]

    def _drop_orphaned_merges(self) -> None:
        for path, item in self.source.items(*GENERATORS):
            if dig(item, "behavior") in ("merge", "replace") and not self._defines(item):
                self._dropped.add(path)

    def _defines(self, generator: Any) -> bool:
        """Whether something below may make the object that a generator merges into."""
        name = text_at(generator, "name")
        pattern = re.compile(rf'(?m)^  name: "?{re.escape(name)}"?\s*$'.encode())
        for staged in self.family():
            made = () if staged is self else staged.source.items(*GENERATORS)
            if any(dig(g, "name") == name and p not in staged._dropped for p, g in made):
                return True
            if any(pattern.search(staged.files[path]) for path in staged.files_under(MEMBERS)):
                return True
        return False

    def _finished(self) -> dict[str, Any]:
        data = {k: v for k, v in self._data.items() if k.casefold() not in _HELM_FIELDS}
        for key in {str(path[0]) for path in self._dropped}:
            items = enumerate(list_at(data, key))
            kept = [item for index, item in items if (key, index) not in self._dropped]
            data[key] = kept if isinstance(data[key], list) else None
        # Kustomize refuses a kustomization with nothing in it.
        if self._dropped or len(data) < len(self._data):
            data["metadata"] = {**mapping_at(data, "metadata"), "name": "staged"}
        return data
