"""A real registry on loopback (`crane registry serve`), and a front that can change its replies."""

from __future__ import annotations

import hashlib
import http.client
import json
import re
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

HOST = "127.0.0.1"
INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
Json = dict[str, Any]


class Request(NamedTuple):
    method: str
    path: str
    headers: Mapping[str, str] = {}
    body: bytes = b""


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str] = {}
    body: bytes = b""


class Store:
    """The registry itself."""

    def __init__(self, port: int) -> None:
        self._port = port

    def send(self, request: Request) -> Answer:
        with closing(http.client.HTTPConnection(HOST, self._port, timeout=60)) as connection:
            connection.request(request.method, request.path, request.body, dict(request.headers))
            reply = connection.getresponse()
            headers = {name.lower(): value for name, value in reply.getheaders()}
            return Answer(reply.status, headers, reply.read())

    def push(self, image: str, platforms: Sequence[str] = ("linux/amd64",), **config: Any) -> str:
        """Push `repository:tag` with fields such as `User`, and return its digest."""
        entries = [self.push_manifest(image, platform, config) for platform in platforms]
        return self.push_index(image, entries) if len(entries) > 1 else str(entries[0]["digest"])

    def push_manifest(self, image: str, platform: str, config: Json, kind: str = CONFIG) -> Json:
        """Returns the entry for an index."""
        fields = dict(zip(("os", "architecture", "variant"), platform.split("/"), strict=False))
        layers = {"type": "layers", "diff_ids": []}
        body = json.dumps({**fields, "config": config, "rootfs": layers, "author": image}).encode()
        blob = _descriptor(kind, body)
        path = f"/v2/{image.partition(':')[0]}/blobs/uploads/?digest={blob['digest']}"
        self._create(Request("POST", path, body=body))
        return {**self._put(image, MANIFEST, {"config": blob, "layers": []}), "platform": fields}

    def push_index(self, image: str, entries: list[Json]) -> str:
        return str(self._put(image, INDEX, {"manifests": entries})["digest"])

    def _put(self, image: str, kind: str, fields: Json) -> Json:
        repository, _, tag = image.partition(":")
        body = json.dumps({"schemaVersion": 2, "mediaType": kind, **fields}).encode()
        self._create(
            Request("PUT", f"/v2/{repository}/manifests/{tag}", {"Content-Type": kind}, body)
        )
        return _descriptor(kind, body)

    def _create(self, request: Request) -> None:
        if (answer := self.send(request)).status != 201:
            raise RuntimeError(f"{request.path}: {answer.status} {answer.body!r}")


def _descriptor(kind: str, body: bytes) -> Json:
    digest = f"sha256:{hashlib.sha256(body).hexdigest()}"
    return {"mediaType": kind, "digest": digest, "size": len(body)}


@contextmanager
def running_store(crane: str | Path = "crane") -> Iterator[Store]:
    command = (crane, "registry", "serve", "--address", f"{HOST}:0")
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("wb") as sink, subprocess.Popen(command, stderr=sink) as process:
            try:
                while not (port := re.search(r"serving on port (\d+)\n", log.read_text())):
                    if process.poll() is not None:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.02)
                yield Store(int(port[1]))
            finally:
                process.kill()


@contextmanager
def front(answer: Callable[[Request], Answer], tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Serve on loopback, and yield `host:port`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(OSError):
                if tls or self.connection.recv(1, socket.MSG_PEEK).isalpha():
                    super().handle()
                else:  # As a Go server does, so that a client that tries TLS first loses no time.
                    self.connection.recv(2**16)
                    self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        def reply(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name.lower(): value for name, value in self.headers.items()}
            given = answer(Request(self.command, self.path, headers, body))
            self.send_response_only(given.status)
            for name, value in {"content-length": str(len(given.body)), **given.headers}.items():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else given.body)

        do_GET = do_HEAD = do_POST = do_CONNECT = reply

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server((HOST, 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{HOST}:{server.server_port}"
        finally:
            server.shutdown()
