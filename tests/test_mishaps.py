"""A kill, a full disk, an unusable cache or a second run loses nothing."""

import json
import os
import signal
import subprocess
import sys

import pytest
from platformdirs import user_cache_dir

import kpreflight
from kpreflight.cache import cache_folder
from kpreflight.config.load import load_settings
from kpreflight.engine.fixing import fix, save_change
from kpreflight.engine.run import run
from kpreflight.errors import UsageError
from kpreflight.source.files import MAX_FILE_BYTES, Files
from support.command import UNQUOTED

QUOTED = UNQUOTED.replace("8080", '"8080"')
OVERLAY = {"base/kustomization.yaml": "resources: [a.yaml]\n", "base/a.yaml": UNQUOTED}
STORED = {
    "a.yaml": UNQUOTED,
    "kpreflight-baseline.json": '{"version": 1, "findings": []}\n',
    "kpreflight.lock": '{"version": 1, "images": {}}\n',
}
WRITERS = {
    "check --fix": "a.yaml",
    "check --update-baseline": "kpreflight-baseline.json",
    "lock": "kpreflight.lock",
}
# Past a file's tenth byte, a write fails (SIG_IGN) or the kernel kills the writer (SIG_DFL).
ON_A_TINY_DISK = """
import resource, signal
from kpreflight.cli.main import entry
signal.signal(signal.SIGXFSZ, signal.%s)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
entry()
"""


def on_a_tiny_disk(action, arguments):
    command = [sys.executable, "-B", "-c", ON_A_TINY_DISK % action, *arguments.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def contents(project):
    return {path.name: path.read_text() for path in project.root.iterdir() if path.is_file()}


@pytest.mark.parametrize("arguments", WRITERS)
def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file(project, arguments):
    project.write(STORED)
    assert on_a_tiny_disk("SIG_DFL", arguments).returncode == -signal.SIGXFSZ
    assert contents(project).items() >= STORED.items()
    assert project.run(*arguments.split()).status == 0


@pytest.mark.parametrize(("arguments", "name"), WRITERS.items())
def test_a_full_disk_is_named_and_changes_nothing(project, arguments, name):
    project.write(STORED)
    done = on_a_tiny_disk("SIG_IGN", arguments)
    assert (done.returncode, f"cannot write {name}: " in done.stderr) == (2, True), done.stderr
    assert contents(project) == STORED


def test_a_cache_that_cannot_be_written_changes_nothing(project, monkeypatch):
    expected = project.write(OVERLAY).report("--no-cache")
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    assert project.report() == expected


def test_runs_at_once_share_a_cache(project):
    expected = project.write(OVERLAY).report("--no-cache")
    command = ["kpreflight", "check", "--format", "json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [json.loads(each.communicate()[0]) for each in runs] == [expected] * 3
    assert project.report() == expected


def test_a_file_that_is_saved_during_a_fix_is_left_alone(project):
    file = project.write({"a.yaml": UNQUOTED}).root / "a.yaml"
    saved = f"# A new first line.\n{QUOTED}"

    def check_and_then_save(*arguments):
        report = run(*arguments)
        file.write_text(saved)
        return report

    fixed = fix(["."], load_settings(), Files(), False, check_and_then_save)
    with pytest.raises(UsageError, match="changed while it was being fixed"):
        save_change(str(file), fixed.changes[str(file)])
    assert file.read_text() == saved


def test_standard_input_past_the_limit_is_refused_by_name(project):
    with (project.root / "huge").open("w+b") as file:
        file.truncate(MAX_FILE_BYTES + 1)
        done = subprocess.run(
            ["kpreflight", "check", "-"], stdin=file, capture_output=True, check=False
        )
    assert (done.returncode, b"standard input is larger than the limit" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "status"), [("a.yaml >&-", 1), ("absent.yaml 2>&-", 2), ("- <&-", 0)]
)
def test_a_closed_stream_changes_no_status(project, arguments, status):
    project.write({"a.yaml": UNQUOTED})
    command = ["sh", "-c", f'"$0" -m kpreflight check {arguments}', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (status, "")


def test_output_that_a_full_disk_cuts_short_is_an_error(project):
    command = [sys.executable, "-B", "-u", "-c", ON_A_TINY_DISK % "SIG_IGN", "check", "--fix", "-"]
    with (project.root / "out").open("wb") as out:
        done = subprocess.run(command, input=UNQUOTED.encode(), stdout=out, check=False)
    assert done.returncode == 2


def test_empty_input_is_not_passed_in_silence():
    (gap,) = kpreflight.check(text="# nothing\n", isolated=True).not_checked
    assert (gap.reason, gap.items) == ("1 input without any object", ("<stdin>",))


def test_a_json_number_past_all_limits_is_refused():
    text = '{"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": %s}}' % ("9" * 100_000)
    (finding,) = kpreflight.check(text=text, isolated=True).findings
    assert (finding.rule, finding.place.column) == ("yaml/limit", text.index("9") + 1)


def test_the_default_cache_is_the_platforms(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    assert cache_folder() == user_cache_dir("kpreflight")
