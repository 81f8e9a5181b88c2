"""Every case has a finding on, or next to, a line that holds `hunter2` or `908172`."""

import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpreflight
from kpreflight.kube.credentials import credential_spans, masked, names_credential
from kpreflight.report.formats import render
from support.command import ENCODED, GREEDY, UNQUOTED, assert_nothing_leaks
from support.project import workload

HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
ITEM = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
CONFIG = {**ITEM, "kind": "ConfigMap", "data": {"port": 8080}}
LIST = {"apiVersion": "v1", "kind": "List", "items": [{**ITEM, "data": {"a": "hunter2!"}}, CONFIG]}
APPLIED = json.dumps(json.dumps({**ITEM, "data": {"a": ENCODED}}))

SECRETS = {
    "number": HEAD + "stringData:\n  a: hunter2\n  b: 908172\n",
    "not base64": HEAD + "data:\n  a: hunter2!\n",
    "bad key": HEAD + f"data:\n  a b: {ENCODED}\nimmutable: 1\n",
    "set twice": HEAD + "stringData:\n  a: hunter2\n  a: hunter2-x\n",
    "misspelt field": HEAD + "Data: {a: hunter2}\n",
    "text for a mapping": HEAD + "stringData: hunter2\n",
    "missing space": HEAD + "stringData: {a:hunter2}\nimmutable: 1\n",
    "kind last": "data: {a: hunter2!}\n" + HEAD,
    "quoted kind": HEAD.replace("Secret", "&k 'Secret'") + "data: {a: hunter2!}\n",
    "lost kind": "{apiVersion: v1, metadata: {name: db}, data: {a: hunter2}}\n",
    "broken": HEAD + "data:\n  a: hunter2: x\n",
    "broken above": "data:\n  a: hunter2: x\n" + HEAD,
    "open quote": HEAD + 'data:\n  a: "hunter2\n',
    "misindented": "apiVersion: v1\nmetadata:\n  kind: Secret\nx: hunter2: y\n",
    "unindented key": HEAD
    + "data:\n  a: |\n-----BEGIN KEY-----\nhunter2: a: b\n-----END KEY-----\n",
    "stray separator": HEAD + "data:\n---\n  hunter2\n",
    "dropped": HEAD + "data:\n...\n  a: hunter2\n",
    "template": HEAD + "data:\n  a: hunter2\n  b: {% hunter2 %}\n",
    "flow": "{apiVersion: v1, kind: Secret, metadata: {name: 1},\ndata: {a: hunter2!}}\n",
    "list, on one line": json.dumps(LIST),
    "list, indented": json.dumps(LIST, indent=2),
    "list, broken": json.dumps(LIST, indent=2).replace('!"', "!"),
    "typed list": "apiVersion: v1\nkind: SecretList\nitems:\n- metadata: {name: a}\n"
    "  data: {a: hunter2!}\n",
    "alias": "apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: ConfigMap\n"
    "  metadata: {name: a}\n  data: &d {a: hunter2, b: 1}\n"
    "- {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: *d}\n",
    "embedded": UNQUOTED + f"  applied: {APPLIED}\n",
    "before a fix": HEAD + f"data: {{a: {ENCODED}}}\n---\n{json.dumps(CONFIG)}\n",
}
CONTAINERS = {
    "env number": "env:\n  - name: DB_PASSWORD\n    value: 908172\n",
    "env, value first": "env:\n  - value: 908172\n    name: apiKey\n",
    "env, far apart": "env:\n  - name: TOKEN\n    # Rotated daily.\n\n    value: 908172\n",
    "env flow": "env: [{name: API_TOKEN, value: 'a hunter2'}, {name: A, value: 1}]\n",
    "env twice": "env:\n" + "  - {name: JWT_SECRET, value: hunter2}\n" * 2 + "  - 1\n",
    "env block": "env:\n  - name: PRIVATE_KEY\n    value: |\n      a\n      hunter2\n"
    "  - {name: A, value: 1}\n",
    "env as mapping": "env:\n  PGPASSWORD: hunter2\n  x: 1\n" + GREEDY,
    "env as text": "env:\n  - PASSWORD=hunter2\n",
    "env url": "env: [{name: DB, value: 'postgres://app:hunter2@db/x'}, {name: A, value: 1}]\n",
    "env dsn": "env: [{name: DB, value: 'app:hunter2@tcp(db)/x'}, {name: A, value: 1}]\n",
    "quoted argument": "args: ['--password=\"hunter2\"', 1]\n",
    "two words": "args:\n  - --db-password hunter2\n  - 1\n",
    "two quoted words": 'args:\n  - --token "a hunter2"\n  - 1\n',
    "long argument": f'args:\n  - --token="hunter2-{"x" * 200}"\n  - 1\n',
    "next item": "args:\n  - --password\n  - 908172\n",
    "next item, flow": 'args: ["--api-key", "hunter2", 1]\n',
    "nested flag": "args: [--set=db.password=hunter2, 1]\n",
    "header": "args: ['-H', 'Authorization: Bearer hunter2', 1]\n",
    "query": "args: ['--url https://example.com/?a=b&token=hunter2', 1]\n",
    "text for a list": "args: --password hunter2 --user app\n",
    "image": "image: app:hunter2@registry.example.com/web:1\nargs: [1]\n",
    "moved block": "resources:\n  env:\n    - name: PASSWORD\n      value: hunter2\n",
}
SOUND = ["number", "not base64", "set twice", "kind last", "flow", "list, indented", "typed list"]
CASES = SECRETS | {name: workload(fragment) for name, fragment in CONTAINERS.items()}


