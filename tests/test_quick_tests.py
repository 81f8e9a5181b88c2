"""A rule's quick test lets through nothing that the rule would report."""

from itertools import product

import pytest

from kpreflight.engine.objects import ObjectChecker
from kpreflight.kube.resource import Resource
from kpreflight.rules.registry import Rulebook
from kpreflight.settings import Settings

WORDS = """app sh /bin/bash curl /usr/bin/curl -c --profiling false --a=1,--b=2 --0=-a ---a a=$$
a=b exec CMD ~/a a,b "1" 1e+06 <nil> map[a:b] %!s(a) &&""".split()
SECURITY = [{}, {"runAsUser": 0}, {"runAsNonRoot": True}, {"runAsNonRoot": True, "runAsUser": 0}]


def pod(container, name="web", **spec):
    container = {"name": "web", "image": "alpine:3.21", **container}
    spec = {"containers": [container], **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def command_lines():
    for field, first, second in product(("command", "args"), WORDS, WORDS):
        yield pod({field: [first, second]})


def variables():
    for name, value in product(("PASSWORD", "1a", "a=b", "é"), WORDS):
        yield pod({"env": [{"name": name, "value": value}]})


def users():
    for own, shared in product(SECURITY, SECURITY):
        yield pod({"securityContext": dict(own)}, securityContext=dict(shared))


def names():
    return (pod({}, name) for name in (*WORDS, ""))


def reported(manifests):
    objects = [(Resource(manifest), False) for manifest in manifests]
    outcomes = ObjectChecker(Settings(root=".", minor=34)).check_all(objects)
    return [[(f.rule, f.where.path) for f in outcomes[resource]] for resource, _ in objects]


@pytest.mark.parametrize("manifests", [command_lines, variables, users, names])
def test_the_rules_say_the_same_without_them(manifests, monkeypatch):
    with_tests, rules = reported(manifests()), Rulebook.rules
    monkeypatch.setattr(
        Rulebook, "rules", lambda *asked: [rule._replace(unless=None) for rule in rules(*asked)]
    )
    assert any(with_tests)
    assert with_tests == reported(manifests())
