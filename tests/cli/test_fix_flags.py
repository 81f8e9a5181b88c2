import subprocess

import pytest

from support.command import UNQUOTED, greedy, kpreflight

QUOTED = UNQUOTED.replace("8080", '"8080"')


def test_fix_applies_safe_fixes_and_reports_the_rest(project):
    project.write({"a.yaml": UNQUOTED, "b.yaml": greedy()})
    assert "Fixable: 1 with --fix, 1 with --fix --unsafe-fixes." in project.run("check").out
    run = project.run("check", "--fix")
    assert (run.status, run.err) == (1, "Fixed 1 finding in 1 file.\n")
    assert (project.root / "a.yaml").read_text() == QUOTED
    assert (project.root / "b.yaml").read_text() == greedy()
    assert project.run("check", "--fix", "--unsafe-fixes").status == 0
    assert (project.root / "b.yaml").read_text() == greedy().replace("512Mi", "1Gi")


@pytest.mark.parametrize(
    "text",
    [
        UNQUOTED,
        UNQUOTED.rstrip(),
        UNQUOTED.replace("\n", "\r\n"),
        f"{UNQUOTED}  tab: 'a\tb'\n  name: é\n---\n{greedy()}---\n{UNQUOTED.replace('sett', 'k')}",
    ],
    ids=["plain", "no last line break", "crlf", "three documents"],
)
def test_git_applies_the_diff_to_give_what_fix_gives(project, text):
    file = project.write({"app/a.yaml": text.encode()}).root / "app/a.yaml"
    run = kpreflight("check", "--diff", "--unsafe-fixes")
    assert (run.returncode, file.read_bytes()) == (1, text.encode())
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=run.stdout, check=True)
    assert file.read_bytes() == text.replace("8080", '"8080"').replace("512Mi", "1Gi").encode()
    assert project.run("check", "--diff")[:2] == (0, "")


def test_diff_does_not_pass_what_it_cannot_fix(project):
    run = project.write({"a.yaml": greedy()}).run("check", "--diff")
    assert (run.status, run.out) == (1, "")
    assert "api/request-exceeds-limit" in run.err


@pytest.mark.parametrize(("given", "status"), [(UNQUOTED, 0), (QUOTED, 0), (greedy(), 1)])
def test_fixed_standard_input_goes_to_standard_output(project, given, status):
    crlf = given.replace("\n", "\r\n").encode()
    run = kpreflight("check", "--fix", "-", stdin=crlf)
    assert (run.returncode, run.stdout) == (status, crlf.replace(b": 8080", b': "8080"'))
    assert b"1 object" in run.stderr


def test_diff_of_standard_input(project):
    run = kpreflight("check", "--diff", "-", stdin=UNQUOTED.encode())
    assert run.stdout.endswith(b'-  port: 8080\n+  port: "8080"\n')


def test_undecodable_standard_input_is_not_rewritten(project):
    run = kpreflight("check", "--fix", "-", stdin=UNQUOTED.encode() + b"# caf\xe9\n")
    assert (run.returncode, run.stdout) == (2, b"")


@pytest.mark.parametrize("flags", ["--unsafe-fixes", "--fix --diff", "--fix --update-baseline"])
def test_flags_that_do_not_go_together(project, flags):
    assert project.run("check", *flags.split()).status == 2
