import json

import pytest

from kpreflight.rules.pages import page, rule_ids
from kpreflight.rules.symptoms import recognise, symptoms_of
from support.command import RULE, kpreflight

PULL = 'Failed to pull image "registry.example.com/web:1.0": '
# By a family that must be named first.
LOGS = [
    (
        "nonroot",
        "12s  Warning  Failed  pod/web-1  Error: container has runAsNonRoot and image will run as "
        'root (pod: "web-1_shop(0c1f)", container: web)',
    ),
    (
        "order",
        'Internal error occurred: failed calling webhook "check.example.com": failed to call '
        'webhook: Post "https://hook.ops.svc:443/validate?timeout=10s": service "hook" not found',
    ),
    ("image", "3s  Warning  Failed  pod/web-1  Error: ErrImagePull"),
    ("rollout", "Status: Degraded  Message: ProgressDeadlineExceeded: timed out"),
    ("args", "Error: unknown flag: --log-level debug"),
    ("ref", 'Error: secret "db" not found'),
]
NOISE = "10s  Normal  Scheduled  pod/web-1  Successfully assigned shop/web-1 to node-2\n"
PASTES = {
    "as it is": lambda log: log,
    "in JSON": lambda log: json.dumps({"level": "error", "msg": log}),
    "in JSON twice": lambda log: json.dumps(json.dumps({"msg": log}).replace('\\"', "\\u0022")),
    "without line breaks": lambda log: log.replace("\n", ""),
    "wrapped": lambda log: "\r\n".join(log[at : at + 17] for at in range(0, len(log), 17)),
    "coloured": lambda log: log.replace(": ", ":\x1b[0;31m "),
}


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize(("family", "line"), LOGS, ids=[family for family, _ in LOGS])
def test_failure_is_recognised_however_it_was_pasted(family, line, paste):
    first, *_ = recognise(PASTES[paste](f"{NOISE}{line}\n{NOISE}"))
    assert first.rule.startswith(f"{family}/")
    assert "kubectl" in first.confirm or "crane" in first.confirm


def test_cancelled_pull_is_not_blamed_on_the_manifests():
    log = f"{PULL}rpc error: code = Canceled desc = context canceled\nError: ErrImagePull\n"
    run = kpreflight("explain", "--log", "-", stdin=(log + "Error: ImagePullBackOff").encode())
    assert run.returncode == 0
    assert run.stdout.startswith(b"Not in the manifests: An image pull was cancelled")
    assert [cause.rule for cause in recognise(log)] == [None]
    assert recognise(log + 'Error: secret "db" not found')[1].rule == "ref/missing-object"


def test_log_without_a_symptom(project):
    project.write({"events.txt": NOISE + 'secret "db" mounted, file "x" not found'})
    run = project.run("explain", "--log", "events.txt")
    assert (run.status, run.out[:16]) == (1, "No known symptom")
    assert project.run("explain", "--log", "missing.txt").status == 2


def test_every_listed_symptom_can_be_recognised_and_confirmed():
    for id in rule_ids():
        symptoms = symptoms_of(id)
        assert len(symptoms) == f"\n{page(id).section('Symptoms')}".count("\n- "), id
        assert not symptoms or page(id).section("Confirm"), id
    everything = [(id, symptom) for id in rule_ids() for symptom in symptoms_of(id)]
    found = recognise("\n".join(symptom.replace("...", "x") for _, symptom in everything))
    assert {cause.rule for cause in found} >= {id for id, _ in everything}


def test_page_is_shown_without_its_test_markers(project):
    for id in rule_ids():
        shown = project.run("explain", id).out
        assert shown.startswith(f"{id}\n---")
        assert not any(marker in shown for marker in ("```", "# finding", "\n## ")), id
    assert "    # Reported:\n    resources:\n" in project.run("explain", RULE).out


def test_unknown_rule(project):
    assert f"did you mean '{RULE}'?" in project.run("explain", "request-exceeds-limit").err


def test_a_family_is_answered_with_its_rules(project):
    run = project.run("explain", "schema")
    assert (run.status, "is a family" in run.err, "schema/type" in run.err) == (2, True, True)
