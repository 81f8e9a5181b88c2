"""What the `schema` family says about built-in kinds: the cause, and what was meant."""

import pytest

from kpreflight.schema.builtin import api_of
from kpreflight.schema.versions import minors
from kpreflight.shipped import table
from support.project import workload


def said(project, text, *options):
    findings = project.write({"a.yaml": text}).findings("--select", "schema,api", *options)
    return [(finding["message"], finding["help"]) for finding in findings]


@pytest.mark.parametrize(
    ("fragment", "advice"),
    [
        ("readinesProbe: {exec: {command: [a]}}", "did you mean `readinessProbe`?"),
        ("ImagePullPolicy: Always", "did you mean `imagePullPolicy`?"),
        ("image_pull_policy: Always", "did you mean `imagePullPolicy`?"),
        ("ports: [{containerport: 80}]", "did you mean `containerPort`?"),
        ("nodeSelector: {a: b}", "this belongs one level up, in `spec.template.spec`"),
        (
            "livenessProbe: {tcpSocket: {port: 80, periodSeconds: 5}}",
            "this belongs one level up, in `spec.template.spec.containers[0].livenessProbe`",
        ),
        ("replicas: 2", "this belongs 3 levels up, in `spec`"),
        ("limits: {cpu: 1}", "this belongs one level down, in `resources`"),
        ("colour: blue", None),
    ],
)
def test_an_unknown_field_is_one_finding_with_what_was_meant(project, fragment, advice):
    [(message, found)] = said(project, workload(fragment))
    assert " has no field `" in message
    assert found == advice


@pytest.mark.parametrize(
    ("fragment", "cause", "advice"),
    [
        ("env: [{name: A, value: no}]", "reads the unquoted `no` as a boolean", "put it in quotes"),
        ("args: [1.10]", "reads the unquoted `1.10` as a number", "put it in quotes"),
        ("args: [echo a: b]", "a string, not a mapping", "put text that holds `: ` in quotes"),
        ("ports: [{containerPort: '80'}]", "not the string '80'", "remove the quotes"),
        ("ports: [{containerPort: 4294967296}]", "fits 32 bits, and `4294967296` does not", None),
        ("stdin: 'true'", "`true` or `false`, not the string 'true'", "remove the quotes"),
        ("ports: {containerPort: 80}", "a list, not a mapping", "start each item with `- `"),
        ("resources: [limits: {}]", "a mapping, not a list", "remove the `- ` before its keys"),
        (
            "command: sleep 1",
            "not the string 'sleep 1'",
            "write a list, with `- ` before each item",
        ),
        ("resources: {limits: {memory: 1GB}}", "'1GB' is none", "did you mean '1G'?"),
        ("resources: {limits: {memory: 64mi}}", "'64mi' is none", "did you mean '64Mi'?"),
        ('resources: {limits: {memory: "1Gi\\n"}}', "is none", "did you mean '1Gi'?"),
    ],
)
def test_a_wrong_type_names_its_cause(project, fragment, cause, advice):
    [(message, found)] = said(project, workload(fragment))
    assert message.endswith(cause)
    assert found == advice


@pytest.mark.parametrize("minor", minors())
def test_an_api_is_reported_as_removed_from_the_release_that_removed_it(project, minor):
    gone_in = {
        (api_version, kind): row["in"]
        for row in table("removed-apis")["removed"]
        for api_version in row["versions"]
        for kind in row["kinds"]
    }
    # The table covers the time before the first schemas; from then on they are the witness.
    for later in minors()[1:]:
        gone = api_of(later - 1).kinds.keys() - api_of(later).kinds.keys()
        gone_in |= {key: later for key in gone if not key[1].endswith("List")}
    text = "---\n".join(f"apiVersion: {a}\nkind: {k}\nmetadata: {{name: a}}\n" for a, k in gone_in)
    messages = [m for m, _ in said(project, text, "--kubernetes-version", f"1.{minor}")]
    assert {m.partition(";")[0] for m in messages if " was removed " in m} == {
        f"{api_version} {kind} was removed in Kubernetes 1.{release}"
        for (api_version, kind), release in gone_in.items()
        if release <= minor and (api_version, kind) not in api_of(minor).kinds
    }
