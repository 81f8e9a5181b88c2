"""Command lines and variables. The pages hold the usual cases; these are the edges."""

import json
import subprocess
import time

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.project import workload

POD_IP = "env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]\n"
ARGO = """
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: argocd}
spec:
  project: default
  source: {repoURL: https://git.example.com/shop.git, path: app}
  destination: {server: https://kubernetes.default.svc, namespace: shop}
"""


def rules(project, fragment, **files):
    project.write(
        {"app/web.yaml": workload(fragment), **{f"{k}.yaml": v for k, v in files.items()}}
    )
    return [rule.removeprefix("args/") for rule, _, _ in project.places("--select", "args")]


@pytest.mark.parametrize(
    ("fragment", "rule"),
    [
        ("args: [--set a=b]", "flag-with-value"),
        ("args: [--dry-run, --port 80]", "flag-with-value"),
        ("args: [-f /etc/a.conf]", "flag-with-value"),
        ("command: [java, -Xms1g -Xmx1g]", "flag-with-value"),
        ("command: [sh, -c echo hi;]", "flag-with-value"),
        ("command: [tini, --, app, --port 80]", "flag-with-value"),
        ("args: ['--log-format=\"json\"']", "literal-quotes"),
        ("args: ['\"--verbose\"']", "literal-quotes"),
        ("args: [--name, \"'a b'\"]", "literal-quotes"),
        ("args: ['--address=\"\"']", "literal-quotes"),
        ("env: [{name: DEBUG, value: '\"false\"'}]", "literal-quotes"),
        ("args:\n  - --a=1\n    - --b=2", "merged-items"),
        ("args: ['--a=1,--b=2']", "merged-items"),
        ("args: [serve --port=80]", "merged-items"),
        ("command: [kubectl]\nargs: [get pods]", "merged-items"),
        ("command: [python, manage.py, migrate --noinput]", "merged-items"),
        ("args: ['[--a=1 --b=2]']", "template-residue"),
        ("args: ['--labels=map[a:b]']", "template-residue"),
        ("args: [--0=--verbose]", "template-residue"),
        ("args: [----verbose=true]", "template-residue"),
        ("args: ['--host=<no value>']", "template-residue"),
        ("args: [--name=“a”]", "typographic"),
        ('args: ["--port\\u00a080"]', "typographic"),
        ("args: [--log‑level=1]", "typographic"),  # noqa: RUF001
        ("command: [sh, -c, app —port 80]", "typographic"),
        ("command: [A=1, app]", "not-a-program"),
        ("command: [source, /env]", "not-a-program"),
        ("command: ['sh,-c,app']", "not-a-program"),
        ('command: ["/run.sh\\n"]', "not-a-program"),
        ("livenessProbe: {exec: {command: [CMD-SHELL, pg_isready]}}", "not-a-program"),
        ("lifecycle: {preStop: {exec: {command: [/bin/sleep 5]}}}", "not-a-program"),
        ("image: busybox:1\nlifecycle: {preStop: {exec: {command: [curl, a]}}}", "not-in-image"),
        ("image: gcr.io/distroless/static:nonroot\ncommand: [sh, -c, a]", "not-in-image"),
        ("args: [--verbose, '2>&1']", "shell-syntax"),
        ("command: [pg_dump, shop, '>', /backup/a]", "shell-syntax"),
        ("command: [sh, -c]\nargs: [echo, hi]", "split-script"),
        ("command: [bash, -euo, pipefail, -c, --, first, second one]", "split-script"),
        ("command: [sh, -c]\nargs:\n  - >\n    # start\n    app", "folded-script"),
        ("command: [sh, -c]\nargs:\n  - >\n    cd /app\n    exec ./run", "folded-script"),
        ('command: [sh, -c, "app \\\\ \\n --port 80"]', "folded-script"),
        ("command: [sh, -c, 'psql -c \"DO $$ BEGIN END $$\"']", "double-dollar"),
        (f"{POD_IP}args: [-config.expand-env=true, '-bind=${{IP}}']", "shell-variable"),
        (f"{POD_IP}livenessProbe: {{exec: {{command: [ping, $IP]}}}}", "shell-variable"),
        ("env: [{name: PATH, value: '$PATH:/opt'}]", "shell-variable"),
        ("env: [{name: A, value: a}, {name: B, value: 'http://${A}'}]", "shell-variable"),
        ("command: [sh, -c, 'app --id=$(POD_NAME)']", "undefined-variable"),
        ("args: [--id=$(hostname)]", "undefined-variable"),
        ("args: [$(B)]\nenvFrom: [{prefix: A_, secretRef: {name: s}}]", "undefined-variable"),
        ("volumeMounts: [{name: a, mountPath: /a, subPathExpr: $(NO)}]", "undefined-variable"),
        (f"{POD_IP}command: [sh, -c, 'a=$(dig -x $(IP))']", "variable-not-expanded"),
        (f"{POD_IP}livenessProbe: {{httpGet: {{port: 1, host: $(IP)}}}}", "variable-not-expanded"),
        (
            "envFrom: [{secretRef: {name: s}}]\nlivenessProbe: {exec: {command: [a, $(USER)]}}",
            "variable-not-expanded",
        ),
    ],
)
def test_faults(project, fragment, rule):
    assert rules(project, fragment) == [rule]


