"""Where the schema of a kind lies in a folder or a catalog, in kubeconform's templates."""

from __future__ import annotations

import re
from typing import NamedTuple

from kpreflight.errors import UsageError
from kpreflight.kube.resource import Resource

CATALOG_LAYOUT = "{{.Group}}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json"
FOLDER_LAYOUTS = (
    CATALOG_LAYOUT,
    "{{.Group}}_{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
    "{{.ResourceKind}}{{.KindSuffix}}.json",
    "{{.ResourceKind}}_{{.ResourceAPIVersion}}.json",
    # What kubeconform appends to a place that does not end in `.json`.
    "{{.NormalizedKubernetesVersion}}-standalone{{.StrictSuffix}}/"
    "{{.ResourceKind}}{{.KindSuffix}}.json",
)


class Kind(NamedTuple):
    group: str
    version: str
    kind: str

    @classmethod
    def of(cls, resource: Resource) -> Kind:
        return cls(resource.group, resource.version, resource.kind)

    @property
    def is_well_formed(self) -> bool:
        """Its parts may go into a path or a URL."""
        return all(
            type(part) is str and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,252}", part)
            for part in self
        )

    @property
    def stored_name(self) -> str:
        """The file that `schemas import` writes."""
        return f"{self.group}/{self.kind.lower()}.json"


def is_url(place: str) -> bool:
    return place.startswith(("http://", "https://"))


def expand(template: str, kind: Kind, minor: int) -> str:
    values = {
        "Group": kind.group,
        "ResourceKind": kind.kind.lower(),
        "ResourceAPIVersion": kind.version,
        "KindSuffix": f"-{kind.group.partition('.')[0]}-{kind.version}".lower(),
        "NormalizedKubernetesVersion": f"v1.{minor}.0",
        "StrictSuffix": "-strict",
    }

    def value(match: re.Match[str]) -> str:
        name = match[1].strip().removeprefix(".")
        if name not in values:
            known = ", ".join(f".{each}" for each in values)
            raise UsageError(f"a schema location has `{match[0]}`; it may use {known}")
        return values[name]

    if is_url(template) and not template.endswith("json") and "{{" not in template:
        template = f"{template.rstrip('/')}/{FOLDER_LAYOUTS[-1]}"
    return re.sub(r"\{\{(.*?)\}\}", value, template)
