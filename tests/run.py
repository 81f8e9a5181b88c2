"""Runs the tests in `.venv`, creating it first. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"


def main():
    project, stamp = (ROOT / "pyproject.toml").read_bytes(), ENVIRONMENT / "installed.toml"
    if not stamp.exists() or stamp.read_bytes() != project:
        venv.create(ENVIRONMENT, with_pip=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-e", ".[dev]"], cwd=ROOT, check=True)
        stamp.write_bytes(project)
    arguments = sys.argv[1:] or ["-q", "-n", "auto"]
    return subprocess.run([PYTHON, "-m", "pytest", *arguments], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
