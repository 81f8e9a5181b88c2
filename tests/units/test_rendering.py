"""The cache, the limits, and what a repository cannot make the renderers do."""

import base64
import functools
import http.server
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import pytest

from kpreflight.source.documents import read_all
from kpreflight.units import programs, progress
from kpreflight.units.secrets import blank_secrets
from support.programs import bin_folder
from support.trees import (
    BASE,
    FAULTY,
    TOO_MUCH,
    application,
    chart,
    commit,
    config_map,
    flux_kustomization,
    manifest,
    objects,
    unchecked,
    units,
)

ENDLESS = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"


@pytest.fixture
def server(tmp_path):
    """Serves a folder on loopback, and counts connections."""
    folder = tmp_path / "served"
    folder.mkdir()

    class Server(http.server.ThreadingHTTPServer):
        connections = 0

        def verify_request(self, request, address):
            self.connections += 1
            return True

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with Server(("127.0.0.1", 0), handler) as running:
        running.folder, running.url = folder, f"http://127.0.0.1:{running.server_port}"
        thread = threading.Thread(target=running.serve_forever, args=(0.01,))
        thread.start()
        yield running
        running.shutdown()
        thread.join()


def test_a_repository_causes_no_connection_and_runs_no_program(project, server, tmp_path):
    url, ran = server.url, tmp_path / "ran"
    function = '{config.kubernetes.io/function: "exec: {path: ./run.sh}"}'
    patcher = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\n"
    settings = {
        "git": f"resources: ['{url}/team/app//deploy?ref=v1', 'git::{url}/a/b.git']",
        "file": f"Resources: ['{url}/a.yaml']\ncrds: ['{url}/b']\nopenapi: {{Path: '{url}/c'}}",
        "patch": (
            f"patches: [{{path: '{url}/p'}}]\npatchesStrategicMerge: ['{url}/q']\n"
            f"replacements: [{{path: '{url}/r'}}]"
        ),
        "data": f"configMapGenerator: [{{name: a, files: ['k={url}/d'], envs: ['{url}/e']}}]",
        "exec": "generators: [../plugins/exec.yaml]",
        "builtin": f"transformers: [../plugins/patch.yaml, '{url}/t.yaml']",
        "chart": (
            f"helmGlobals: {{configHome: x}}\nhelmCharts: [{{name: a, "
            f"repo: '{url}', valuesFile: '{url}/v'}}]"
        ),
    }
    project.write(
        {
            f"{name}/kustomization.yaml": text + "\nbases: [../base]\n"
            for name, text in settings.items()
        }
    )
    project.write(
        {
            "plugins/exec.yaml": (
                f"apiVersion: a.example.com/v1\nkind: Run\n"
                f"metadata: {{name: r, annotations: {function}}}\n"
            )
        }
    )
    project.write({"plugins/patch.yaml": f"{patcher}path: {url}/p\n"})
    project.write({**BASE, "base/web.yaml": FAULTY})
    project.write(chart("shop", metadata=f"dependencies: [{{name: db, repository: '{url}'}}]\n"))
    project.write({"shop/values.schema.json": f'{{"$ref": "{url}/schema.json"}}'})
    project.write(
        {
            "apps.yaml": application("a", "x", repoURL=f"{url}/r.git")
            + "---\n"
            + application("b", repoURL=url, chart="c")
        }
    )
    for name in ("exec/run.sh", "kustomize", "helm"):
        project.write({name: f"#!/bin/sh\ntouch {ran}\n"})
        (project.root / name).chmod(0o755)
    environment = {**os.environ, "PATH": f".{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(
        ["kpreflight", "check", "--format", "concise"],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (server.connections, ran.exists()) == (0, False)
    assert TOO_MUCH in run.stdout
    assert "build-failed" not in run.stdout
    assert "with a plugin" in run.stdout
    assert "values schema" in run.stdout
    # The listener would have noticed: left to itself, kustomize connects.
    subprocess.run(["kustomize", "build", "patch"], capture_output=True, check=False)
    assert server.connections > 0


def test_files_outside_the_repository_stay_out_of_a_render(project, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    generator = "configMapGenerator: [{name: a, files: [../../private.txt]}]\nresources: [web.yaml]"
    project.write({**BASE, "base/kustomization.yaml": generator})
    project.write(chart("shop", config_map("b", text="{{ .Files.Get `link` }}")))
    (project.root / "shop/link").symlink_to(tmp_path / "private.txt")
    assert [resource.name for resource in objects()] == ["web", "b"]
    assert "private" not in repr([resource.data for resource in objects()])


def test_remote_sources_are_fetched_online_and_then_serve_offline(
    project, server, tmp_path, monkeypatch
):
    project.write({"upstream/deploy/kustomization.yaml": "resources: [web.yaml]\n"})
    project.write(
        {
            "upstream/deploy/web.yaml": FAULTY,
            "upstream/plain/a.yaml": config_map("plain"),
            **chart("db"),
        }
    )
    upstream = (project.root / "upstream").rename(tmp_path / "upstream.git")
    commit(upstream)
    for command in (["package", "db", "-d", server.folder], ["repo", "index", server.folder]):
        subprocess.run(["helm", *command], check=True, capture_output=True)
    shutil.rmtree("db")
    (server.folder / "map.yaml").write_text(config_map("downloaded"))
    git = "https://git.example.com/team/upstream.git"
    rewrite = {"COUNT": "1", "KEY_0": f"url.{upstream.as_uri()}.insteadOf", "VALUE_0": git}
    for name, value in rewrite.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("HELM_CACHE_HOME", str(tmp_path / "helm"))
    project.write(
        {"app/kustomization.yaml": f"resources:\n- {server.url}/map.yaml\n- {git}//deploy\n"}
    )
    project.write(
        chart(
            "shop",
            config_map("a"),
            "db:\n  memory: 2Gi\n",
            f"dependencies: [{{name: db, version: 1.0.0, repository: '{server.url}'}}]\n",
        )
    )
    remote_chart = application("db", repoURL=server.url, chart="db", helm={"values": "memory: 3Gi"})
    project.write(
        {"chart.yaml": remote_chart, "plain.yaml": application("p", "plain", repoURL=git)}
    )
    assert project.places() == []
    expected = [
        (TOO_MUCH, *place)
        for place in [("app/kustomization.yaml", 3), ("chart.yaml", 4), ("shop/values.yaml", 2)]
    ]
    assert project.places("--online", "--select", TOO_MUCH) == expected
    connections = server.connections
    assert project.places("--select", TOO_MUCH) == expected
    assert all(unit.complete for unit in units())
    assert {"downloaded", "plain"} <= {resource.name for resource in objects()}
    assert server.connections == connections


def test_a_fetch_that_fails_is_listed_without_its_credentials(project, server):
    address = server.url.replace("//", "//user:hunter2@")
    project.write({"kustomization.yaml": f"resources: ['{address}/gone.yaml?token=hunter2']\n"})
    gaps = unchecked(project, "--online")
    assert "404" in gaps
    assert "hunter2" not in gaps


def test_a_render_is_repeated_exactly_when_something_that_it_reads_changes(project, monkeypatch):
    runs, run = [], programs.Programs.run
    monkeypatch.setattr(programs.Programs, "run", lambda *a: runs.append(a) or run(*a))
    project.write(
        {**BASE, **chart("shop", config_map("{{ .Files.Get `name` }}")), "shop/name": "a"}
    )
    for change, count in [
        ({}, 2),
        ({"README.md": "text"}, 2),
        ({"shop/name": "b"}, 3),
        ({"base/web.yaml": config_map("c")}, 4),
    ]:
        project.write(change)
        names = [resource.name for resource in objects()]
        assert len(runs) == count
    assert names == ["c", "b"]


def test_secret_values_reach_neither_the_cache_nor_a_message(project, tmp_path):
    secret = manifest("v1", "Secret", "b", stringData={"key": "{{ .Values.password }}"})
    project.write(chart("shop", secret, "password: hunter2\n"))
    project.write(
        {"a/kustomization.yaml": "secretGenerator: [{name: a, literals: [key=hunter2]}]\n"}
    )
    project.write({"b/kustomization.yaml": "secretGenerator: [{name: a, literals: [hunter2]}]\n"})
    project.write(
        {
            "c/kustomization.yaml": "resources: [s.yaml]\n",
            "c/s.yaml": "apiVersion: v1\nkind: Secret\nstringData: {key: hunter2}\n",
        }
    )
    project.write(
        {
            "d/kustomization.yaml": (
                "patches:\n- patch: |\n    kind: Secret\n    stringData: {key: hunter2}\n"
            )
        }
    )
    findings = project.findings()
    assert len(findings) == 3
    stored = b"".join(
        path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()
    )
    assert b"kind: Secret" in stored
    for value in (b"hunter2", base64.b64encode(b"hunter2")):
        assert value not in stored + repr(findings).encode()


def test_blanking_keeps_the_keys_and_the_verdicts():
    text = """\
kind: Secret
data:
  good: &shared aHVudGVyMg==
  same: *shared
  bad: hunter2!
  json: eyJhIjogMX0=
  number: 1234
  empty: ""
stringData:
  block: |
    hunter2
  sealed: ENC[hunter2]
type: Opaque
"""
    (secret,) = read_all(blank_secrets(text))
    hidden = base64.b64encode(b"hidden").decode()
    assert secret == {
        "kind": "Secret",
        "data": {
            "good": hidden,
            "same": hidden,
            "bad": "not base64",
            "json": "e30=",
            "number": 1,
            "empty": "",
        },
        "stringData": {"block": "hidden", "sealed": "ENC[]"},
        "type": "Opaque",
    }


def test_a_missing_renderer_is_one_warning_and_every_unit_is_listed(project, monkeypatch):
    project.write({**BASE, **chart("a"), **chart("b")})
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable))
    findings = project.findings()
    assert [(each["rule"], each["severity"]) for each in findings] == [
        ("input/missing-renderer", "warning")
    ] * 2
    assert "2 units for want of helm" in unchecked(project)
    assert [(unit.complete, unit.resources) for unit in units()] == [(False, [])] * 3