@pytest.mark.parametrize(
    "fragment",
    [
        "image: envoyproxy/envoy:v1.31.0\nargs: [--log-level info]",
        "image: memcached:1.6\nargs: [-o modern]",
        "image: redis:7\nargs: ['--save \"\"']",
        "command: [dumb-init, --, redis-server, --maxmemory 1gb]",
        "image: coturn/coturn:4\nargs: ['--user=\"a:b\"']",
        "command: [powershell.exe, Get-Item, '|', Out-Host]",
        "command: ['C:\\Program Files\\App\\app.exe']",
        "args: ['--namespaces=\"\"']",
        "args: [run, --, --not a flag]",
        "args: ['--prefix=web ', '--selector=a in (b, c)', '--on-exit-command=kill -s=1']",
        "command: [psql, -c, '-- note']",
        "command: [nginx, -g daemon off;]",
        "command: [app, --delimiter, '|', -d, ';']",
        "command: [/wait.sh, migrate --all]",
        "args: [/app/serve --port=80]",
        "args: [-c, 'app --name=\"$A\" | tee log', name]",
        "command: [env, A=1, bash, -lc, 'a && b > c']",
        "command: [sh, -c, 'echo $0', hi]",
        'command: [sh, -c, "a\\nb", label]',
        "command: [sh, -c, '\"$CMD\"']",
        "command: [sh, -c, 'cut -d \\  -f1; echo \"a \\ b – c\"']",  # noqa: RUF001
        "command: [sh, -c, 'set -o pipefail; set -- a b']",
        "command: [sh, -c]\nargs:\n  - >\n    cd /app &&\n    exec ./run\n    --verbose",
        "command: [sh, -c]\nargs:\n  - >\n    until ready; do\n    sleep 1; done",
        "command: [sh, -c]\nargs:\n  - >\n    echo 'wait\n    until done'",
        "command: [sh, -c, 'echo $((A + 1)) $(date) $(cat $FILE)']",
        "command: [sh, -c]\nargs: [1]",
        "lifecycle: {preStop: {exec: {command: [sh, -c, 'kill $$']}}}",
        "image: gcr.io/distroless/base:debug\ncommand: [sh, -c, a]",
        "image: busybox:1\ncommand: [/tools/bash, -c, a]",
        f"{POD_IP}args: [$$(NO), $(IP), $(DB_SERVICE_HOST), $(AWS_REGION), '--to=$1$host']",
        f"{POD_IP}command: [/fluent-bit/bin/fluent-bit, -p, 'host=${{IP}}']",
        f"{POD_IP}command: [awk, '{{ print $IP }}']",
        "env: [{name: A, value: '${A}'}, {name: JAVA_OPTS, value: '-Da=${A}'}]",
        "env: [{name: A, value: a}, {name: A, value: $(A)b}]",
    ],
)
def test_what_works(project, fragment):
    assert rules(project, fragment) == []


def test_the_keys_of_a_known_source_decide(project):
    source = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {A: x}"
    imports = "envFrom: [{prefix: P_, configMapRef: {name: c}}]\n"
    assert rules(project, f"{imports}args: [$(P_A)]", c=source) == []
    assert rules(project, f"{imports}args: [$(P_B)]") == ["undefined-variable"]
    assert rules(project, f"{imports}args: [$P_A]") == ["shell-variable"]


def test_a_deployer_that_substitutes_nothing(project):
    assert rules(project, "args: ['--release=${RELEASE}']") == []
    assert rules(project, "args: ['--release=${RELEASE}']", argo=ARGO) == ["shell-variable"]


@pytest.mark.parametrize(
    ("entrypoint", "command", "args", "expected"),
    [
        ([], [], [], ["no-entrypoint"]),
        ([""], ["/app"], ["-v"], ["no-entrypoint"]),
        ([], ["/app"], ["/app serve"], ["no-entrypoint"]),
        ([], ["/app"], ["/other"], []),
        ([], ["/app"], [], []),
        (["/bin/sh", "-c", "/app"], [], ["-v"], ["entrypoint-conflict"]),
        (["/bin/sh", "-c", '/app "$@"'], [], ["-v"], []),
        (["/bin/sh", "-c"], [], ["/app serve"], []),
        (["kubectl"], [], ["sh", "-c", "a"], ["entrypoint-conflict"]),
        (["/app"], [], ["/app serve"], ["entrypoint-conflict"]),
        (["/sbin/tini", "--"], [], ["sh", "-c", "a"], []),
    ],
)
def test_args_against_the_image(project, entrypoint, command, args, expected):
    images = {"registry.example.com/web:1.0.0": {"entrypoint": entrypoint, "command": command}}
    project.write({"kpreflight.lock": json.dumps({"version": 1, "images": images})})
    assert rules(project, f"args: {json.dumps(args)}") == expected
    assert rules(project, "command: [/app]") == []


