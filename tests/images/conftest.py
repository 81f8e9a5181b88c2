import contextlib
import json
import os

import pytest

from bench.registry import front, running_store
from kpreflight.images import registry
from support.programs import bin_folder


@pytest.fixture(scope="session")
def store():
    with running_store(bin_folder("crane") / "crane") as running:
        running.push("shop/web:1.0.0", User="1000", Entrypoint=["/web"])
        running.push("shop/api:1.0.0", User="nobody", Cmd=["/api"])
        yield running


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with no credentials, mirrors or proxies."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in ("DOCKER_AUTH_CONFIG", "REGISTRY_AUTH_FILE"):
            monkeypatch.delenv(name)
    for name in ("DOCKER_CONFIG", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("CONTAINERS_REGISTRIES_CONF", str(folder / "registries.conf"))
    monkeypatch.setattr(registry, "FIRST_PAUSE_SECONDS", 0.001)
    return folder


class Served(str):
    """`host:port`, with the requests that it got."""


@pytest.fixture
def serve(store, home):
    """Start a front for the registry. Where `intercept` returns None, the registry answers."""
    with contextlib.ExitStack() as stack:

        def start(intercept=lambda request: None, tls=None):
            requests = []

            def answer(request):
                requests.append(request)
                return intercept(request) or store.send(request)

            served = Served(stack.enter_context(front(answer, tls)))
            served.requests = requests
            return served

        yield start


@pytest.fixture
def uses(project):
    """Write a Pod with these images, and these further fields in its spec."""

    def write(*images, file="pod.json", container=(), **spec):
        spec["containers"] = [
            {"name": f"c{number}", "image": image, **dict(container)}
            for number, image in enumerate(images)
        ]
        metadata = {"name": file.rpartition("/")[2].partition(".")[0]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
        return project.write({file: json.dumps(pod, indent=1)})

    return write
