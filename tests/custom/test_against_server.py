"""Compares verdicts on random CRDs, custom resources and CEL with a real API server's.

`ROUNDS=40 SEED=100 pytest -s tests/custom/test_against_server.py` explores further.
"""

import json
import os
import random

import pytest

from support.apiserver import apiserver  # noqa: F401
from support.cel_cases import SCHEMA, random_data, random_expression
from support.crds import VALIDATIONS, crd, edited_crd, random_schema, random_value, struct, widget

FIRST = int(os.environ.get("SEED", "0"))
pytestmark = pytest.mark.parametrize(
    "seed", range(FIRST, FIRST + int(os.environ.get("ROUNDS", "1")))
)


@pytest.fixture
def compare(project, apiserver, request):  # noqa: F811
    def run(cases, definition=None, describe=json.dumps, least_caught=0.97):
        """No false rejection, and nearly every rejection caught."""
        project.write({f"cases/{n}.json": json.dumps(case) for n, case in enumerate(cases)})
        options = ["--kubernetes-version", "1.34", "--select", "schema,api", "--jobs", "1"]
        if definition:
            project.write({"crd.json": json.dumps(definition)})
            options += ["--schema-location", "crd.json"]
            apiserver.install_crd(definition)
            request.addfinalizer(lambda: apiserver.delete(definition))
        findings = project.findings("cases", *options)
        ours = {f["path"]: f["message"] for f in findings if f["severity"] == "error"}
        false, missed, rejected = [], [], 0
        for number, case in enumerate(cases):
            reply, said = apiserver.dry_run(case), ours.get(f"cases/{number}.json")
            rejected += not reply.ok
            if reply.ok and said:
                false.append(f"FALSE {said} in {describe(case)}")
            elif not reply.ok and not said:
                missed.append(f"MISSED {reply.message[:400]!r} in {describe(case)}")
        tally = f"{len(cases)} cases {rejected} rejected {len(missed)} missed {len(false)} false"
        print("", *false, *missed, f"{request.node.originalname}: {tally}", sep="\n")
        assert not false
        assert len(cases) / 10 < rejected < len(cases) * 9 / 10
        assert rejected - len(missed) >= least_caught * rejected

    return run


def accepted(server, schemas):
    return {f"f{n}": s for n, s in enumerate(schemas) if server.dry_run(crd(s)).ok}


def test_crds(compare, seed):
    rng = random.Random(seed)
    schemas = [struct(a=random_schema(rng, 1), b=random_schema(rng, 1)) for _ in range(250)]
    compare([edited_crd(rng, crd(schema)) for schema in schemas], describe=lambda c: c["spec"])


def test_custom_resources(compare, apiserver, seed):  # noqa: F811
    rng, group = random.Random(seed), f"values{seed}.example.com"
    fields = accepted(apiserver, [random_schema(rng) for _ in range(60)])
    # A default would reach every case.
    fields = {name: schema | {"default": None} for name, schema in fields.items()}
    cases = [
        widget({name: random_value(rng, schema)}, group)
        for name, schema in fields.items()
        for _ in range(8)
    ]
    compare(
        cases,
        crd(struct(**fields), group),
        lambda case: (case["spec"], fields[next(iter(case["spec"]))]),
    )


def with_rule(rule):
    return SCHEMA | {VALIDATIONS: [{"rule": rule}]}


def test_compiling_rules(compare, seed):
    rng = random.Random(seed)
    cases = [crd(with_rule(random_expression(rng, noise=0.1))) for _ in range(200)]
    compare(cases, describe=lambda case: json.dumps(case).rpartition('"rule"')[2], least_caught=0.8)


def test_evaluating_rules(compare, apiserver, seed):  # noqa: F811
    rng, group = random.Random(seed), f"rules{seed}.example.com"
    rules = [rule for _ in range(100) if "many" not in (rule := random_expression(rng))]
    fields = accepted(apiserver, map(with_rule, rules))
    cases = [widget({name: random_data(rng)}, group) for name in fields for _ in range(4)]
    compare(
        cases,
        crd(struct(**fields), group),
        lambda case: (fields[next(iter(case["spec"]))][VALIDATIONS], case["spec"]),
        least_caught=0.9,
    )


def test_admission_policies(compare, seed):
    rng = random.Random(seed)
    roots = ["object.spec"] * 6 + ["params", "variables.a", "variables.b", "request", "oldObject"]
    others = ["request.userInfo.username != ''", "authorizer.path('/').check('get').allowed()"]
    others += ["request.operaton == ''", "namespaceObject.metadata.name == ''", "object.a", "'a'"]
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["pods"]}

    def policy():
        text = random_expression(rng, depth=2, noise=0.05).replace("self", rng.choice(roots))
        text = rng.choice(others) if rng.random() < 0.2 else text
        spec = {
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": "true"}],
        }
        spec |= rng.choice([{}, {"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}}])
        spec |= rng.choice([{}, {"variables": [{"name": "a", "expression": "object.spec"}]}])
        spec |= rng.choice(
            [
                {"validations": [{"expression": text}]},
                {"matchConditions": [{"name": "a", "expression": text}]},
                {"validations": [{"expression": "true", "messageExpression": f"string({text})"}]},
                {"auditAnnotations": [{"key": "a", "valueExpression": f"({text}) ? 'a' : ''"}]},
            ]
        )
        identity = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "p"}}
        return identity | {"kind": "ValidatingAdmissionPolicy", "spec": spec}

    compare([policy() for _ in range(150)], describe=lambda c: c["spec"], least_caught=0.8)
