"""The pipeline as a whole: workers, crashes, interruptions and installation."""

import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from bench.trees import write_tree
from kpreflight.cache import Cache, cache_folder
from kpreflight.engine import forking, pool, spawning
from kpreflight.findings import ERROR
from kpreflight.kube.resource import Resource
from kpreflight.rules import registry
from support.project import workload

ROOT = Path(__file__).parent.parent
MISTYPED = workload("tty: maybe\n")


@pytest.fixture
def tree(project):
    """Enough objects for workers to start, some with findings."""
    write_tree(project.root, 700)
    for path in sorted(project.root.glob("*/*/service.yaml"))[::7]:
        path.write_text(path.read_text().replace("targetPort: http", "targetPort: htpp"))
    for path in sorted(project.root.glob("*/*/app.yaml"))[::7]:
        path.write_text(path.read_text().replace("readOnly: true", "readOnly: 1"))
    return project


@pytest.mark.parametrize("forks", [True, False])
def test_workers_change_nothing(tree, monkeypatch, forks):
    alone = tree.report("--jobs", "1")
    assert {finding["rule"] for finding in alone["findings"]} == {"ref/target-port", "schema/type"}
    monkeypatch.setattr(pool, "can_fork", lambda: forks)
    monkeypatch.setattr(pool, "_SPAWN_COST", pool._FORK_COST)
    assert tree.report("--jobs", "3") == alone


def test_the_work_of_a_worker_that_dies_is_done_again():
    parent = os.getpid()

    def work(item):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.002)
        return item * 2

    assert forking.map_in_forks(work, range(100), 3) == list(range(0, 200, 2))


def test_rules_that_compare_objects_give_the_same_in_forks(tree, monkeypatch):
    alone = tree.report("--jobs", "1")
    monkeypatch.setattr(pool, "_LEAST_SECONDS_AN_ITEM", 1)
    assert tree.report("--jobs", "3") == alone


def test_a_fork_sends_back_the_parents_own_objects():
    known = [Resource({"apiVersion": "v1", "kind": "Pod"}) for _ in range(50)]

    def work(index):
        time.sleep(0.002)
        return os.getpid(), known[index]

    processes, objects = zip(*forking.map_in_forks(work, range(50), 2, known), strict=True)
    assert (len(set(processes)), list(objects)) == (2, known)


class DiesInAWorker:
    """It travels as a call that ends the process which unpickles it."""

    def __call__(self, item):
        return item * 2

    def __reduce__(self):
        return os._exit, (1,)


def test_spawned_workers_that_cannot_start_do_not_hang_the_run():
    assert spawning.map_in_spawned(DiesInAWorker(), range(9), 2) == list(range(0, 18, 2))


def test_a_crashing_rule_exits_2_and_hides_no_finding(project, monkeypatch):
    def crash(node):
        raise ValueError("the value of a Secret")

    rules = [registry.Rule("api/request-exceeds-limit", ERROR, crash)]
    monkeypatch.setitem(registry.DECLARED, ("object", "core.v1.Container"), rules)
    run = project.write({"a.yaml": MISTYPED}).run("check", "--format", "json")
    found = sorted(finding["rule"] for finding in json.loads(run.out)["findings"])
    assert (run.status, found) == (2, ["input/internal-error", "schema/type"])
    assert "value of a Secret" not in run.out


def test_interrupt_leaves_no_process(project):
    write_tree(project.root, 3000)
    command = ["kpreflight", "check", "--jobs", "3"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while not children.read_text():
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_closed_pipe_is_quiet(project):
    project.write({"a.yaml": MISTYPED})
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        ["kpreflight", "check"], stdout=writing, stderr=subprocess.PIPE, check=False
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_c_locale(project):
    project.write({"größe/a.yaml": workload("größe: 1")})
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = ["kpreflight", "check", "--format", "concise"]
    done = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert done.stdout.decode().startswith("größe/a.yaml:")
    assert "`größe`" in done.stdout.decode()


def test_wheel_runs_outside_the_checkout(project, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "-o", tmp_path / "dist", ROOT],
        check=True,
        capture_output=True,
    )
    site = tmp_path / "site"
    zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))).extractall(site)
    project.write({"a.yaml": "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: a}\n"})

    def installed(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        ).stdout

    assert str(site) in installed("-c", "import kpreflight.shipped as s; print(s.shipped_path())")
    assert "use batch/v1" in installed("-m", "kpreflight", "check")
    assert "Why it matters" in installed("-m", "kpreflight", "explain", "schema/removed-api")


def test_cached_results_equal_fresh_ones_and_survive_damage(project):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {a: hunter2-hunter2}\n"
    project.write({"base/a.yaml": MISTYPED + "---\n" + secret})
    project.write({"base/kustomization.yaml": "resources: [a.yaml]\n"})
    project.write({"large.yaml": secret + "#" * 300_000})
    fresh = project.report("--no-cache")
    assert project.report() == project.report() == fresh
    entries = [path for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*") if path.is_file()]
    assert {path.parent.name for path in entries} >= {"renders", "checked"}
    for path in entries:
        assert b"hunter2" not in path.read_bytes()
        path.write_bytes(path.read_bytes()[:-9])
    assert project.report() == fresh


def test_unused_renders_expire(project):
    cache = Cache("renders")
    cache.put("old", b"a")
    cache.put("used", b"b")
    for name in ("old", "used"):
        os.utime(cache_folder("renders", name), (0, 0))
    cache.get("used")
    cache.put("new00", b"c")
    assert [cache.get(name) for name in ("old", "used", "new00")] == [None, b"b", b"c"]
