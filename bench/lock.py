"""Times `kpreflight lock` beside `crane config` run on each image in turn, both from PATH."""

from __future__ import annotations

import argparse
import json
import os
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from bench.registry import Answer, Request, front, running_store
from bench.timing import run_once


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=200)
    parser.add_argument("--latency", type=float, default=0.05, help="seconds for each request")
    options = parser.parse_args()
    with running_store() as store, tempfile.TemporaryDirectory() as scratch, chdir(scratch):

        def delayed(request: Request) -> Answer:
            time.sleep(options.latency)
            return store.send(request)

        os.environ["DOCKER_CONFIG"] = scratch
        names = [f"team/app-{number}:1.0.0" for number in range(options.images)]
        for number, name in enumerate(names):
            store.push(name, ("linux/amd64", "linux/arm64")[: 1 + number % 2], User="1000")
        with front(delayed) as host:
            images = [f"{host}/{name}" for name in names]
            Path("pods.yaml").write_text("\n---\n".join(map(_pod, images)))
            ours, _ = run_once(("kpreflight", "lock", "--isolated", "--no-cache"))
            theirs = sum(run_once(("crane", "config", image))[0] for image in images)
        locked = json.loads(Path("kpreflight.lock").read_text())["images"]
        if [entry.get("user") for entry in locked.values()] != ["1000"] * len(images):
            raise SystemExit("the lock file lacks some facts")
    print("| images | kpreflight lock | crane config | ratio |\n|---|---|---|---|")
    print(f"| {len(images)} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |")


def _pod(image: str) -> str:
    name = image.rpartition("/")[2].partition(":")[0]
    spec = {"containers": [{"name": name, "image": image}]}
    return f"apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec: {json.dumps(spec)}"


if __name__ == "__main__":
    main()
