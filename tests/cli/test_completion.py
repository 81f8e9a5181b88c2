import subprocess

import pytest

from support.command import RULE


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("ch", "check"),
        ("check --unsafe", "--unsafe-fixes"),
        ("check --format sa", "sarif"),
        ("check --select hard", "hardening"),
        ("explain api/request-e", RULE),
        ("check app", "app.yaml"),
    ],
)
def test_bash_completes(project, typed, expected):
    project.write({"app.yaml": "", "complete.sh": project.run("completion", "bash").out.encode()})
    script = f"""
        source complete.sh
        COMP_WORDS=(kpreflight {typed}) COMP_CWORD={len(typed.split())}
        _shtab_kpreflight
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    offered = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert expected in offered.stdout.split()
