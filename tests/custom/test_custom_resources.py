import json
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpreflight.engine.objects import ObjectChecker
from kpreflight.kube.resource import Resource
from kpreflight.schema.custom.definition import check_against_crd
from kpreflight.schema.custom.spec import KEYWORDS
from kpreflight.settings import Settings
from support.cel_cases import SCHEMA, random_data, random_expression
from support.crds import PRESERVE, VALIDATIONS, crd, struct, widget
from support.project import workload

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
CHECKER = ObjectChecker(Settings("", 34, select=("schema", "api")))
SIZED = struct(size=WHOLE | {"maximum": 3})


def gaps(project, *options):
    return [gap["reason"] for gap in project.report(*options)["summary"]["not_checked"]]


def ruled(schema, rule, **more):
    return crd(schema | {VALIDATIONS: [{"rule": rule, **more}]})


def test_a_misspelt_required_field_is_one_finding_with_a_fix(project):
    project.write(
        {
            "crd.json": json.dumps(
                crd(struct(replicas=WHOLE, mode=TEXT) | {"required": ["replicas"]})
            ),
            "w.yaml": """
                apiVersion: example.com/v1
                kind: Widget
                metadata: {name: w}
                spec:
                  Replicas: 2
                  mode: on
            """,
        }
    )
    first, second = project.findings("--select", "schema")
    assert (first["line"], first["help"]) == (5, "did you mean `replicas`?")
    assert "unquoted `on`" in second["message"]
    assert project.run("check", "--select", "schema", "--fix").status == 0


def test_status_is_decoded_and_then_dropped(check):
    root = {"properties": {"spec": SIZED, "status": struct(ready=WHOLE)}}
    objects = {"w.json": widget({}, status={"ready": "no", "stray": 1})}
    stray, mistyped = ("schema/unknown-field", "status.stray"), ("schema/type", "status.ready")
    assert check(objects | {"crd.json": crd({}, root=root)}) == [mistyped, stray]
    assert check({"crd.json": crd({}, root=root, subresources={"status": {}})}) == [stray]


def test_a_scalable_kind_needs_a_count(check):
    scale = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
    objects = {
        "crd.json": crd(SIZED, subresources={"scale": scale}),
        "w.json": widget({"size": -1}),
    }
    assert check(objects) == [("schema/value", "spec.size")]


@pytest.mark.parametrize(
    ("change", "field"),
    [({"apiVersion": "example.com/v2"}, "apiVersion"), ({"kind": "WIdget"}, "kind")],
)
def test_a_kind_that_the_crd_does_not_serve(check, change, field):
    found = check({"crd.json": crd(SIZED), "w.json": widget({}) | change})
    assert found == [("schema/unknown-kind", field)]


def test_a_generated_name_is_not_judged(check):
    definition = crd(SIZED, root={VALIDATIONS: [{"rule": "self.metadata.name.startsWith('a')"}]})
    assert (
        check({"crd.json": definition, "w.json": widget({}, metadata={"generateName": "a"})}) == []
    )
    assert [rule for rule, _ in check({"w.json": widget({})})] == ["schema/cel"]


def test_kinds_without_a_schema_are_one_line_with_a_command(project):
    project.write({f"{n}.json": json.dumps(widget({}, metadata={"name": n})) for n in "abc"})
    (gap,) = project.report()["summary"]["not_checked"]
    assert (gap["reason"], gap["items"]) == ("3 objects without a schema", ["example.com/Widget"])
    assert "kpreflight schemas fetch" in gap["help"]


def test_the_nearest_crd_decides(check):
    roomy = struct(size=WHOLE)
    objects = {"a/crds/c.json": crd(SIZED), "b/crds/c.json": crd(roomy)}
    assert check(objects | {"b/app/w.json": widget({"size": 9})}) == []
    assert check({"a/app/w.json": widget({"size": 9})}) == [("schema/value", "spec.size")]


def test_a_finding_holds_for_all_equally_near_crds(check):
    objects = {"a/c.json": crd(SIZED), "b/c.json": crd(struct(size=WHOLE))}
    found = check(objects | {"app/w.json": widget({"size": 9, "stray": 1})})
    assert found == [("schema/unknown-field", "spec.stray")]


@pytest.mark.parametrize(
    ("bundle", "user", "is_judged"),
    [
        ("samples/old", "samples/new", False),
        ("samples/old", "samples/old/widgets", True),
        ("operator", "samples/new", True),
    ],
)
def test_an_operator_bundled_with_a_sample_defines_kinds_for_it_alone(
    check, project, bundle, user, is_judged
):
    project.write({f"{bundle}/all.yaml": f"{workload('')}---\n{json.dumps(crd(SIZED))}"})
    found = check({f"{user}/w.json": widget({"size": 9})})
    assert found == [("schema/value", "spec.size")] * is_judged


def test_each_copy_of_a_faulty_object_or_part_is_reported(check):
    objects = {f"{folder}/w.json": widget({"size": 9}) for folder in "ab"}
    assert check(objects | {"crd.json": crd(SIZED)}) == [("schema/value", "spec.size")] * 2
    part = struct(inner=struct(size={"type": "integer", "default": "x"}))
    found = check({"crd.json": crd(struct(size=WHOLE, a=part, b=part))})
    assert [rule for rule, _ in found] == ["api/crd-schema"] * 2