@pytest.mark.parametrize("case", CASES)
def test_no_secret_reaches_any_report(project, case):
    assert_nothing_leaks(project.write({"a.yaml": CASES[case].encode()}), "a.yaml")


def test_fix_still_writes_what_the_reports_hide(project):
    project.write({"a.yaml": workload(CONTAINERS["moved block"])})
    assert project.findings()[0]["fix"]["edits"] is None
    assert project.run("check", "--fix", "--unsafe-fixes").status == 0
    assert "value: hunter2" in (project.root / "a.yaml").read_text()


@pytest.mark.parametrize(
    "text",
    [
        SECRETS["list, indented"],
        SECRETS["number"] + "---\n" + UNQUOTED,
        UNQUOTED.replace("settings", "a\n  ownerReferences: [{kind: Secret, name: a}]"),
    ],
    ids=["list", "next document", "reference"],
)
def test_other_objects_keep_their_snippets(project, text):
    assert "8080\n" in project.write({"a.yaml": text}).run("check").out.replace(" ", "")


@pytest.mark.parametrize(
    "text",
    [
        "secretName: db",
        "existingSecret: db",
        "secret: {secretName: db}",
        "automountServiceAccountToken: false",
        "args: [--token-file=/run/token, --password=$(PASSWORD), --bypass=all]",
        "args: [--ask-password, --verbose]",
        "image: registry.example.com:5000/web:1.0@sha256:abc",
        "url: oci://web:1.0@sha256:abc",
        "url: https://example.com:8443/users/@me",
        "url: postgres://${USER}:${PASSWORD}@db/app",
        "url: git@example.com:team/repository.git",
        "password: {{ .Values.password }}",
        "- name: PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
    ],
)
def test_what_is_no_credential_stays_readable(text):
    assert masked(text, credential_spans(text)) == text


def test_public_name_that_holds_a_value_is_left_alone(project):
    secret = HEAD.replace("db", "My-ssh-repo") + "stringData: {type: ssh}\n"
    assert "'My-ssh-repo'" in project.write({"a.yaml": secret}).findings()[0]["message"]


def test_names():
    yes = "PGPASSWORD DB_PASS clientSecret AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE api-key MYSQL_PWD"
    no = "PASSWORD_FILE secretKeyRef imagePullSecrets TOKEN_URL passthrough KEYCLOAK_HOST key"
    assert [name for name in f"{yes} {no}".split() if names_credential(name)] == yes.split()


@pytest.mark.parametrize("indent", [None, 1])
def test_cost_is_linear_in_a_list(project, indent):
    def seconds(pairs):
        items = [
            {**item, "metadata": {"name": f"n{number}"}}
            for number in range(pairs)
            for item in LIST["items"]
        ]
        project.write({"a.json": json.dumps({**LIST, "items": items}, indent=indent)})
        start = time.process_time()
        shown = project.run("check", "--jobs", "1").out
        assert (shown.count("error["), "hunter2" in shown) == (2 * pairs, False)
        assert indent is None or shown.count('"port": 8080') == pairs
        return time.process_time() - start

    assert seconds(1600) < 8 * seconds(400)


@given(st.data())
@settings(max_examples=300)
def test_one_slip_of_the_hand_reveals_no_secret(data):
    text = SECRETS[data.draw(st.sampled_from(SOUND))]
    at = data.draw(st.integers(0, len(text)))
    slip = data.draw(st.sampled_from(["", *" \t\n:-\"'{}[],#|&*", "\n---\n"]))
    report = kpreflight.check(text=text[:at] + slip + text[at + (not slip) :], isolated=True)
    for name in ("text", "json"):
        assert "hunter2" not in render(name, report)
