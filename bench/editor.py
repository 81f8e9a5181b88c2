"""Times `kpreflight server` beside `yaml-language-server`, both from PATH.

Each edit adds an unknown field with a new name. The clock stops at the diagnostic that names it.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.lsp_client import Client
from bench.timing import KUBERNETES
from bench.trees import App, dump, write_tree
from kpreflight.schema.builtin import api_of
from kpreflight.schema.versions import parse_version

OURS, PEER = ("kpreflight", "server"), ("yaml-language-server", "--stdio")
_KEY_INTERVAL = 0.1
_OBJECTS_A_FILE = 1.8  # In a generated tree, a little more than the mean.


class Case(NamedTuple):
    name: str
    root: Path
    file: Path
    text: str

    def edited(self, number: int) -> str:
        middle = self.text.index("\n      containers:")
        return f"{self.text[:middle]}\n      typo{number}x: 1{self.text[middle:]}"


class Times(NamedTuple):
    start: float
    edit: float
    typing: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="starts of each server in each case")
    parser.add_argument("--edits", type=int, default=10, help="single edits in a round")
    parser.add_argument("--keys", type=int, default=30, help="keys typed at ten a second")
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--memory-edits", type=int, default=5000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        cases, settings = list(_cases(scratch, options.files)), _peer_settings(scratch)
        print("| case | start | peer | ratio | edit | peer | ratio | while typing | ratio |")
        print("|---" * 9 + "|")
        for case in cases:
            rounds = [
                [_time(case, command, settings, options) for command in (OURS, PEER)]
                for _ in range(options.rounds)
            ]
            ours, peer = (
                Times(*map(median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
            )
            # The peer shows nothing until typing stops, so its time for a single edit is the base.
            cells = [
                *(_ms(ours.start), _ms(peer.start), f"{ours.start / peer.start:.2f}"),
                *(_ms(ours.edit), _ms(peer.edit), f"{ours.edit / peer.edit:.2f}"),
                *(_ms(ours.typing), f"{ours.typing / peer.edit:.2f}"),
            ]
            print(f"| {case.name} | {' | '.join(cells)} |", flush=True)
        print("\n| after edits | memory |\n|---|---|")
        for edits, memory in _memory(cases[0], options.memory_edits):
            print(f"| {edits:,} | {memory} MiB |", flush=True)


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"


def _time(
    case: Case, command: tuple[str, ...], settings: dict[str, Any], options: argparse.Namespace
) -> Times:
    with Client(command, case.root, settings) as client:
        client.type(case.file, case.edited(0))
        start = _arrivals(client, 0)[0] - client.started
        edits = []
        for number in range(1, options.edits + 1):
            time.sleep(0.5)  # Long enough for an analysis to have begun.
            sent = client.type(case.file, case.edited(number))
            edits.append(_arrivals(client, number)[number] - sent)
        keys = {}
        for number in range(options.edits + 1, options.edits + 1 + options.keys):
            keys[number] = client.type(case.file, case.edited(number))
            time.sleep(_KEY_INTERVAL)
        arrivals = _arrivals(client, max(keys))
        waits = (min(at for n, at in arrivals.items() if n >= key) - keys[key] for key in keys)
        return Times(start, median(edits), median(waits))


def _arrivals(client: Client, last: int) -> dict[int, float]:
    """When the diagnostic of each edit first came, up to the last one's."""
    arrivals: dict[int, float] = {}
    while last not in arrivals:
        at, messages = client.next_diagnostics()
        if found := re.search(r"typo(\d+)x", messages):
            arrivals.setdefault(int(found[1]), at)
    return arrivals


def _memory(case: Case, edits: int) -> Iterator[tuple[int, int]]:
    with Client(OURS, case.root, {}) as client:
        for number in range(1, edits + 1):
            client.type(case.file, case.edited(number))
            _arrivals(client, number)
            if number % 5 == 0:  # The answer waits for a whole analysis.
                client.request("textDocument/diagnostic", textDocument={"uri": case.file.as_uri()})
            if number % max(edits // 5, 1) == 0 or number == edits // 50:
                yield number, client.memory()


def _cases(scratch: Path, files: int) -> Iterator[Case]:
    texts = {
        "200 lines": _documents(200),
        "3,000 lines": _documents(3000),
        "3,000 lines in one document": _one_document(3000),
    }
    large = _repository(scratch / "large")
    write_tree(large, int(files * _OBJECTS_A_FILE))
    among = f"among {sum(1 for _ in large.rglob('*.yaml')):,} files"
    for number, (name, text) in enumerate(texts.items()):
        yield _case(name, _repository(scratch / str(number)), text)
    for name in ("200 lines", "3,000 lines"):
        yield _case(f"{name}, {among}", large, texts[name])
    built = _repository(scratch / "built")
    for folder, resource in (("edited", "app.yaml"), ("overlay", "../edited")):
        (built / folder).mkdir()
        (built / folder / "kustomization.yaml").write_text(f"resources: [{resource}]\n")
    yield _case("200 lines of a Kustomize base", built, texts["200 lines"])


def _repository(root: Path) -> Path:
    (root / ".git").mkdir(parents=True)
    (root / "kpreflight.toml").write_text(f'kubernetes-version = "{KUBERNETES}"\n')
    return root


def _case(name: str, root: Path, text: str) -> Case:
    file = root / "edited" / "app.yaml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8")
    return Case(name, root, file, text)


def _documents(lines: int) -> str:
    chance, text = random.Random(1), ""
    objects = (each for number in count(100_000) for each in App(number, chance).objects())
    while text.count("\n") < lines:
        text += "---\n" + dump([next(objects)])
    return text


def _one_document(lines: int) -> str:
    app = App(100_000, random.Random(1))
    workload = next(each for each in app.objects() if each["kind"] == app.kind)
    containers = workload["spec"]["template"]["spec"]["containers"]
    while (text := dump([workload])).count("\n") < lines:
        containers.append(app.container(f"side-{len(containers)}"))
    return text


def _peer_settings(scratch: Path) -> dict[str, Any]:
    """Our own strict schemas, from a local file. With both stores off it stays offline."""
    api = api_of(parse_version(KUBERNETES))
    chance = random.Random(0)
    used = {(o["apiVersion"], o["kind"]) for n in range(200) for o in App(n, chance).objects()}
    by_kind = [
        {"if": {"properties": {"kind": {"const": key[1]}}}, "then": {"$ref": f"#/$defs/{name}"}}
        for key, name in api.kinds.items()
        if key in used
    ]
    schema = scratch / "schema.json"
    schema.write_text(
        json.dumps({"allOf": by_kind, "$defs": dict(api.definitions)}), encoding="utf-8"
    )
    off = {"enable": False}
    stores = {"schemaStore": off, "kubernetesCRDStore": off}
    return {"yaml": {"validate": True, "schemas": {schema.as_uri(): "*.yaml"}, **stores}}


if __name__ == "__main__":
    main()