def test_an_invalid_crd_judges_nothing(check, project):
    misspelt = crd({"type": "object", "propertes": {"size": WHOLE}})
    ((rule, field),) = check({"crd.json": misspelt, "w.json": widget({"size": 1})})
    assert (rule, field.endswith("propertes")) == ("schema/unknown-field", True)
    assert gaps(project) == ["1 object whose schema is invalid"]


JSON = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, "", "a", "(", "object", "array", "string", "map"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["a", "rule", "default", *KEYWORDS]), inner, max_size=4)
    ),
    max_leaves=12,
)


@settings(max_examples=300)
@given(st.sampled_from(["object", "array", "string"]), JSON, JSON)
def test_no_schema_and_no_value_crashes(kind, schema, value):
    schema = {"type": kind, **schema} if type(schema) is dict else schema
    findings = check_against_crd(widget(value), Resource(crd(schema)), 34)
    assert all(finding.rule.startswith("schema/") for finding in findings)


@settings(max_examples=300)
@given(st.sampled_from(["object", "array", "string"]), JSON)
def test_no_crd_crashes_its_own_rules(kind, schema):
    items = {"type": kind, **schema} if type(schema) is dict else schema
    resource = Resource(crd({"type": "array", "items": items}))
    outcomes = CHECKER.check_all([(resource, False)])[resource]
    assert "input/internal-error" not in [getattr(each, "rule", None) for each in outcomes]


@settings(max_examples=300)
@given(st.randoms(use_true_random=False))
def test_no_expression_crashes(rng):
    tokens = re.findall(r"\w+|'[^']*'|\S", random_expression(rng, noise=0.1))
    tokens[rng.randrange(len(tokens))] = rng.choice(["", "", ".?", "{}", "()", "\ud800", *tokens])
    definition = ruled(SCHEMA, " ".join(tokens).replace("& &", "&&").replace("= =", "=="))
    resource = Resource(definition)
    outcomes = CHECKER.check_all([(resource, False)])[resource]
    assert "input/internal-error" not in [getattr(each, "rule", None) for each in outcomes]
    check_against_crd(widget(random_data(rng)), Resource(definition), 34)


def test_variables_are_unknown_and_the_rest_is_judged(check, project):
    project.write({"kpreflight.toml": 'substituted = ["w.json"]'})
    schema = struct(size=WHOLE, mode=TEXT | {"enum": ["a"]})
    objects = {
        "crd.json": ruled(schema, "self.size > 1"),
        "w.json": widget({"size": "${N}", "mode": "b"}),
    }
    assert check(objects) == [("schema/value", "spec.mode")]


def test_the_crd_and_the_pod_check_give_one_finding(project):
    container = struct(name=TEXT, image=TEXT, tty={"type": "boolean"})
    template = struct(spec=struct(containers={"type": "array", "items": container}))
    definition = crd(struct(template=template), "argoproj.io")
    definition["spec"]["names"] = {"kind": "Rollout", "plural": "widgets"}
    pod = {"containers": [{"name": "a", "image": "a:1", "tty": "yes", "stray": 1}]}
    rollout = widget({"template": {"spec": pod}}, "argoproj.io", kind="Rollout")
    project.write({"crd.json": json.dumps(definition), "r.json": json.dumps(rollout)})
    found = [(f["rule"], f["severity"]) for f in project.findings("--select", "schema")]
    assert found == [("schema/type", "error"), ("schema/unknown-field", "error")]


def test_a_rule_names_its_field_and_computes_its_message(project):
    definition = ruled(
        struct(size=WHOLE),
        "self.size < 3",
        fieldPath=".size",
        messageExpression="'%d is too many'.format([self.size])",
    )
    project.write({"crd.json": json.dumps(definition), "w.json": json.dumps(widget({"size": 4}))})
    (finding,) = project.findings("--select", "schema")
    assert (finding["field"], finding["message"]) == ("spec.size", "`size`: 4 is too many")


def test_transition_rules_run_only_with_an_optional_old_self(check):
    objects = {"crd.json": ruled(WHOLE, "self > oldSelf"), "w.json": widget(1)}
    assert check(objects) == []
    optional = ruled(WHOLE, "oldSelf.hasValue() || self > 1", optionalOldSelf=True)
    assert check({"crd.json": optional}) == [("schema/cel", "spec")]