def test_messages_show_the_argv_without_credentials(project):
    fragment = "command: [app, --token, hunter2, --port 80, '--password=\"hunter2\"']"
    findings = project.write({"web.yaml": workload(fragment)}).findings()
    assert "the argv is [app, --token, ***, '--port 80', " in findings[0]["help"]
    assert len(findings) == 2
    assert "hunter2" not in json.dumps(findings)


@pytest.mark.parametrize(
    "item",
    ["--name 'a b'", '--name="a b"', "--a=1 --b 2", "-f /a", "serve --port 80", "--a=1 \\\n"],
)
def test_a_fix_gives_what_a_shell_would_have_passed(project, item):
    printed = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {item}"], text=True)
    project.write({"web.yaml": workload(f"command: [app, {json.dumps(item.rstrip())}]")})
    assert project.run("check", "--fix").status == 0
    pod = yaml.safe_load((project.root / "web.yaml").read_text())["spec"]["template"]["spec"]
    assert pod["containers"][0]["command"][1:] == printed.splitlines()


PIECES = (
    "sh",
    "-c",
    "-o",
    "--",
    "--a",
    "A",
    "$(A)",
    "$(",
    "${A}",
    "curl",
    "CMD",
    *" =\"'\\\n$;#,\u2013",
)
ITEMS = st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ITEMS, ITEMS, ITEMS)
def test_any_command_line_is_judged_and_fixing_settles(project, command, args, probe):
    container = {"command": command, "args": args, "livenessProbe": {"exec": {"command": probe}}}
    container["env"] = [{"name": "A", "value": value} for value in args[:2]]
    project.write({"web.yaml": workload(yaml.safe_dump(container)).encode()})
    fix = ("check", "--select", "args", "--fix", "--unsafe-fixes")
    assert project.run(*fix).status in (0, 1)
    once = (project.root / "web.yaml").read_bytes()
    project.run(*fix)
    assert (project.root / "web.yaml").read_bytes() == once


@pytest.mark.parametrize(
    "piece", ["a", "$(", "'", " ", "=map[a:", "a ", "*", ",", "\\ ", "<<", "\n"]
)
def test_long_items_take_no_long_time(project, piece):
    long = piece * 30_000
    command = ["rm", f"-x{long} !", f"a{long} !", "sh", "-c", f"a{long}!", "b"]
    project.write({"web.yaml": workload(f"command: {json.dumps(command)}").encode()})
    start = time.process_time()
    project.findings("--select", "args")
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("fragment", "found"),
    [
        ("command: [dump, --to=/b/$(date +%F)]", ["shell-syntax"]),
        ("args: ['--id=`hostname`']", ["shell-syntax"]),
        ("args: ['--rule=Host(`a.b`)']", []),
        ("args: ['--port= 80']", ["stray-whitespace"]),
        ("args: ['--port=80 ']", ["stray-whitespace"]),
        ("args: ['--prefix=web: ']", []),
        ("command: [npm, run build && npm start]", ["shell-syntax"]),
        ("command: [/entrypoint.sh, build && serve]", []),
        ("command: [~/serve]", ["not-a-program"]),
        ("args: ['--name=\"web']", ["literal-quotes"]),
        ("""args: ['["--a", "--b"]']""", ["merged-items"]),
        (POD_IP + "args: ['--bind=${IP:-any}']", ["shell-variable"]),
        (POD_IP + "args: ['--bind=$( IP )']", ["undefined-variable"]),
        (POD_IP + "workingDir: /data/$(IP)", ["variable-not-expanded"]),
        ("env: [{name: NODE, value: $HOSTNAME}]", ["shell-variable"]),
        ("env: [{name: node.name, value: '${HOSTNAME}'}]", []),
        ("env: [{name: PASSWORD, value: pa$$word}]", ["double-dollar"]),
        ("command: ['']", ["not-a-program"]),
        ("command: [store, serve /data]", ["merged-items"]),
        ("args: [--a=true, --cache, 'false']", ["detached-boolean"]),
        (r'command: [sh, -c, "serve\n  --port=80"]', ["folded-script"]),
        (r'command: [sh, -c, "serve \\\n  --port=80"]', []),
        (r'command: [sh, -c, "a=(\n  --port=80\n)\nserve $a"]', []),
        (r'command: [sh, -c, "case $a in\n  -h) exit;;\nesac"]', []),
    ],
)
def test_what_only_a_shell_or_a_person_reads_as_meant(project, fragment, found):
    assert rules(project, fragment) == found


@pytest.mark.parametrize(("name", "found"), [("IP", ["variable-not-expanded"]), ("OTHER", [])])
def test_a_config_map_value_is_not_expanded(project, name, found):
    settings = f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{B: $({name})}}}}"
    fragment = POD_IP + "envFrom: [{configMapRef: {name: a}}]"
    assert rules(project, fragment, **{"app/settings": settings}) == found
