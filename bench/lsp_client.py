"""A bare language client that notes when diagnostics arrive."""

from __future__ import annotations

import json
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

_PATIENCE = 120


class Client:
    def __init__(self, command: Sequence[str], root: Path, settings: dict[str, Any]) -> None:
        self.started = time.perf_counter()
        self._settings, self._version = settings, 0
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._published: SimpleQueue[tuple[float, str]] = SimpleQueue()
        self._writing = threading.Lock()
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        capabilities = {"workspace": {"configuration": True}}
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities=capabilities)
        self._notify("initialized")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self._reader.join()

    def request(self, method: str, **params: Any) -> Any:
        self._send({"id": 1, "method": method, "params": params})
        return self._replies.get(timeout=_PATIENCE)

    def type(self, path: Path, text: str) -> float:
        """Open the client's one file, or replace its text. Returns when that was."""
        self._version += 1
        document, sent = {"uri": path.as_uri(), "version": self._version}, time.perf_counter()
        if self._version == 1:
            opened = {**document, "languageId": "yaml", "text": text}
            self._notify("textDocument/didOpen", textDocument=opened)
        else:
            changes = [{"text": text}]
            self._notify("textDocument/didChange", textDocument=document, contentChanges=changes)
        return sent

    def next_diagnostics(self) -> tuple[float, str]:
        """When they arrived, and their messages."""
        return self._published.get(timeout=_PATIENCE)

    def memory(self) -> int:
        """Resident MiB of the server and its children."""
        listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
        rows = [[int(cell) for cell in line.split()] for line in listing.splitlines()]
        return sum(row[2] for row in rows if self.process.pid in row[:2]) // 1024

    def _notify(self, method: str, **params: Any) -> None:
        self._send({"method": method, "params": params})

    def _send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.process.stdin
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self.process.stdin.flush()

    def _read(self) -> None:
        output, length = self.process.stdout, 0
        assert output
        while line := output.readline():
            if line.startswith(b"Content-Length"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                self._receive(json.loads(output.read(length)))

    def _receive(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params", {})
        if method == "textDocument/publishDiagnostics":
            messages = " ".join(each["message"] for each in params["diagnostics"])
            self._published.put((time.perf_counter(), messages))
        elif method == "workspace/configuration":
            sections = [self._settings.get(item["section"]) for item in params["items"]]
            self._send({"id": message["id"], "result": sections})
        elif method is None:
            self._replies.put(message.get("result"))
        elif "id" in message:
            self._send({"id": message["id"], "result": None})