@pytest.mark.parametrize(
    "rule",
    [
        "self.split('').all(a, self.split('').all(b, self.split('').all(c, true)))",
        "self" + ".replace('', self)" * 5 + " == ''",
        "[self]" + ".map(a, a + a)" * 25 + ".exists(a, a.matches('b'))",
        "sets.contains(lists.range(900000), lists.range(900000))",
        "lists.range(9000).all(i, lists.range(900000).size() > i)",
        "self.split('').all(a, sets.equivalent(self.split(''), self.split('')))",
        "self.split('').all(a, !self.matches('[ab]*a[ab]{900}c'))",
        "self.replace('a', self).findAll('a.*b|a').size() > 0",
        "self.nothing()",
        r"duration('1\u00b5s') > duration('0s')",
    ],
)
def test_a_rule_that_cannot_be_evaluated_neither_passes_nor_fails(project, rule):
    project.write(
        {"crds/c.json": json.dumps(ruled(TEXT, rule)), "w.json": json.dumps(widget("a" * 2000))}
    )
    options = ("w.json", "--schema-location", "crds")
    assert project.findings(*options) == []
    assert gaps(project, *options) == ["1 object with a CEL rule that could not be evaluated"]


def test_a_cheap_rule_runs_on_much_data(check):
    items = {"type": "array", "maxItems": 90, "items": struct(id=WHOLE, text=TEXT)}
    unique = ruled(items, "self.all(a, self.exists_one(b, a.id == b.id))")
    twice = widget([{"id": n % 89, "text": str(n) * 2000} for n in range(90)])
    assert check({"crd.json": unique, "w.json": twice}) == [("schema/cel", "spec")]


def test_defaults_that_multiply_end_the_check(project):
    schema = {"type": "object"}
    for _ in range(9):
        schema = struct(a={"type": "array", "default": [{}] * 10, "items": schema})
    project.write({"crd.json": json.dumps(crd(schema)), "w.json": json.dumps(widget({}))})
    assert gaps(project) == ["1 object whose schema is invalid"]


def test_int_or_string_forms_may_have_keywords_that_the_server_drops(check):
    forms = {"anyOf": [WHOLE, TEXT | {"deprecated": True}], "x-kubernetes-int-or-string": True}
    assert check({"crd.json": crd({"type": "object", "additionalProperties": forms})}) == []


@pytest.mark.parametrize(
    "root",
    [
        struct(metadata={"type": "object", "additionalProperties": False}),
        struct(metadata={"type": "object", "multipleOf": 0}),
        {"type": "object", "x-kubernetes-int-or-string": True},
    ],
)
def test_limits_on_the_root_of_a_schema(check, root):
    definition = crd(TEXT)
    version = definition["spec"]["versions"][0]
    version.update(schema={"openAPIV3Schema": root}, subresources={"status": {}})
    assert [rule for rule, _ in check({"crd.json": definition})] == ["api/crd-schema"]


def test_patterns_match_in_linear_time(check):
    objects = {"crd.json": crd(TEXT | {"pattern": "^(a+)+$"}), "w.json": widget("a" * 5000 + "!")}
    assert check(objects) == [("schema/value", "spec")]


def test_passwords_stay_out_of_messages(project):
    definition = crd(TEXT | {"format": "password", "pattern": "^x"})
    project.write({"crd.json": json.dumps(definition), "w.json": json.dumps(widget("hunter2"))})
    (finding,) = project.findings("--select", "schema")
    assert "hunter2" not in finding["message"]


def test_workers_agree_with_one_process(project):
    widgets = [widget({"size": n % 5}, metadata={"name": f"w{n}"}) for n in range(1000)]
    text = "\n---\n".join(map(json.dumps, widgets))
    project.write({"crd.json": json.dumps(ruled(SIZED, "self.size > 0")), "w.yaml": "---\n" + text})
    alone, shared = (project.findings("--select", "schema", "--jobs", n) for n in "12")
    assert len(alone) == 400
    assert alone == shared


@pytest.mark.parametrize(
    ("objects", "unwanted"),
    [
        ([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}], "schema.custom"),
        ([crd({PRESERVE: True}), widget({})], "cel_expr_python"),
    ],
)
def test_nothing_is_imported_before_it_is_needed(project, objects, unwanted):
    project.write({f"{n}.json": json.dumps(each) for n, each in enumerate(objects)})
    script = "import sys, kpreflight; kpreflight.check('.'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "kpreflight.engine.custom_resources" in modules
    assert unwanted not in modules


@pytest.mark.parametrize(
    ("rule", "since"),
    [("isIP(self.s)", 31), ("self.namespace == ''", 32), ("isSemver(self.s)", 34)],
)
def test_cel_follows_the_kubernetes_version(check, rule, since):
    assert check({"crd.json": ruled(SCHEMA, rule)}, "--kubernetes-version", f"1.{since}") == []
    ((found, _),) = check({}, "--kubernetes-version", f"1.{since - 1}")
    assert found == "api/cel"


@pytest.mark.parametrize(
    "schema",
    [
        TEXT | {VALIDATIONS: [{"rule": "'%s'.format([[1, 'a']]) != self"}]},
        {"x-kubernetes-int-or-string": True, "default": True},
        TEXT | {"format": "made-up", "default": []},
        {
            "type": "object",
            "x-kubernetes-embedded-resource": True,
            PRESERVE: True,
            "default": {"apiVersion": "v1", "kind": "Pod", "metadata": {"stray": "a"}},
        },
    ],
)
def test_oddities_that_the_server_takes(check, schema):
    assert check({"crd.json": crd(schema)}) == []
