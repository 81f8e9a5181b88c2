"""Times each command on a small and a ten times larger input, to find what grows too fast."""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import tempfile
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path

from bench.timing import Command, kpreflight, run_once
from bench.trees import App, Object, dump, write_tree
from kpreflight.report.formats import FORMATS

# Each writes an input of about this many objects into the working directory.
Scenario = Callable[[int], Command]
_HERE = Path()
_CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pools.gN.example.com}
spec:
  group: gN.example.com
  scope: Namespaced
  names: {kind: Pool, plural: pools}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: self.least <= self.most
                - rule: self.zones.all(z, z.startsWith('eu-'))
              properties:
                least: {type: integer}
                most: {type: integer, default: 9}
                zones: {type: array, maxItems: 9, items: {type: string, maxLength: 20}}
"""


def _objects(size: int) -> list[Object]:
    chance = random.Random(0)
    return list(islice((each for n in count() for each in App(n, chance).objects()), size))


def _write(name: str, text: str) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def _check(*arguments: str | Path) -> Command:
    return kpreflight("--no-cache", *arguments)


def _list(write: Callable[[Object], str]) -> Scenario:
    def scenario(size: int) -> Command:
        _write("dump.txt", write({"apiVersion": "v1", "items": _objects(size), "kind": "List"}))
        return _check("dump.txt")

    return scenario


def _faulty(*arguments: str) -> Scenario:
    def scenario(size: int) -> Command:
        write_tree(_HERE, size)
        for path in _HERE.rglob("*.yaml"):
            _write(str(path), path.read_text().replace("\n  labels:\n", "\n  labels:\n    n0: 1\n"))
        return _check(*arguments)

    return scenario


def _custom_resources(size: int) -> Command:
    for group in range(size // 20):
        specs = [{"least": n % 9, "zones": [f"eu-{group}", f"eu-{n}"]} for n in range(19)]
        head = {"apiVersion": f"g{group}.example.com/v1", "kind": "Pool"}
        pools = [{**head, "metadata": {"name": f"p{n}"}, "spec": s} for n, s in enumerate(specs)]
        _write(f"g{group}/crd.yaml", _CRD.replace("gN", f"g{group}"))
        _write(f"g{group}/pools.yaml", dump(pools))
    return _check()


def _overlays(size: int) -> Command:
    _write("base/app.yaml", dump(_objects(80)))
    _write("base/kustomization.yaml", "resources: [app.yaml]\n")
    for n in range(size // 80):
        _write(f"env{n}/kustomization.yaml", f"resources: [../base]\nnameSuffix: -e{n}\n")
    return _check()


def _chart(size: int) -> Command:
    _write("Chart.yaml", "apiVersion: v2\nname: large\nversion: 1.0.0\n")
    for n, each in enumerate(_objects(size)):
        _write(f"templates/{n}.yaml", "# {{ .Release.Name }}\n" + dump([each]))
    return _check()


def _hook(share: int) -> Scenario:
    def scenario(size: int) -> Command:
        write_tree(_HERE, size)
        return _check(*sorted(_HERE.rglob("*.yaml"))[: max(size * share // 8000, 1)])

    return scenario


def _plan(size: int) -> Command:
    write_tree(_HERE, size)
    return ("kpreflight", "plan", "--no-cache")


def _log(size: int) -> Command:
    lines = (json.dumps({"msg": f"reconciled {each['metadata']}"}) for each in _objects(size))
    _write("log.txt", "\n".join([*lines, "unknown flag: --port 80"]))
    return ("kpreflight", "explain", "--log", "log.txt")


SCENARIOS: dict[str, Scenario] = {
    "one YAML List": _list(lambda value: dump([value])),
    "one JSON List": _list(lambda value: json.dumps(value, indent=4)),
    "CRDs with CEL, 19 resources each": _custom_resources,
    "overlays of 80 objects": _overlays,
    "one chart": _chart,
    **{f"a finding in every object, `{name}`": _faulty("--format", name) for name in FORMATS},
    "a finding in every object, `--fix`": _faulty("--fix"),
    "the hook with 1 file": _hook(0),
    "the hook with 50 and 500 files": _hook(500),
    "`plan`": _plan,
    "`explain --log`, a line for each": _log,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[800, 8000])
    parser.add_argument("--only", default="", help="run the scenarios with this in their name")
    options = parser.parse_args()
    print("| objects |", *(f"{size:,} |" for size in options.sizes))
    print("|---" * (len(options.sizes) + 1) + "|")
    for name, scenario in SCENARIOS.items():
        if options.only in name:
            print(f"| {name} |", *(_measure(scenario, size) for size in options.sizes), flush=True)


def _measure(scenario: Scenario, size: int) -> str:
    start, folder = Path.cwd(), tempfile.mkdtemp()
    os.chdir(folder)
    try:
        seconds, _ = run_once(scenario(size))
    finally:
        os.chdir(start)
        shutil.rmtree(folder)
    return f"{seconds:.2f} s |"


if __name__ == "__main__":
    main()
