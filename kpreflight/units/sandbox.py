"""Renders in a temporary folder that holds nothing but copies of the inputs.

The cache key covers every copy, so a render cannot depend on anything that the key lacks.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kpreflight.cache import Cache, digest
from kpreflight.units.programs import Programs

_FORMAT = 3  # Raise it when what is stored changes, such as the way of blanking.
# Git is what kustomize would fetch with. The rest keeps helm from plugins and from the cluster.
_ENVIRONMENT = {"GIT_ALLOW_PROTOCOL": "none", "HELM_NO_PLUGINS": "1", "KUBECONFIG": os.devnull}


class Output(NamedTuple):
    text: str  # With the values of Secrets blanked.
    error: str | None = None  # With the real paths of the files.
    is_verdict: bool = True  # False when the program did not get to judge its input.
    remarks: str = ""  # What it said about objects that it left out.
    digest: str = ""  # Of the text. It is stored with it, which spares later runs the hashing.


class Sandbox:
    def __init__(self, programs: Programs, use_cache: bool) -> None:
        self._programs = programs
        self._cache = Cache("renders", use_cache)
        self._digests: dict[int, tuple[bytes, str]] = {}

    def render(self, command: Sequence[str], folder: str, files: Mapping[str, bytes]) -> Output:
        """Run the command in the copy of `folder`. A failed run's text is never cached."""
        program = os.stat(command[0])
        key = digest(
            f"{_FORMAT} {program.st_size} {program.st_mtime_ns} {len(command)}",
            *command,
            folder,
            *(path + self._digest(files[path]) for path in sorted(files)),
        )
        if (stored := self._cache.get(key)) is not None:
            end = stored.index(b"\n")  # Renders are large, so the text is copied only once.
            return Output(str(memoryview(stored)[end + 1 :], "utf-8"), *json.loads(stored[:end]))
        output = self.run(command, folder, files)
        if output.is_verdict:
            output = output if output.error is None else output._replace(text="")
            self._cache.put(key, f"{json.dumps(output[1:])}\n{output.text}".encode())
        return output

    def run(self, command: Sequence[str], folder: str, files: Mapping[str, bytes]) -> Output:
        from tempfile import TemporaryDirectory

        from kpreflight.units.secrets import blank_secrets, without_values

        inherited = {k: v for k, v in os.environ.items() if not k.startswith("HELM_")}
        try:
            with TemporaryDirectory(prefix="kpreflight-") as temporary:
                top = os.path.realpath(temporary)
                _copy(files, top)
                environment = {**inherited, **_ENVIRONMENT, "HELM_PLUGINS": os.path.join(top, "-")}
                status, out, err = self._programs.run(command, _below(top, folder), environment)
        except OSError as failure:
            return Output("", f"its input cannot be copied: {failure.strerror}", False)
        if status == 0:
            remarks = (line for line in err.splitlines() if "unknown hook" in line)
            text = blank_secrets(out)
            return Output(text, remarks="\n".join(remarks), digest=digest(text))
        lines = err.replace(top, "").splitlines()
        first = next((i for i, line in enumerate(lines) if line.lower().startswith("error:")), None)
        error = without_values("\n".join(lines[first or 0 :]))
        return Output(blank_secrets(out), error, status is not None and first is not None)

    def _digest(self, content: bytes) -> str:
        """By identity: builds share their files, and even to hash one as a key takes time."""
        if id(content) not in self._digests:
            self._digests[id(content)] = content, digest(content)  # Kept, so that its id is.
        return self._digests[id(content)][1]


def _below(top: str, path: str) -> str:
    return top + os.path.splitdrive(path)[1]


def _copy(files: Mapping[str, bytes], top: str) -> None:
    for folder in {os.path.dirname(path) for path in files}:
        os.makedirs(_below(top, folder), exist_ok=True)
    for path, content in files.items():
        with open(_below(top, path), "wb") as file:
            file.write(content)
