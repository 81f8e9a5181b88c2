import os
import sys

import pytest
from hypothesis import settings

from support.programs import path_with
from support.project import Project

# HYPOTHESIS_PROFILE=long explores; the default is seeded and quick.
settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=20_000, deadline=None, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def programs_on_path():
    """kustomize, helm and this environment's own scripts."""
    scripts = os.path.dirname(sys.executable)
    os.environ["PATH"] = scripts + os.pathsep + path_with("kustomize", "helm")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty repository as the working directory, with a cache of its own."""
    root = tmp_path / "repository"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for name in ("NO_COLOR", "FORCE_COLOR", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    return Project(root)
