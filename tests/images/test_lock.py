"""`kpreflight lock`, and runs that read its file."""

import json

import jsonschema
import pytest

from bench.registry import Answer
from kpreflight.images.facts import ImageFacts, describe
from kpreflight.images.lock import as_entry, from_entry
from kpreflight.shipped import shipped_path

NON_ROOT = {"runAsNonRoot": True}


def locked(project):
    return json.loads((project.root / "kpreflight.lock").read_text())["images"]


def schema():
    with open(shipped_path("schemas", "lock.schema.json")) as file:
        return json.load(file)


def test_the_lock_gives_offline_what_the_registry_gives_online(serve, uses):
    host = serve()
    images = (f"{host}/shop/{name}" for name in ("web:1.0.0", "api:1.0.0", "web:1.0.1"))
    project = uses(*images, securityContext=NON_ROOT)
    assert (project.findings(), host.requests) == ([], [])
    online = project.places("--online")
    assert [rule for rule, _, _ in online] == ["nonroot/unverifiable-user", "image/not-found"]

    run = project.run("lock")
    assert run.status == 1
    assert f"missing  {host}/shop/web:1.0.1 (nearest: 1.0.0)" in run.out
    assert list(locked(project)) == sorted(locked(project))
    jsonschema.validate({"version": 1, "images": locked(project)}, schema())
    host.requests.clear()
    assert (project.places(), host.requests) == (online, [])


def test_locking_again_changes_nothing_and_pulls_nothing(serve, uses):
    host = serve()
    project = uses(f"{host}/shop/web:1.0.0")
    project.run("lock")
    before = (project.root / "kpreflight.lock").read_bytes()
    host.requests.clear()
    assert project.run("lock").status == project.run("lock", "--check").status == 0
    assert (project.root / "kpreflight.lock").read_bytes() == before
    assert {request.method for request in host.requests if request.path != "/v2/"} == {"HEAD"}


def test_check_fails_on_a_new_image_a_moved_tag_and_an_edited_fact(serve, store, uses):
    store.push("moves/a:1", User="1")
    project = uses(f"{serve()}/moves/a:1")
    file = project.root / "kpreflight.lock"

    def verdict():
        before = file.exists() and file.read_text()
        run = project.run("lock", "--check")
        assert (file.exists() and file.read_text()) == before
        assert project.run("lock").status == project.run("lock", "--check").status == 0
        return run.status, run.out.split()[0]

    assert verdict() == (1, "new")
    store.push("moves/a:1", User="2")
    assert verdict() == (1, "moved")
    file.write_text(file.read_text().replace('"user": "2"', '"user": "3"'))
    assert verdict() == (1, "changed")


def test_an_entry_outlives_a_failing_registry(serve, uses):
    faults = []
    host = serve(lambda request: next(iter(faults), None))
    project = uses(f"{host}/shop/api:1.0.0", securityContext=NON_ROOT)
    project.run("lock")
    before = locked(project)
    faults.append(Answer(500))
    assert project.run("lock").status == project.run("lock", "--check").status == 2
    assert locked(project) == before
    report = project.report("--online")
    assert len(report["findings"]) == len(report["summary"]["not_checked"]) == 1


def test_only_a_run_that_read_everything_removes_entries(serve, uses):
    host = serve()
    uses(f"{host}/shop/web:1.0.0", file="a/web.json")
    project = uses(f"{host}/shop/api:1.0.0", file="b/api.json")
    project.run("lock")
    for arguments in (["a"], ["--exclude", "b"]):
        project.run("lock", *arguments)
        assert len(locked(project)) == 2
    project.write({"b/api.json": '{"apiVersion": "v1", "kind": "Pod", "metadata": {'}).run("lock")
    assert len(locked(project)) == 2
    (project.root / "b/api.json").unlink()
    assert f"removed  {host}/shop/api:1.0.0" in project.run("lock").out
    assert len(locked(project)) == 1


def test_credentials_in_an_image_stay_out_of_the_lock(serve, store, uses):
    command = ["--password", "hunter2", "--db=mysql://app:hunter2@db", "API_TOKEN=hunter2 /run"]
    store.push("leaks/a:1", Cmd=command, Env=["KEY=hunter2"], Labels={"note": "hunter2"})
    project = uses(f"{serve()}/leaks/a:1")
    project.run("lock")
    (entry,) = locked(project).values()
    assert len(entry["command"]) == len(command)
    assert "hunter2" not in str(entry)


def test_a_dockerfile_serves_for_an_image_that_is_not_pushed(serve, uses):
    host = serve()
    project = uses(f"{host}/shop/new:2.0.0", securityContext=NON_ROOT).write(
        {
            "kpreflight.toml": f'[dockerfiles]\n"{host}/shop/new" = "Dockerfile"',
            "Dockerfile": f"FROM {host}/shop/api:1.0.0",
        }
    )
    assert project.report()["summary"]["not_checked"]
    assert project.run("lock").status == 0
    assert list(locked(project)) == [f"{host}/shop/api:1.0.0"]
    (finding,) = project.findings()
    assert "'nobody', according to Dockerfile" in finding["message"]
    assert project.write({"Dockerfile": f"FROM {host}/shop/api:1.0.0\nUSER 10"}).findings() == []
    assert project.write({"Dockerfile": "# empty"}).run("check").status == 2


def test_an_image_without_an_entry_is_not_checked(uses):
    project = uses("nginx:1.27", "docker.io/library/redis:7")
    lock = {"version": 1, "images": {"docker.io/library/nginx:1.27": {}}}
    (gap,) = project.write({"kpreflight.lock": json.dumps(lock)}).report()["summary"]["not_checked"]
    assert gap["items"] == ["docker.io/library/redis:7"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{\n<<<<<<< ours\n"version": 1}', "line 2"),
        ("[]", "not a lock file"),
        ("[" * 100_000, "cannot use"),
        ('{"version": 2}', "upgrade"),
        ('{"version": 1, "images": {"docker.io/library/a:1": {"user": 0}}}', "'user'"),
        ('{"version": 1, "images": {"docker.io/library/a:1": {"command": [1]}}}', "'command'"),
        ('{"version": 1, "images": {"docker.io/library/a:1": {"usr": ""}}}', "'usr'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_lock_stops_the_run(uses, text, reason):
    run = uses("a:1").write({"kpreflight.lock": text}).run("check")
    assert run.status == 2
    assert reason in run.err


def test_the_schema_and_the_hover_text_cover_every_fact():
    facts = ImageFacts("here", "d", "manifest", ("t",), "a", ("p",), "", ("e",), ("c",), {"k": "v"})
    entry = json.loads(json.dumps(as_entry(facts)))
    assert list(entry) == list(schema()["$defs"]["image"]["properties"])
    assert from_entry(entry, "here") == facts
    assert len(describe(facts)) == len(facts)
