"""A kustomization, and the files and folders that it names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from kpreflight.source.documents import read_all
from kpreflight.source.paths import FieldPath, dig
from kpreflight.units.data import list_at, mapping_at, text_at
from kpreflight.units.entry import Entry
from kpreflight.units.layout import is_chart, joined, kustomization_in
from kpreflight.units.workspace import Workspace

MEMBERS = ("resources", "bases", "components")
PLUGINS = ("generators", "transformers", "validators")
GENERATORS = {"configmapgenerator": "ConfigMap", "secretgenerator": "Secret"}
# `patches` once listed file names too.
_FILE_LISTS = ("crds", "configurations", "patchesstrategicmerge", "patches")
_PATH_LISTS = ("patches", "patchesjson6902", "replacements")
_OWN_OBJECTS = ("apiVersion", "kind", "resources", "images", "namespace")
_REMOTE = r"(?i)(git::)?((https?|ssh|file)://|[a-z][\w.-]*@|github\.com[/:])"


class Link(NamedTuple):
    path: FieldPath  # Where the kustomization names it.
    target: str  # As written.

    @property
    def field(self) -> str:
        """Kustomize reads field names in any case."""
        return str(self.path[0]).casefold()

    @property
    def may_be_folder(self) -> bool:
        return self.field in MEMBERS or self.field in PLUGINS

    @property
    def is_remote(self) -> bool:
        return bool(re.match(_REMOTE if self.may_be_folder else r"(?i)https?:", self.target))


class Kustomization:
    """A deployer's additions are merged into `data`; `added` says where each is written."""

    def __init__(self, workspace: Workspace, file: str, data: Any, entry: Entry) -> None:
        self.workspace, self.file, self.folder = workspace, file, os.path.dirname(file)
        self.data: dict[str, Any] = mapping_at(data)
        self.home = entry  # Its file, or the deployer that stands in for one.
        self.added: dict[FieldPath, Entry] = {}
        self._targets: dict[Link, Kustomization | str] = {}

    @classmethod
    def at(cls, workspace: Workspace, folder: str) -> Kustomization | None:
        def read() -> Kustomization | None:
            file = kustomization_in(folder, workspace.files)
            data = workspace.first_document(file) if file else None
            # Flux's kind of the same name is often kept in a file of this name.
            if file is None or "toolkit.fluxcd.io" in text_at(data, "apiVersion"):
                return None
            return cls(workspace, file, data, Entry(file))

        return workspace.once((cls, folder), read)

    def copy(self) -> Kustomization:
        copy = Kustomization(self.workspace, self.file, dict(self.data), self.home)
        copy.added = dict(self.added)
        return copy

    def without_patches(self) -> Kustomization:
        """Of a component, the objects that it brings along."""
        own = self.copy()
        own.data = {key: self.data[key] for key in _OWN_OBJECTS if key in self.data}
        return own

    def set(self, field: str, value: Any, entry: Entry) -> None:
        self.data[field] = value
        self.added[field,] = entry

    def append(self, field: str, value: Any, entry: Entry) -> None:
        items = list_at(self.data, field)
        self.added[field, len(items)] = entry
        self.data[field] = [*items, value]

    def set_image(self, image: Any, entry: Entry) -> None:
        """A deployer's override takes the place of one for the same name."""
        images = list(list_at(self.data, "images"))
        for index, item in enumerate(images):
            if dig(item, "name") == dig(image, "name"):
                images[index] = {"newName": text_at(item, "newName"), **mapping_at(image)}
                self.data["images"], self.added["images", index] = images, entry
                return
        self.append("images", image, entry)

    def entry(self, *path: str | int) -> Entry:
        for length in (2, 1):
            if added := self.added.get(path[:length]):
                return added.at(*path[length:])
        return self.home.at(*path) if self.home.file else self.home

    @property
    def is_component(self) -> bool:
        return self.data.get("kind") == "Component"

    @property
    def makes_a_bundle(self) -> bool:
        """Operator SDK turns such a build into an OLM bundle. Nothing applies it."""
        names = (text_at(item) for _, item in self.items("resources"))
        return any(
            n.endswith("../scorecard") or (n.startswith("bases/") and "clusterserviceversion" in n)
            for n in names
        )

    @property
    def only_lists(self) -> bool:
        """Whether it leaves the objects of its members as they are."""
        return self.data.keys() <= {"apiVersion", "kind", "resources", "bases", "sortOptions"}

    def items(self, *fields: str) -> Iterator[tuple[FieldPath, Any]]:
        """The items of list fields, which are named in lower case."""
        for field in fields:
            for key in self._keys.get(field, ()):
                for index, item in enumerate(list_at(self.data, key)):
                    yield (key, index), item

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for key in self.data:
            keys.setdefault(key.casefold(), []).append(key)
        return keys

    @cached_property
    def links(self) -> list[Link]:
        found: list[tuple[FieldPath, Any]] = [
            each for each in self.items(*MEMBERS, *PLUGINS, *_FILE_LISTS) if not is_inline(each[1])
        ]
        for path, item in self.items(*_PATH_LISTS, *GENERATORS):
            found += named_files(item, path)
        for key in self._keys.get("openapi", ()):
            found += named_files(self.data[key], (key,))
        return [Link(path, name) for path, name in found if text_at(name)]

    def local(self, link: Link) -> Kustomization | str:
        """The kustomization in a folder, or else the path, whether or not it exists."""
        if link not in self._targets:
            workspace, path = self.workspace, joined(self.folder, link.target)
            is_folder = link.may_be_folder and workspace.read(path) is None
            child = self.at(workspace, workspace.real(path)) if is_folder else None
            self._targets[link] = child or path
        return self._targets[link]

    @cached_property
    def children(self) -> list[Kustomization]:
        targets = (self.local(link) for link in self.links if not link.is_remote)
        return [target for target in targets if isinstance(target, Kustomization)]

    def family(self) -> list[Kustomization]:
        """Itself, and all the local kustomizations below."""
        found, seen = [self], {self}
        for member in found:
            found += [child for child in dict.fromkeys(member.children) if child not in seen]
            seen.update(member.children)
        return found

    def _plugin_configurations(self, link: Link) -> list[Any]:
        target = self.local(link)
        if isinstance(target, str):
            return self.workspace.documents(target)
        members = (k.local(each) for k in target.family() for each in k.links)
        files = (member for member in members if isinstance(member, str))
        return [document for file in files for document in self.workspace.documents(file)]

    def plugins(self) -> Iterator[tuple[FieldPath, list[Any]]]:
        """The configurations behind each local entry of the plugin fields."""
        for path, item in self.items(*PLUGINS):
            if is_inline(item):
                yield path, read_all(item)
            elif text_at(item) and not Link(path, item).is_remote:
                yield path, self._plugin_configurations(Link(path, item))

    def local_chart(self, chart: Any) -> str | None:
        """The folder of a `helmCharts` item, if kustomize would find it without pulling."""
        home = joined(self.folder, text_at(self.data, "helmGlobals", "chartHome") or "charts")
        name = text_at(chart, "name")
        folders = (joined(home, f"{name}-{dig(chart, 'version')}", name), joined(home, name))
        return next((f for f in folders if name and is_chart(f, self.workspace.files)), None)

    @cached_property
    def own_files(self) -> frozenset[str]:
        """Itself, and the local files that it or its plugins name."""
        targets = [self.local(link) for link in self.links if not link.is_remote]
        for _, configurations in self.plugins():
            targets += [joined(self.folder, name) for name in plugin_files(configurations)]
        return frozenset([self.file, *(t for t in targets if isinstance(t, str))])


def is_inline(item: Any) -> bool:
    return isinstance(item, str) and ("\n" in item or item.lstrip().startswith("{"))


def named_files(settings: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
    """The files that the settings of one patch, generator or plugin name."""
    for key, value in mapping_at(settings).items():
        name = key.casefold()
        if name in ("path", "env", "targetfilepath"):
            yield (*path, key), value
        elif name in ("paths", "envs", "files"):
            for index, item in enumerate(list_at(value)):
                has_key = name == "files" and isinstance(item, str) and item.count("=") == 1
                yield (*path, key, index), item.partition("=")[2] if has_key else item
        elif name in ("replacements", "items"):
            for index, item in enumerate(list_at(value)):
                yield from named_files(item, (*path, key, index))


def plugin_files(configurations: list[Any]) -> list[str]:
    named = (name for each in configurations for _, name in named_files(each, ()))
    return [name for name in named if text_at(name) and not is_inline(name)]
