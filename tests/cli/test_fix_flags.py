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


def test_a_file_that_cannot_be_fixed_does_not_hold_up_the_others(project):
    latin = UNQUOTED.replace("settings", "other").encode() + b"# caf\xe9\n"
    run = project.write({"a.yaml": latin, "b.yaml": UNQUOTED}).run("check", "--fix")
    expected = "kpreflight: cannot fix a.yaml: it is not valid utf-8; fixed 1 other file\n"
    assert (run.status, run.err) == (2, expected)
    assert (project.root / "a.yaml").read_bytes() == latin
    assert (project.root / "b.yaml").read_text() == QUOTED


def test_a_file_with_a_link_to_it_is_fixed(project):
    project.write({"one/a.yaml": UNQUOTED, "two/.keep": ""})
    link = project.root / "two/a.yaml"
    link.symlink_to("../one/a.yaml")
    assert project.run("check", "--fix", "--select", "schema").status == 0
    assert (link.is_symlink(), link.read_text()) == (True, QUOTED)


def test_the_diff_of_a_long_file_has_only_the_fixed_lines(project):
    text = "---\n".join(UNQUOTED.replace("settings", f"s{n}") for n in range(300))
    lines = project.write({"a b.yaml": text}).run("check", "--diff").out.split("\n")
    assert lines[:2] == ["--- a/a b.yaml\t", "+++ b/a b.yaml\t"]
    changed = [line for line in lines if line.startswith(("-", "+"))][2:]
    assert changed == ["-  port: 8080", '+  port: "8080"'] * 300
