"""A module that waits in `LOAD_FOR` is always loaded before one of its subjects is met."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

from kpreflight.kube.pods import EMBEDDED_TYPES
from kpreflight.kube.resource import group_kind
from kpreflight.schema.builtin import api_of
from kpreflight.schema.versions import minors


def subjects_met_without(triggers, api):
    """Every subject that some object can show while none of the triggers has come up."""
    roots = [(group_kind(*kind), name) for kind, name in api.kinds.items()]
    roots = [root for root in roots if not root[0].endswith("List")]  # Lists are unpacked first.
    roots += [(gk, name) for gk, (_, name) in EMBEDDED_TYPES.items()]
    pending = [api.named(name) for gk, name in roots if gk not in triggers]
    seen = set()
    while pending:
        shape = pending.pop()
        if shape not in seen and triggers.isdisjoint(shape.subjects):
            seen.add(shape)
            names = [name for name in shape.field_names if name not in shape.discarded]
            pending += [shape.element] if shape.form in ("list", "map") else map(shape.field, names)
    return {subject for shape in seen for subject in shape.subjects}


@pytest.fixture(scope="module")
def subjects_by_module():
    """The subjects that each module declares while it is imported, in a process of its own."""
    script = """
import inspect, json, collections
from kpreflight.config.load import load_settings
from kpreflight.rules import registry
from kpreflight.rules.selection import Selection
found, declare = collections.defaultdict(list), registry._declare
def watch(stage, id, severity, subject, *rest):
    frame = next(each for each in inspect.stack(0) if each.function == "<module>")
    if stage != "summary":  # One that is not prepared is computed when it is needed.
        found[frame.frame.f_globals["__name__"]] += [subject] if type(subject) is str else subject
    return declare(stage, id, severity, subject, *rest)
registry._declare = watch
registry.Rulebook(Selection(load_settings(isolated=True, select=["all"]))).load_all()
print(json.dumps(found))
"""
    return json.loads(subprocess.check_output([sys.executable, "-c", script]))


@pytest.mark.parametrize("minor", [minors()[0], minors()[-1]])
def test_no_subject_is_met_before_its_module(subjects_by_module, minor):
    early = {}
    for module, subjects in subjects_by_module.items():
        package, _, name = module.rpartition(".")
        if triggers := set(getattr(import_module(package), "LOAD_FOR", {}).get(name, ())):
            kinds = {subject for subject in subjects if "/" in subject or subject == "*"}
            unguarded = (kinds - triggers) | (
                set(subjects) & subjects_met_without(triggers, api_of(minor))
            )
            early |= {module: unguarded} if unguarded else {}
    assert len(subjects_by_module) > 50
    assert early == {}