def test_kubectl_stands_in_for_kustomize(project, monkeypatch):
    project.write({**BASE, "base/web.yaml": FAULTY})
    monkeypatch.setenv("PATH", str(bin_folder("apiserver")))
    assert project.rules() == [TOO_MUCH]


def test_an_endless_render_is_stopped_and_shows_progress(project, monkeypatch, capsys):
    monkeypatch.setattr(programs, "TIME_LIMIT_SECONDS", 1)
    project.write(chart("shop", ENDLESS))
    (finding,) = project.findings()
    assert "stopped after 1 seconds" in finding["message"]
    monkeypatch.setattr(progress.sys.stderr, "isatty", lambda: True)
    units()
    assert "Rendering: 0 of 1 done" in capsys.readouterr().err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_renderer_and_no_copy_behind(project, tmp_path, stop):
    noted, scratch = tmp_path / "pid", tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "helm").write_text(
        f'#!/bin/sh\necho $$ > {noted}\nexec {shutil.which("helm")} "$@"\n'
    )
    (tmp_path / "helm").chmod(0o755)
    project.write(chart("shop", ENDLESS))
    environment = {
        **os.environ,
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "TMPDIR": str(scratch),
    }
    restore = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(["kpreflight", "check"], env=environment, preexec_fn=restore) as check:  # noqa: PLW1509
        while check.poll() is None and not (noted.exists() and noted.read_text()):
            time.sleep(0.02)
        check.send_signal(stop)
        check.wait(timeout=30)
    with pytest.raises(ProcessLookupError):
        os.kill(int(noted.read_text()), 0)
    assert list(scratch.iterdir()) == []


def test_a_cached_render_is_checked_again_with_other_variables(project):
    files = {**BASE, "base/web.yaml": FAULTY.replace("1Gi", "'${MEMORY}'")}
    for memory, expected in (("1Mi", []), ("1Gi", [TOO_MUCH]), ("1Mi", [])):
        sync = flux_kustomization("web", "base", postBuild={"substitute": {"MEMORY": memory}})
        assert project.write({**files, "sync.yaml": sync}).rules() == expected
