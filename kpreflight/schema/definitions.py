"""The OpenAPI definitions of one Kubernetes version.

Parsing the whole file would take a tenth of a one-file run, so each is parsed on first use.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from kpreflight.schema.versions import definitions_path

KINDS_KEY = "x-kubernetes-group-version-kind"
_NAME = rb'"(io\.k8s\.[\w.-]+)"\s*:\s*'
_decode = json.JSONDecoder().raw_decode


class Definitions(Mapping[str, dict[str, Any]]):
    def __init__(self, minor: int) -> None:
        with open(definitions_path(minor), "rb") as file:
            self._data = file.read()
        names = list(re.finditer(_NAME, self._data))
        bounds = pairwise([*(name.end() for name in names), len(self._data)])
        self._bounds = dict(zip((name[1].decode() for name in names), bounds, strict=True))
        self._parsed: dict[str, dict[str, Any]] = {}

    def __getitem__(self, name: str) -> dict[str, Any]:
        if name not in self._parsed:
            self._parsed[name] = self._value(*self._bounds[name])
        return self._parsed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._bounds)

    def __len__(self) -> int:
        return len(self._bounds)

    def kinds(self) -> dict[tuple[str, str], str]:
        """For the `apiVersion` and `kind` of each type with metadata, its definition's name."""
        kinds, data, key = {}, self._data, KINDS_KEY.encode()
        for name, (start, end) in self._bounds.items():
            at = data.rfind(key, start, end)
            if at >= 0 and data.find(b'"metadata"', start, end) >= 0:
                for each in self._value(data.index(b"[", at), end):
                    api_version = f"{each['group']}/{each['version']}".removeprefix("/")
                    kinds[api_version, each["kind"]] = name
        return kinds

    def _value(self, start: int, end: int) -> Any:
        return _decode(self._data[start:end].decode())[0]
