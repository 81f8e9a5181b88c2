"""Edits that a person might make to a manifest, found by walking its type."""

import copy
from collections import defaultdict
from typing import NamedTuple

from kpreflight.source.paths import spell

DELETE = object()

_TEXTS = (
    *("", "a", "Not_Valid", "a.b", "-a", "1a", "80", "a b", " a", "a/b", "/a", "../a", "*", "a:b"),
    *("x" * 64, "x" * 254),
)
_RARE_TEXTS = (
    *(
        "a-",
        "a.",
        "a..b",
        "a--b",
        "..a",
        "A",
        "\u00e9",
        "a\n",
        "a=b",
        "a%b",
        "/",
        "/a//b",
        "a/../b",
    ),
    *("*.a.b", "a.*.b", "example.com/a", "Example.com/a", "kubernetes.io/a", "a/b/c", "system-a"),
    *("x" * 16, "x" * 53, "x" * 63, "None", "10.96.0.50", "127.0.0.1", "010.0.0.1", "10.0.0.256"),
    *("2001:db8::1", "10.0.0.1/8", "10.0.0.0/33", "192.0.2.0/24", "http://a.b", "https://a.b?c"),
    *("@daily", "@every 1h", "0 0 * * 7", "* * * * * *", "TZ=UTC 0 0 * * *", "5-1 * * * *", "UTC"),
    *("metadata.annotations['A b']", "status.phase", "CAP_SYS_ADMIN", "3-1", "$(A)", "_a.b"),
)
_NUMBERS = (-1, 0, 1, 2, 101, 601, 3601, 65536, 2**31 - 1, 2**31)
_TIMES = ("", "2024-01-31T12:00:00Z", "2024-01-31T12:00:00.000000Z", "2024-01-31")
_KEYS = ("", "Not Valid", "a", "cpu", "storage", "Example.com/a", "example.com/a", "x" * 64)
VALUES = {
    "string": _TEXTS,
    "boolean": (True, False),
    "int32": _NUMBERS,
    "int64": _NUMBERS,
    "number": (-1, 0.5),
    "int-or-string": (-1, 0, 1, 65536, "", "0%", "50%", "101%", "80", "http", "Not_Valid", 1.5),
    "quantity": (-1, 0, 0.5, "1m", "100u", "3", "3Mi", "1Ti", "1e3", "1GB", "", " 1", "Mi"),
    "byte": ("", "YQ==", "YQ", "not base64"),
    "time": _TIMES,
    "micro-time": _TIMES,
    "list": ([], [None]),
    "map": ({},),
    "struct": ({},),
    "any": ({}, "a"),
}
_WRONG_TYPES = ("a", 1, 1.5, True, ["a"], {"a": "b"})
# Not sent by kubectl, or the server's own bookkeeping.
_SKIPPED = ("resourceVersion", "managedFields", "status")


class Mutation(NamedTuple):
    path: tuple
    value: object

    def __repr__(self):
        written = "(deleted)" if self.value is DELETE else repr(self.value)[:200]
        return f"{spell(self.path)} = {written}"

    def applied(self, manifest):
        result = holder = copy.copy(manifest)
        *parents, last = self.path
        for step in parents:
            holder[step] = copy.copy(holder[step])
            holder = holder[step]
        if self.value is DELETE:
            del holder[last]
        else:
            holder[last] = self.value
        return result


def places(shape, value, path=(), site=()):
    """Each place that a value has or could have: `(path, site, shape, value or None)`."""
    if shape.form == "struct" and isinstance(value, dict):
        skipped = _SKIPPED if path else ("apiVersion", "kind", *_SKIPPED)
        names = [name for name in shape.field_names if name not in skipped]
        children = [(name, (shape.name, name), value.get(name)) for name in names]
    elif shape.form == "list" and isinstance(value, list):
        children = [(index, (*site, "item"), item) for index, item in enumerate(value)]
    elif shape.form == "map" and isinstance(value, dict):
        children = [(key, (*site, key), item) for key, item in value.items()]
    else:
        return
    for step, child_site, child in children:
        yield (*path, step), child_site, shape.child(step), child
        yield from places(shape.child(step), child, (*path, step), child_site)


class Mutator:
    """Also grafts what the seeds hold elsewhere, which makes siblings that conflict."""

    def __init__(self, api, seeds, enums):
        self._api, self._enums = api, enums
        self._by_kind = defaultdict(list)
        self._seen = defaultdict(dict)
        for seed in seeds:
            self._by_kind[seed["kind"]].append(seed)
            for _, site, shape, value in self.places(seed):
                if value is not None:
                    self._seen[shape.name if shape.form == "struct" else site][repr(value)] = value

    def places(self, manifest):
        return list(places(self._api.shape_of(manifest["apiVersion"], manifest["kind"]), manifest))

    def mutant(self, chance):
        """A seed with up to three edits near each other, and those edits."""
        groups = list(self._by_kind.values())
        [seeds] = chance.choices(groups, [len(group) ** 0.5 for group in groups])
        manifest, edits = chance.choice(seeds), []
        for _ in range(chance.choice((1, 1, 1, 2, 3))):
            near = edits[0].path[:-2] if edits else ()
            found = [place for place in self.places(manifest) if place[0][: len(near)] == near]
            if chance.random() < 0.7:
                found = [place for place in found if place[3] is not None] or found
            if not found:
                break
            edits.append(chance.choice(self.edits(chance.choice(found), chance.random() < 0.5)))
            manifest = edits[-1].applied(manifest)
        return manifest, edits

    def edits(self, place, rare=True):
        path, site, shape, value = place
        values = self._values(site, shape, rare)
        if value is not None:
            values += [DELETE, *_variations(shape, value)]
        if value is not None and rare:
            values += [None, *_WRONG_TYPES]
        changed = [each for each in values if each != value or type(each) is not type(value)]
        return [Mutation(path, each) for each in changed]

    def _values(self, site, shape, rare):
        grafts = list(self._seen[shape.name if shape.form == "struct" else site].values())
        values = [*VALUES[shape.form], *grafts[: 20 if rare else 4]]
        if shape.form == "string":
            values += [*self._enums.get(site[:2], ()), *(_RARE_TEXTS if rare else ())]
        elif shape.form == "list" and shape.element.form != "struct":
            values += [[each] for each in self._values((*site, "item"), shape.element, rare)]
        elif shape.form == "map":
            entry = {"string": "a", "byte": "YQ==", "quantity": 1}.get(shape.element.form)
            values += [{key: entry} for key in _KEYS]
        return values


def _variations(shape, value):
    if isinstance(value, str):
        return [value.swapcase(), value.lower(), value + "x", value[:-1], f"{value} "]
    if isinstance(value, list):
        extra = [[*value, each] for each in ("*", "a")] if shape.element.form == "string" else []
        return [value + value[:1], value[::-1], *extra]
    if isinstance(value, dict) and value:
        key, *_ = value
        renamed = {(k + "x" if k == key else k): item for k, item in value.items()}
        added = [{**value, new: value[key]} for new in _KEYS] if shape.form == "map" else []
        return [renamed, *added]
    return []
