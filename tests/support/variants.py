"""Variants of a set of valid objects, each with a few fields changed."""

import copy
import json

import yaml
from hypothesis import strategies

REMOVE = object()
_JUNK = (REMOVE, None, 0, -1, 1.5, True, "", "x", "${X}", [], [None], [[]], ["x"], {}, {"x": [{}]})


def changed(text, changes):
    """`changes` maps `name.spec.list.0.field`, or just `name`, to a value or `REMOVE`.

    `text` is a YAML mapping of such names to objects.
    """
    objects = yaml.load(text, yaml.CSafeLoader)
    for path, value in changes.items():
        steps = [int(step) if step.isdigit() else step for step in path.split(".")]
        _put(objects, steps, value)
    return objects


def _put(holder, steps, value):
    for step in steps[:-1]:
        holder = holder[step] if isinstance(holder, list) else holder.setdefault(step, {})
    if value is REMOVE:
        del holder[steps[-1]]
    else:
        holder[steps[-1]] = copy.deepcopy(value)


def stream(objects):
    return "".join(f"---\n{json.dumps(each, indent=1)}\n" for each in objects.values()).encode()


def _paths(value, path=()):
    if len(path) > 1 and path[1] not in ("apiVersion", "kind", "schema"):
        yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths(item, (*path, key))


@strategies.composite
def garbled(draw, text):
    """The objects, with a few fields removed or given a value of any type."""
    objects = changed(text, {})
    for _ in range(draw(strategies.integers(1, 3))):
        path = draw(strategies.sampled_from(list(_paths(objects))))
        _put(objects, path, draw(strategies.sampled_from(_JUNK)))
    return objects
