"""A real kube-apiserver with its own etcd, on loopback. No controllers run beside it.

from support.apiserver import apiserver  # noqa: F401  (a fixture, shared by the session)

with running_server("--flag", admission=("PodSecurity",)) as server:  # or one's own
"""

import atexit
import base64
import contextlib
import http.client
import json
import secrets
import socket
import ssl
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pytest

from support.programs import bin_folder

HOST = "127.0.0.1"
PATIENCE = 180  # Seconds.
# Plugins whose verdict depends on what else is in the cluster. Off unless asked for.
STATEFUL_ADMISSION = (
    *("NamespaceLifecycle", "LimitRanger", "ServiceAccount", "PodSecurity", "Priority"),
    *("RuntimeClass", "DefaultStorageClass", "DefaultIngressClass", "ResourceQuota"),
    *("ValidatingAdmissionPolicy", "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"),
)


class Reply(NamedTuple):
    status: int
    body: dict

    @property
    def ok(self):
        return self.status < 300

    @property
    def message(self):
        return self.body.get("message", "")


class Server:
    def __init__(self, home, port, token):
        self.url = f"https://{HOST}:{port}"
        self.kubeconfig = home / "kubeconfig"
        self._home, self._port, self._token = home, port, token
        self._resources = {}
        self._connection, self._used = None, 0.0
        cluster = {"server": self.url, "certificate-authority": str(home / "apiserver.crt")}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))

    def request(self, method, path, body=None, content_type="application/json"):
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        payload = None if body is None else json.dumps(body).encode()
        # The server closes a connection that has been idle for 90 seconds.
        if self._connection is None or time.monotonic() - self._used > 30:
            self.disconnect()
            trust = ssl.create_default_context(cafile=self._home / "apiserver.crt")
            trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
            self._connection = http.client.HTTPSConnection(
                HOST, self._port, context=trust, timeout=PATIENCE
            )
        self._used = time.monotonic()
        self._connection.request(method, path, payload, headers)
        response = self._connection.getresponse()
        text = response.read().decode(errors="replace")
        return Reply(response.status, json.loads(text) if text[:1] == "{" else {"message": text})

    def disconnect(self):
        if self._connection:
            self._connection.close()
        self._connection = None

    def collection(self, manifest):
        """The path that objects like this are posted to; None if the kind is not served."""
        api_version, kind = manifest["apiVersion"], manifest["kind"]
        root = "/api/v1" if api_version == "v1" else f"/apis/{quote(api_version)}"
        if (api_version, kind) not in self._resources:
            for entry in self.request("GET", root).body.get("resources", ()):
                if "/" not in entry["name"]:
                    self._resources[api_version, entry["kind"]] = entry
        entry = self._resources.get((api_version, kind))
        if entry is None:
            return None
        if entry["namespaced"]:
            metadata = manifest.get("metadata")
            namespace = metadata.get("namespace") if isinstance(metadata, dict) else None
            root += f"/namespaces/{quote(str(namespace or 'default'), safe='')}"
        return f"{root}/{entry['name']}"

    def create(self, manifest, dry_run=False):
        """As `kubectl create --validate=strict` does."""
        path = self.collection(manifest)
        if path is None:
            return Reply(404, {"message": f"no matches for kind {manifest['kind']}"})
        query = "fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        return self.request("POST", f"{path}?{query}", manifest)

    def dry_run(self, manifest):
        return self.create(manifest, dry_run=True)

    def delete(self, manifest):
        """Delete the object, and wait until it is gone."""
        path = f"{self.collection(manifest)}/{quote(manifest['metadata']['name'])}"
        self.request("DELETE", path)
        wait_until(lambda: self.request("GET", path).status == 404, f"{path} to go")

    def install_crd(self, crd):
        """Create a CRD, and wait until its kind is served."""
        reply = self.create(crd)
        assert reply.ok, reply.message
        spec = crd["spec"]
        for version in filter(lambda each: each["served"], spec["versions"]):
            api_version, kind = f"{spec['group']}/{version['name']}", spec["names"]["kind"]
            self._resources.pop((api_version, kind), None)
            sample = {"apiVersion": api_version, "kind": kind}
            wait_until(lambda sample=sample: self._lists(sample), f"{kind} to be served")

    def _lists(self, manifest):
        path = self.collection(manifest)
        return path and self.request("GET", path).ok

    def kubectl(self, *arguments, **options):
        """Run kubectl against this server. `options` go to `subprocess.run`."""
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._home / 'kubectl'}"]
        command = [bin_folder("apiserver") / "kubectl", *own, *arguments]
        options = {"timeout": PATIENCE, **options}
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited too long for {what}"
        time.sleep(0.1)


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def running_server(*flags, admission=()):
    """`admission` names the plugins of STATEFUL_ADMISSION to leave on."""
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="apiserver-")))
        port, token = free_port(), secrets.token_hex(16)
        (home / "tokens.csv").write_text(f"{token},tester,tester,system:masters\n")
        (home / "signing.pem").write_text(_signing_key())
        clients, peers = (f"http://{HOST}:{free_port()}" for _ in range(2))
        commands = {
            "etcd": [
                *(f"--data-dir={home / 'etcd'}", "--unsafe-no-fsync"),
                *(f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"),
                *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
                f"--initial-cluster=default={peers}",
            ],
            "kube-apiserver": [
                *(f"--etcd-servers={clients}", f"--cert-dir={home}", f"--secure-port={port}"),
                *(f"--bind-address={HOST}", f"--advertise-address={HOST}"),
                f"--token-auth-file={home / 'tokens.csv'}",
                f"--service-account-key-file={home / 'signing.pem'}",
                f"--service-account-signing-key-file={home / 'signing.pem'}",
                f"--service-account-issuer=https://{HOST}:{port}",
                "--disable-admission-plugins="
                + ",".join(name for name in STATEFUL_ADMISSION if name not in admission),
                *("--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none"),
                *("--authorization-mode=AlwaysAllow", "--allow-privileged=true", *flags),
            ],
        }
        folder = bin_folder("apiserver")
        processes = {
            name: stack.enter_context(_running([folder / name, *rest], home / name))
            for name, rest in commands.items()
        }
        server = Server(home, port, token)
        stack.callback(server.disconnect)
        wait_until(lambda: _is_ready(server, processes, home), "kube-apiserver to start")
        # The server makes this one too, but sometimes minutes after it is ready.
        server.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}})
        yield server


@contextlib.contextmanager
def _running(command, log):
    with log.with_suffix(".log").open("wb") as sink:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _is_ready(server, processes, home):
    for name, process in processes.items():
        assert process.poll() is None, (home / f"{name}.log").read_text(errors="replace")[-2000:]
    try:
        return server.request("GET", "/readyz").ok
    except (OSError, http.client.HTTPException):
        server.disconnect()
        return False


def _signing_key():
    """A throwaway P-256 key, without which the server does not start."""
    private = b"\x01" + secrets.token_bytes(31)
    der = b"\x30\x31\x02\x01\x01\x04\x20" + private + bytes.fromhex("a00a06082a8648ce3d030107")
    label = "EC PRIVATE KEY"
    return f"-----BEGIN {label}-----\n{base64.encodebytes(der).decode()}-----END {label}-----\n"


@cache
def shared_server():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(running_server())


@pytest.fixture(scope="session")
def apiserver():
    """One server for every module that imports this. Tests remove what they store in it."""
    return shared_server()
